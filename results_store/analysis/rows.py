"""Finished results as flat rows, for other programs."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from results_store.analysis.results import Result, collect_results
from results_store.scoring.imported import definitions
from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import DEV_COLUMN, SIGNATURE
from results_store.storage.records import HYPOTHESES, REFERENCES, SOURCES, ScoreRecord
from results_store.storage.workspace import View
from results_store.studies.naming import axis_text
from results_store.studies.study import Study

Row = dict[str, Any]
_LATER_METRICS = ("ter",)
"""The metrics whose columns come last, so that the older columns keep their places."""


def rows_as_table(rows: Sequence[Row]) -> pa.Table:
    """Return the rows as an Arrow table, in which an axis that mixes numbers and words is text."""
    columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
    for name, values in columns.items():
        if any(isinstance(value, str) for value in values):
            columns[name] = [None if value is None else axis_text(value) for value in values]
    return pa.table(columns)


def result_rows(view: View, study: Study, *, whole_paths: bool = True) -> list[Row]:
    """Every row has every column. Without `whole_paths`, files are named from the workspace's folder."""
    axes = list(dict.fromkeys(axis for trial in study.trials for axis in trial.axes))
    imported = [name for name in definitions(view.workspace) if study.is_imported(name) and name not in axes]
    counted = study.without_skipped(view)
    results = [each for each in collect_results(view, counted, [*study.stored_metrics, *imported]) if each.evidence]
    imported = [name for name in imported if any(name in result.test for result in results)]
    root = "" if whole_paths else view.workspace.root.address("")
    return [_row(result, axes, imported, root) for result in results]


def json_text(data: object) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False) + "\n"


def rows_as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    lines = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    csv.writer(text, lineterminator="\n").writerows([*map(_inert, line)] for line in lines)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _row(result: Result, axes: Sequence[str], imported: Sequence[str], root: str) -> Row:
    assert result.evidence
    model, translation = result.evidence.model, result.evidence.translation
    last = {name: result.test.get(name) for name in (*_LATER_METRICS, *imported) if name in result.scorers}
    first = {name: record for name, record in result.test.items() if name not in last}
    is_one_model = model or result.evidence.pretrained
    row = {
        "experiment": result.experiment,
        "trial": result.trial,
        "language": result.language,
        "test_set": result.test_set,
        **{axis: result.axes.get(axis) for axis in axes},
        "seed": result.seed,
        **{metric: record.score for metric, record in first.items() if metric in METRICS},
        "dev_bleu": result.dev["bleu"].score if result.dev else None,
        "updates": model.updates * result.trains if model else 0,
        "train_tokens": model.train_tokens * result.trains if model else 0,
        "train_seconds": model.train_seconds * result.trains if model else 0.0,
        "kind": result.kind,
        "stopped_by": model and model.stopped_by,
        "precision": model and model.machine.precision,
        "device": model and model.machine.device,
        "unknown_characters": result.evidence.evaluation.unknown_characters if is_one_model else None,
        "signature": result.test["bleu"].signature,
        "hypotheses": translation.folder.address(HYPOTHESES).removeprefix(root),
        "references": translation.folder.address(translation.names(REFERENCES)[0]).removeprefix(root),
        "sources": translation.folder.address(SOURCES).removeprefix(root),
        **_signed({name: record for name, record in first.items() if name not in METRICS}),
        "source_language": result.direction.source,
        "target_language": result.direction.target,
        **_signed(last),
    }
    on_dev = {DEV_COLUMN + name: record.score if (record := result.dev.get(name)) else None for name in (*first, *last)}
    return row | {column: score for column, score in on_dev.items() if column not in row}


def _signed(records: Mapping[str, ScoreRecord | None]) -> Row:
    """Return a column for each score, and one for its signature."""
    columns: Row = {}
    for name, record in records.items():
        columns |= {name: record and record.score, name + SIGNATURE: record and record.signature}
    return columns
