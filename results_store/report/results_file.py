"""Results from a CSV: one that `lexgrid results` wrote, or figures from a paper."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from preprocess.text.language_names import names_language
from preprocess.text.sizes import format_size, parse_size
from preprocess.text.tables import MOST_TITLE_ROWS, SEPARATORS, Row, TableError, csv_rows, with_decimal_point
from results_store.analysis.results import Result
from results_store.axes.registry import AXES, CHECKPOINT
from results_store.direction import Direction
from results_store.errors import StoreError
from results_store.report.kinds import likely_kind
from results_store.scoring.imported import Definition
from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import DEV_COLUMN, RESULT_COLUMNS, SIGNATURE, BleuSettings, Scorer
from results_store.storage.records import ScoreRecord
from results_store.storage.step import PRETRAINED
from results_store.studies.naming import axis_text
from results_store.studies.trial import DEV

_Rows = list[tuple[str, dict[str, str]]]
"""A file's rows by column, each after its file and line."""


class ResultsFile:
    """A CSV of results, in which every column that `lexgrid results` does not reserve is an axis.

    A column is a variant of a metric if it is among `variants`, or if another holds its signature.
    """

    def __init__(self, text: str, name: str, variants: Collection[str] = ()) -> None:
        self.name = name
        self._rows = rows = _rows(text, name, variants)
        if not rows:
            raise StoreError(f"{name}: there is no result under the header; add a row for each score")
        # No system has a chrF under one point throughout, and sacreBLEU gave it from 0 to 1 before version 2.
        self._fractions = [column for column in ("chrf", "chrf++") if _low_figures(rows, column)[1]]
        note = f"Its {' and '.join(self._fractions)} runs from 0 to 1, and is multiplied by 100."
        self.notes = [note] if self._fractions else []
        self.results: list[Result] = []
        used = {(row["experiment"], column) for _, row in rows for column, value in row.items() if value}
        header, seen = rows[0][1], dict[object, str]()
        metrics = _metrics(header, variants)
        reserved = {*RESULT_COLUMNS, *metrics, *(metric + SIGNATURE for metric in metrics)}
        reserved |= {DEV_COLUMN + metric for metric in (*METRICS, *metrics)}
        for place, row in rows:
            axes = {key: _axis(row[key]) for key in header if key not in reserved and (row["experiment"], key) in used}
            points = {each: f"{100 * figure:.12g}" for each in self._fractions if (figure := _number(row[each]))}
            self.results.append(result := _result(row | points, axes, metrics, place))
            key = (result.experiment, result.language, result.scope, str(axes), result.seed)
            if seen.setdefault(key, place) != place:
                raise StoreError(f"{place}: this repeats {seen[key]}; remove one, or add a seed column")
        if published := {each.axes.get(CHECKPOINT) for each in self.results if each.kind == PRETRAINED} - {None}:
            self.results = [
                replace(each, draws_on_pretrained=each.axes.get(CHECKPOINT) in published) for each in self.results
            ]

    def refuse_unclear_scale(self) -> None:
        """A BLEU under 1 is common among higher ones. Otherwise so low a figure may be points or a fraction."""
        for column in (each for each in METRICS if each not in self._fractions):
            low, is_all = _low_figures(self._rows, column)
            if low and (is_all or column != "bleu"):
                place, figure = low[0]
                raise StoreError(
                    f"{place}: {column} {figure:g} may be points or a fraction; write {100 * figure:g} if it is a "
                    f"fraction, or {figure:g}% if it is points"
                )


def _low_figures(rows: _Rows, column: str) -> tuple[list[tuple[str, float]], bool]:
    """Return the figures up to 1 that nothing marks as points, and whether the column has no others but 0."""
    cells = [(place, row, figure) for place, row in rows if (figure := _number(row.get(column, "")))]
    low = [
        (place, figure)
        for place, row, figure in cells
        if 0 < figure <= 1 and not row[column].endswith("%") and "version:" not in row.get("signature", "")
    ]
    return low, bool(low) and len(low) == len(cells)


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(value := float(with_decimal_point(text.removesuffix("%").strip()))):
            return value
    return None


def _metrics(header: Collection[str], variants: Collection[str]) -> list[str]:
    return [column for column in header if column in (*METRICS, *variants) or column + SIGNATURE in header]


