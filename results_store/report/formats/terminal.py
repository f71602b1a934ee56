"""Tables and findings for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import rich.table
from rich.cells import cell_len
from rich.console import Console, Group
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from results_store.printable import printable
from results_store.report.conclusions.findings import Finding
from results_store.report.contents import Report
from results_store.report.table import Cell, Table
from results_store.report.tables.differences import Differences

_Row = list[Segment]
_GAP = 2
_HEADING, _SECTION = Style(bold=True), Style(color="cyan")
_BOLD_MARK, _ITALIC_MARK = "*", "†"  # they survive a pipe, which bold and italics do not


def print_report(report: Report, console: Console) -> None:
    """Print the main tables and the answers first, and then all that they rest on."""
    print_tables(report.main_tables, console)
    if report.findings:
        console.print(paragraph("Findings", "bold"), bullets(each.headline for each in report.leading), "", sep="\n")
    print_tables([table for table in report.shown_tables if not table.is_main], console)
    print_findings(report.leading, report.method, console)


def print_tables(tables: Sequence[Table], console: Console) -> None:
    for table in (each.for_readers for each in tables):
        notes = (paragraph(note, "dim") for note in footnotes(table))
        console.print(Group(paragraph(table.title, "bold"), *table_parts(table, console.width), *notes, ""))


def print_findings(findings: Sequence[Finding], method: str, console: Console) -> None:
    for finding in findings:
        caveats = (paragraph(caveat, "yellow") for caveat in finding.caveats)
        advice = (paragraph(each, "dim") for each in finding.advice)
        console.print(Group(paragraph(finding.title, "bold"), bullets(finding.sentences), *advice, *caveats, ""))
    if findings:
        console.print(paragraph(method, "dim"))


def footnotes(table: Table) -> list[str]:
    return [*filter(None, [table.caption, *table.footnotes(_BOLD_MARK, _ITALIC_MARK)])]


def paragraph(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def bullets(items: Iterable[str]) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, 1))
    for item in items:
        grid.add_row("-", paragraph(item))
    return grid


def print_differences(found: Differences, console: Console) -> None:
    console.print(paragraph(found.title, "bold"))
    print_tables([replace(table, caption="") for table in found.tables], console)
    if found.examples:
        console.print(Text(f"{found.examples_title}. What the other side lacks is in ⟦brackets⟧.", "bold"))
    for example in found.examples:
        rows = rich.table.Table.grid(padding=(0, _GAP))
        rows.add_column(style="dim", min_width=10)
        rows.add_column(overflow="fold")
        for heading, pieces in found.example_rows(example):
            parts = ((f"⟦{printable(text)}⟧", _SECTION) if differs else printable(text) for text, differs in pieces)
            rows.add_row(heading, Text.assemble(*parts))
        console.print(rows, "")


def table_parts(table: Table, room: int) -> Iterator[Segments]:
    """Split a table into parts that fit, by groups if possible."""
    labels = table.label_headings or [""]
    rows = [[Segment(heading, _HEADING) for heading in (*labels, *map("\n".join, table.columns))]]
    for section in table.sections:
        if section.title:
            rows.append([Segment(section.title, _SECTION), *[Segment("")] * (len(rows[0]) - 1)])
        rows += [[*map(Segment, line.labels or [""]), *map(_segment, line.cells)] for line in section.lines]
    rows = [[Segment(printable(cell.text), cell.style) for cell in row] for row in rows]
    by_column = zip(*rows, strict=True)
    widths = [max(cell_len(line) for cell in column for line in cell.text.split("\n")) for column in by_column]

    def with_names(columns: list[int]) -> list[int]:
        return [*range(len(labels)), *(len(labels) + column for column in columns)]

    def fits(columns: list[int]) -> bool:
        taken = (min(widths[n], room // 3 if n < len(labels) else room) + _GAP for n in with_names(columns))
        return sum(taken) - _GAP <= room

    for part in map(with_names, table.packed(fits)):
        narrowed = [widths[n] for n in part]
        while sum(narrowed) + _GAP * (len(part) - 1) > room and max(narrowed) > 2:
            narrowed[narrowed.index(max(narrowed))] -= 1
        yield Segments(_drawn([[row[n] for n in part] for row in rows], narrowed))


def _drawn(rows: Sequence[_Row], widths: Sequence[int]) -> Iterator[Segment]:
    """Lay out the rows by hand, since a rich table takes a second for the cells of a large study."""
    for number, row in enumerate(rows):
        folded = [_folded(cell.text, width) for cell, width in zip(row, widths, strict=True)]
        height = max(map(len, folded))
        if not number:  # headings stand on the rule
            folded = [[""] * (height - len(lines)) + lines for lines in folded]
        for lines in zip_longest(*folded, fillvalue=""):
            indent = 0
            for line, cell, width in zip(lines, row, widths, strict=True):
                if line:
                    yield from (Segment(" " * indent), Segment(line, cell.style))
                indent = (0 if line else indent) + width - cell_len(line) + _GAP
            yield Segment.line()
        if not number:
            yield Segment("─" * (sum(widths) + _GAP * (len(widths) - 1)) + "\n")


def _folded(text: str, width: int) -> list[str]:
    lines = text.split("\n")
    return [piece for line in lines for piece in ([line] if cell_len(line) <= width else _wrapped(line, width))]


def _wrapped(line: str, width: int) -> list[str]:
    return [piece.plain.rstrip() for piece in Text(line).wrap(Console(), width, overflow="fold")]


def _segment(cell: Cell) -> Segment:
    style = Style(bold=cell.bold or None, italic=cell.italic or None) if cell.bold or cell.italic else None
    marks = cell.mark + (_BOLD_MARK if cell.bold else "") + (_ITALIC_MARK if cell.italic else "")
    return Segment(cell.text + marks, style)
