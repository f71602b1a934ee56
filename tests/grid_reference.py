"""The tables of keys in docs/grid.md, from the keys' definitions. `python -m tests.grid_reference` renews them."""

import json
import re
from pathlib import Path

from orchestrator.grid.schema import Corpus, Grid, Holdout, Settings, TableKeys
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.registry import KINDS
from preprocess.ingest.sources import MinScore, Source, Where
from preprocess.ingest.text_sources import TextSource
from results_store.scoring.scorer import MetricVariant
from results_store.studies.contests import Halving

PAGE = Path(__file__).parents[1] / "docs/grid.md"


def rows(form, prefix="", without=()):
    """The row of each key."""

    def default(field):
        value = field.get_default()
        return "" if field.is_required() or value in (None, (), {}) else f"`{json.dumps(value).replace(chr(34), '')}`"

    fields = {prefix + name: field for name, field in form.model_fields.items() if name not in without}
    return {key: f"| `{key}` | {default(field)} | {field.description} |" for key, field in fields.items()}


def kind_rows(kind):
    return rows(kind, without=Experiment.model_fields) | rows(kind.Axes, "grid.")


def key_tables():
    """A key that several kinds share stands once, as the first of them describes it."""
    sections, of_kinds = Settings.model_fields, {}
    for kind in KINDS.values():
        for key, row in kind_rows(kind).items():
            of_kinds.setdefault(key, row)
    tables = {
        "grid": rows(Grid, without=sections),
        "corpus": rows(Corpus) | rows(Holdout, "holdout."),
        "source": rows(Source) | rows(MinScore, "min_score.") | rows(Where, "where."),
        "monolingual": rows(TextSource),
        "experiment": rows(Experiment, without=sections) | rows(Halving, "halving."),
        "kinds": dict(sorted(of_kinds.items(), key=lambda item: item[0].startswith("grid."))),
        **{name: rows(type(section), f"{name}.") for name, section in Settings()},
        "variant": rows(MetricVariant),
        "table": rows(TableKeys),
    }
    return {name: [*table.values()] for name, table in tables.items()}


def renewed(page):
    head = "| key | default | meaning |\n| --- | --- | --- |\n"
    first, *between = re.split(rf"{re.escape(head)}(?:\|.*\n)*", page)
    tables = (head + "\n".join(table) + "\n" for table in key_tables().values())
    return first + "".join(table + text for table, text in zip(tables, between, strict=True))


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text()))
