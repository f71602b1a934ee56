"""The tables of keys in docs/grid.md, as the settings' own definitions give them."""

import json

from orchestrator.grid.schema import Corpus, Grid, Holdout, Settings, TableKeys
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.registry import KINDS
from preprocess.ingest.sources import MinScore, Source, Where
from preprocess.ingest.text_sources import TextSource
from results_store.scoring.scorer import MetricVariant
from results_store.studies.contests import Halving


def rows(form, prefix="", without=()):
    def default(field):
        value = field.get_default()
        return "" if field.is_required() or value in (None, (), {}) else f"`{json.dumps(value).replace(chr(34), '')}`"

    fields = {name: field for name, field in form.model_fields.items() if name not in without}
    return [f"| `{prefix}{name}` | {default(field)} | {field.description} |" for name, field in fields.items()]


def key_tables():
    sections, common = Settings.model_fields, Experiment.model_fields
    return {
        "grid": rows(Grid, without=sections),
        "corpus": rows(Corpus) + rows(Holdout, "holdout."),
        "source": rows(Source) + rows(MinScore, "min_score.") + rows(Where, "where."),
        "monolingual": rows(TextSource),
        "experiment": rows(Experiment, without=sections),
        **{name: rows(kind, without=common) + rows(kind.Axes, "grid.") for name, kind in KINDS.items()},
        "halving": rows(Halving, "halving."),
        **{name: rows(type(section), f"{name}.") for name, section in Settings()},
        "variant": rows(MetricVariant),
        "table": rows(TableKeys),
    }
