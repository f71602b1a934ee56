"""The tables of keys in docs/grid.md, as the settings' own definitions give them."""

import json

from orchestrator.grid.schema import Corpus, Grid, Holdout, Settings
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.registry import KINDS
from preprocess.ingest.sources import MinScore, Source
from results_store.scoring.scorer import MetricVariant


def rows(form, prefix="", without=()):
    def default(field):
        value = field.get_default()
        return "" if field.is_required() or value in (None, (), {}) else f"`{json.dumps(value).replace(chr(34), '')}`"

    fields = {name: field for name, field in form.model_fields.items() if name not in without}
    return [f"| `{prefix}{name}` | {default(field)} | {field.description} |" for name, field in fields.items()]


def key_tables():
    sections, own, axes = Settings.model_fields, [], []
    for name, kind in KINDS.items():
        own += [f"| `{name}` {row}" for row in rows(kind, without=Experiment.model_fields)]
        axes += [f"| `{name}` {row}" for row in rows(kind.Axes, "grid.")]
    return {
        "grid": rows(Grid, without=sections),
        "corpus": rows(Corpus) + rows(Holdout, "holdout."),
        "source": rows(Source) + rows(MinScore, "min_score."),
        "settings": [row for name, section in Settings() for row in rows(type(section), f"{name}.")],
        "variant": rows(MetricVariant),
        "experiment": rows(Experiment, without=sections),
        "kinds": sorted(own + axes, key=lambda row: list(KINDS).index(row.split("`")[1])),
    }
