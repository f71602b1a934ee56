"""The names of a report's files, which are also its LaTeX labels."""

import re
from collections.abc import Iterable
from dataclasses import replace

from results_store.report.romanisation import with_stand_ins
from results_store.report.table import Table


def free_label(name: str, taken: set[str]) -> str:
    """Turn a name into a label that is not yet `taken`, and add it to those."""
    label = re.sub(r"[^a-z0-9+]+", "-", with_stand_ins(name, str.isascii).lower())[:120].strip("-")
    while not label or label in taken:
        label += "-"
    taken.add(label)
    return label


def labelled(tables: Iterable[Table], prefix: str = "") -> list[Table]:
    taken: set[str] = set()
    return [each if each.label else replace(each, label=free_label(prefix + each.name, taken)) for each in tables]