def _rows(text: str, name: str, variants: Collection[str]) -> _Rows:
    for separator in SEPARATORS:
        rows = csv_rows(text.split("\n"), separator, name)
        if header := _header(rows, name, variants):
            try:
                return [_row(cells, header, f"{name}:{line}") for line, cells in rows]
            except TableError as error:
                raise StoreError(str(error)) from None
    raise StoreError(f"{name}:1: the header must name experiment, language and a metric ({', '.join(METRICS)})")


def _header(rows: Iterator[Row], name: str, variants: Collection[str]) -> list[str] | None:
    """Find the header, and consume the rows up to it."""
    with suppress(TableError):  # as with another separator than the file's
        for line, headings in islice(rows, MOST_TITLE_ROWS):
            header = [_column(heading.strip(), variants) for heading in headings]
            if {"experiment", "language"} <= set(header) and _metrics(header, variants):
                if len(set(named := [*filter(None, header)])) < len(named):
                    raise StoreError(f"{name}:{line}: two columns have the same name; rename one")
                return header
    return None


def _column(heading: str, variants: Collection[str]) -> str:
    """Spell a known heading as lexgrid does: `test_set` for `Test set`."""
    plain = heading.lower().replace(" ", "_")
    is_known = plain in (*RESULT_COLUMNS, *variants, *AXES) or plain.startswith(("data.", "model.", "train."))
    return plain if is_known and heading not in variants else heading


def _row(cells: list[str], header: list[str], place: str) -> tuple[str, dict[str, str]]:
    values = [re.sub(r"^'(?=[-=+@])", "", cell.strip()) for cell in cells]
    if len(values) < len(header) or any(values[len(header) :]):
        raise StoreError(f"{place}: {len(values)} fields; the header has {len(header)}")
    return place, dict(zip(header, values, strict=False))


def _axis(text: str) -> str:
    """Spell a value as lexgrid does: `4k` for `4K` and `4000`, `0` for `0.0`."""
    if re.fullmatch(r"0,\d+|\d+,\d\d?", text):  # `4,000` is more likely a size
        text = with_decimal_point(text)
    if text.endswith(("K", "000")):
        with suppress(ValueError):
            return format_size(parse_size(text))
    return axis_text(float(text)) if re.fullmatch(r"\d+\.\d+|[\d.]+e-\d+", text) and text.count(".") < 2 else text


def _result(row: Mapping[str, str], axes: dict[str, str], metrics: Collection[str], place: str) -> Result:
    def number(column: str) -> float:
        if (value := _number(row[column])) is not None:
            return value
        raise StoreError(f'{place}: {column} is "{row[column]}"; give a number such as 12.34, or leave it empty')

    if not row["experiment"] or not row["language"]:
        raise StoreError(f"{place}: the experiment or the language is empty; fill it in")
    signature = row.get("signature", "")
    return Result(
        experiment=row["experiment"],
        kind=row.get("kind") or likely_kind(row["experiment"], axes),
        trial=row.get("trial") or place,
        direction=_direction(row),
        test_set=row.get("test_set") or "test",
        axes=axes,
        seed=int(number("seed")) if row.get("seed") else None,
        bleu=BleuSettings(tokenize="char" if "tok:char" in signature else "13a"),
        test={
            metric: ScoreRecord(
                score=number(metric), signature=signature if metric == "bleu" else row.get(metric + SIGNATURE, "")
            )
            for metric in metrics
            if row.get(metric)
        },
        dev={
            metric: ScoreRecord(score=number(DEV_COLUMN + metric), signature="")
            for metric in ("bleu", *metrics)
            if row.get(DEV_COLUMN + metric)
        },
        is_dev=row.get("test_set") == DEV,
        scorers={name: scorer for name in metrics if (scorer := _scorer(name, row.get(name + SIGNATURE, "")))},
    )


def _scorer(name: str, signature: str) -> Scorer | None:
    """Return a column's scorer if its signature says that it has other units than BLEU, or that lower is better."""
    if signature.startswith("imported:"):
        return Scorer(name, imported=Definition.signed(name, signature))
    return Scorer("ter") if "|asian:" in signature else None


def _direction(row: Mapping[str, str]) -> Direction:
    """The other language is empty unless the row names it."""
    source, written, direction = (row.get(key, "") for key in ("source_language", "target_language", "direction"))
    if written and (names_language(written) or written) == (names_language(row["language"]) or row["language"]):
        return Direction(source, row["language"], is_reversed=True)
    if not written and direction.lower().startswith("from-"):
        return Direction(direction.partition("-")[2], row["language"], is_reversed=True)
    return Direction(row["language"], written)
