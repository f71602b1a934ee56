"""A wide table in parts that each fit across a sheet of paper."""

from dataclasses import replace

from rich.cells import cell_len

from results_store.report.table import Line, Section, Table

# In ems of the print in page.css: A4 within its margins, a broad digit, the gap between cells, and text that wraps.
_SHEET, _CHARACTER, _GAP, _WRAPPED = 65, 0.64, 1, 18


def printed_parts(table: Table) -> list[Table]:
    """Split a table, between its groups of columns where those fit. Every part has the rows' names."""

    lines = table.lines
    names = sum(_width(heading, [line.labels[n] for line in lines]) for n, heading in enumerate(table.label_headings))
    widths = [
        _width(" ".join(headings), [line.cells[n].text + line.cells[n].mark for line in lines])
        for n, headings in enumerate(table.columns)
    ]

    def fits(columns: list[int]) -> bool:
        return names + sum(widths[n] for n in columns) <= _SHEET

    parts: list[list[int]] = []
    for group in table.groups(max(0, len(table.header_rows()) - 2)):
        for piece in [group] if fits(group) else [[column] for column in group]:
            if parts and fits(parts[-1] + piece):
                parts[-1] += piece
            else:
                parts.append(piece)
    return [_only(table, columns) for columns in parts]


def _width(heading: str, texts: list[str]) -> float:
    """Estimate a column's width. Its heading may wrap, and spaces and stops are half as wide as digits."""
    lengths = (cell_len(text) - sum(map(text.count, " .,")) / 2 for text in (*heading.split(), *texts, ""))
    return _GAP + min(_WRAPPED, _CHARACTER * max(lengths))


def _only(table: Table, columns: list[int]) -> Table:
    sections = [
        Section(section.title, [Line(line.labels, [line.cells[n] for n in columns]) for line in section.lines])
        for section in table.sections
    ]
    return replace(table, columns=[table.columns[n] for n in columns], sections=sections)
