"""Finished results as flat rows, for other programs."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from results_store.records import HYPOTHESES, REFERENCES, SOURCES
from results_store.results import Result, collect_results
from results_store.study import Study
from results_store.workspace import View

Row = dict[str, Any]


def result_rows(view: View, study: Study) -> list[Row]:
    """Every row has every column."""
    axes = list(dict.fromkeys(axis for trial in study.trials for axis in trial.axes))
    return [_row(result, axes) for result in collect_results(view, study, study.stored_metrics) if result.evidence]


def rows_as_json(rows: Sequence[Row]) -> str:
    return json.dumps(rows, indent=1, ensure_ascii=False) + "\n"


def rows_as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    lines = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    csv.writer(text, lineterminator="\n").writerows([*map(_inert, line)] for line in lines)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _row(result: Result, axes: Sequence[str]) -> Row:
    assert result.evidence
    model, translation = result.evidence.model, result.evidence.translation
    return {
        "experiment": result.experiment,
        "trial": result.trial,
        "language": result.language,
        "test_set": result.test_set,
        **{axis: result.axes.get(axis) for axis in axes},
        "seed": result.seed,
        **{metric: record.score for metric, record in result.test.items()},
        "dev_bleu": result.dev["bleu"].score,
        "updates": model.updates * result.trains,
        "train_tokens": model.train_tokens * result.trains,
        "train_seconds": model.train_seconds * result.trains,
        "kind": result.kind,
        "stopped_by": model.stopped_by,
        "precision": model.machine.precision,
        "device": model.machine.device,
        "unknown_characters": result.evidence.evaluation.unknown_characters,
        "signature": result.test["bleu"].signature,
        "hypotheses": translation.folder.path_of(HYPOTHESES),
        "references": translation.folder.path_of(translation.names(REFERENCES)[0]),
        "sources": translation.folder.path_of(SOURCES),
    }
