"""Tables for a terminal."""

from collections.abc import Sequence

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from results_store.report.findings import Finding
from results_store.report.table import Cell, Table

_GAP = 3
_BOLD_MARK, _ITALIC_MARK = "*", "†"  # they survive a pipe, which bold and italics do not


def print_tables(tables: Sequence[Table], console: Console) -> None:
    for table in tables:
        console.print(Text(table.title, "bold"))
        for columns in _fitting_parts(table, console):
            console.print(_rich_table(table, columns))
        for note in table.footnotes(_BOLD_MARK, _ITALIC_MARK):
            console.print(Text(note, "dim"))
        console.print()


def print_findings(findings: Sequence[Finding], method: str, console: Console) -> None:
    for finding in findings:
        console.print(Text(finding.question, "bold"))
        sentences = rich.table.Table.grid(padding=(0, 1))
        sentences.add_column()
        sentences.add_column(overflow="fold")
        for sentence in finding.sentences:
            sentences.add_row("-", Text(sentence))
        console.print(sentences, *(Text(caveat, "yellow") for caveat in finding.caveats), sep="\n")
        console.print()
    if findings:
        console.print(Text(method, "dim"))


def _fitting_parts(table: Table, console: Console) -> list[list[int]]:
    """A table wider than the terminal is split, between groups of columns where possible."""
    lines = [line for section in table.sections for line in section.lines]
    labels = [[heading, *(line.labels[n] for line in lines)] for n, heading in enumerate(table.label_headings)] or [
        [""]
    ]
    labels[0] += [section.title for section in table.sections]
    texts = [[*headings, *(_text(line.cells[n]).plain for line in lines)] for n, headings in enumerate(table.columns)]
    widths, room = (
        [*map(_width, texts)],
        console.width + _GAP - sum(min(_width(each), console.width // 3) for each in labels),
    )

    def fits(columns: list[int]) -> bool:
        return sum(widths[column] for column in columns) <= room

    parts: list[list[int]] = []
    for group in table.groups():
        for piece in [group] if fits(group) else [[column] for column in group]:
            if parts and fits(parts[-1] + piece):
                parts[-1] += piece
            else:
                parts.append(list(piece))
    return parts


def _width(texts: Sequence[str]) -> int:
    return max(map(cell_len, texts)) + _GAP


def _rich_table(table: Table, columns: list[int]) -> rich.table.Table:
    drawn = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in table.label_headings or [""]:
        drawn.add_column(Text(heading), overflow="fold")
    for column in columns:
        drawn.add_column(Text("\n".join(table.columns[column])), overflow="fold")
    for section in table.sections:
        if section.title:
            drawn.add_row(Text(section.title, "cyan"))
        for line in section.lines:
            drawn.add_row(*map(Text, line.labels or [""]), *(_text(line.cells[column]) for column in columns))
    return drawn


def _text(cell: Cell) -> Text:
    style = " ".join(["bold"] * cell.bold + ["italic"] * cell.italic)
    return Text(cell.text + _BOLD_MARK * cell.bold + _ITALIC_MARK * cell.italic, style)
