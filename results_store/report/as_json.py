"""Tables for programs."""

import json
from collections.abc import Sequence
from typing import Any

from results_store.report.table import Table


def tables_as_json(tables: Sequence[Table]) -> str:
    return json.dumps({"tables": [*map(_table, tables)]}, indent=1, ensure_ascii=False) + "\n"


def _table(table: Table) -> dict[str, Any]:
    lines = [
        {
            "section": section.title,
            "labels": dict(zip(table.label_headings, line.labels, strict=True)),
            "cells": [
                {"text": cell.text, "bold": cell.bold, "italic": cell.italic, **cell.data} for cell in line.cells
            ],
        }
        for section in table.sections
        for line in section.lines
    ]
    return {
        "name": table.name,
        "title": table.title,
        "columns": table.columns,
        "rows": lines,
        "notes": table.footnotes(),
    }
