"""A table as every format sees it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from results_store.analysis.mbr_checks import Check
from results_store.analysis.seed_groups import SeedGroup
from results_store.analysis.significance import Estimate

DASH, BETTER, WORSE = "–", "△", "▽"


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    italic: bool = False
    data: Mapping[str, Any] = field(default_factory=dict)
    """What the text says, for programs."""
    mark: str = ""
    """`BETTER` or `WORSE`, which follows the text."""


@dataclass(frozen=True)
class Line:
    labels: Sequence[str]
    cells: Sequence[Cell]


@dataclass(frozen=True)
class Section:
    title: str
    lines: Sequence[Line]


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    title: str
    label_headings: Sequence[str]
    columns: Sequence[tuple[str, ...]]
    """Each column's headings, from the widest group down."""
    sections: Sequence[Section]
    legend: str = ""
    """What bold and italics mean, with `{bold}` and `{italic}` for the format's own marks."""
    notes: Sequence[str] = ()
    caption: str = ""
    """A description for someone who has read nothing else."""
    caveats: Sequence[str] = ()
    """Those of its notes that a page states once for the whole study."""
    worded: "Table | None" = None
    """The same table for people, without what does not vary. Programs get the grid's keys and every column."""
    is_main: bool = False
    label: str = ""
    """The name of its file, which is also its LaTeX label."""

    @property
    def for_readers(self) -> "Table":
        return replace(self.worded, label=self.label) if self.worded else self

    def with_notes(self, before: Sequence[str] = (), after: Sequence[str] = ()) -> "Table":
        """Add notes around its own. Those `before` are about the whole study."""
        worded = self.worded and self.worded.with_notes(before, after)
        return replace(self, notes=[*before, *self.notes, *after], caveats=[*before, *self.caveats], worded=worded)

    @property
    def lines(self) -> list[Line]:
        return [line for section in self.sections for line in section.lines]

    def groups(self, level: int = 0) -> list[list[int]]:
        """Return the runs of columns that share their headings down to `level`."""
        runs = groupby(range(len(self.columns)), key=lambda column: self.columns[column][: level + 1])
        return [list(columns) for _, columns in runs]

    def packed(self, fits: Callable[[list[int]], bool], level: int = 0) -> list[list[int]]:
        """Deal the columns into parts that each fit. A group stays whole if it can."""
        parts: list[list[int]] = []
        for group in self.groups(level):
            for piece in [group] if fits(group) else [[column] for column in group]:
                if parts and fits(parts[-1] + piece):
                    parts[-1] += piece
                else:
                    parts.append(piece)
        return parts

    def with_columns(self, columns: Sequence[int]) -> "Table":
        sections = [
            Section(section.title, [Line(line.labels, [line.cells[n] for n in columns]) for line in section.lines])
            for section in self.sections
        ]
        return replace(self, columns=[self.columns[n] for n in columns], sections=sections)

    def header_rows(self) -> list[list[tuple[str, int]]]:
        """Return each level's headings, each with the number of columns that it spans."""
        levels = range(len(self.columns[0]) if self.columns else 0)
        rows = [[(self.columns[run[0]][level], len(run)) for run in self.groups(level)] for level in levels]
        return rows or [[("", len(self.columns))]]

    def footnotes(self, bold: str = "Bold", italic: str = "Italics") -> list[str]:
        return [*([self.legend.format(bold=bold, italic=italic)] if self.legend else []), *self.notes]


def check_cell(check: Check, settings: Collection[SeedGroup], place: Mapping[str, Any]) -> Cell:
    """Make the cell of one setting's figure, or of the mean of several. `place` tells programs whose it is."""
    if (mean := check.mean(settings)) is None:
        return Cell(DASH)
    return Cell(f"{mean:.{check.digits}f}", data={**place, "metric": check.name, "mean": mean})


def signed(value: float, digits: int) -> str:
    return f"{round(value, digits) + 0.0:+.{digits}f}"


def interval_text(estimate: Estimate, digits: int) -> str:
    return f"{signed(estimate.low, digits)} to {signed(estimate.high, digits)}"
