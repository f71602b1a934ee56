"""Published figures beside ours, each table laid out like the one that it answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from results_store.published import Published
from results_store.report.cells import Setting, axis_text, settings_of
from results_store.report.findings import signed
from results_store.report.table import DASH, Cell, Line, Section, Table
from results_store.results_file import read_results
from results_store.scores import MetricName

_Lookup = Callable[[Line, tuple[str, ...], Cell], float | None]
"""The published figure for one of our cells."""


def beside_scores(table: Table, ours: Setting, published: Published) -> Iterator[Table]:
    """`ours` is any setting of the table. Axes that the published file lacks do not count."""
    every = _finished_settings(published.scores, published.source, ours.metric)
    theirs = [setting for setting in every if _scope(setting) == _scope(ours)]
    axes = list(theirs[0].coordinates) if theirs else []
    means = {setting.at(axes): setting.mean for setting in theirs}
    return _beside(table, published, lambda _, __, cell: means.get(_key(cell.data, axes)), "mean")


def beside_sizes(table: Table, published: Published) -> Iterator[Table]:
    def size(line: Line, column: tuple[str, ...], cell: Cell) -> float | None:
        split = {"read": "train", "train": ""}.get(column[0], column[0])  # published sizes are before cleaning
        return published.corpora.get(cell.data.get("language", ""), {}).get(split)

    return _beside(table, published, size, "value")


def beside_cosines(table: Table, published: Published) -> Iterator[Table]:
    return _beside(table, published, lambda line, at, _: published.cosines.get(line.labels[0], {}).get(at[0]), "mean")


@lru_cache(maxsize=4)
def _finished_settings(scores: str, source: str, metric: MetricName) -> list[Setting]:
    return [setting for setting in settings_of(read_results(scores, source), metric) if setting.finished]


def _scope(setting: Setting) -> tuple[object, ...]:
    first = setting.first
    return first.experiment, first.test_set, setting.metric == "bleu" and first.bleu.tokenize == "char"


def _key(data: Mapping[str, object], axes: Sequence[str]) -> tuple[str, ...]:
    return tuple(axis_text(data.get(axis)) for axis in axes)


def _beside(table: Table, published: Published, lookup: _Lookup, field: str) -> Iterator[Table]:
    def answered(line: Line) -> Line:
        pairs = zip(table.columns, line.cells, strict=True)
        return Line(line.labels, [_cell(cell.data.get(field), lookup(line, at, cell)) for at, cell in pairs])

    sections = [Section(section.title, [*map(answered, section.lines)]) for section in table.sections]
    if any(cell.data for section in sections for line in section.lines for cell in line.cells):
        yield replace(
            table,
            name=f"{table.name}/published",
            title=f"{table.title}, as published",
            sections=sections,
            legend="",
            notes=[f"From {published.source}. In brackets: ours minus theirs."],
        )


def _cell(ours: float | None, theirs: float | None) -> Cell:
    if theirs is None:
        return Cell(DASH)
    gap, whole = None if ours is None else ours - theirs, isinstance(theirs, int)
    brackets = "" if gap is None else f" ({f'{gap:+,}' if whole else signed(gap)})"
    return Cell((f"{theirs:,}" if whole else f"{theirs:.2f}") + brackets, data={"published": theirs, "difference": gap})
