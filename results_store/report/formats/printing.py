"""A wide table in parts that each fit across a sheet of paper."""

from rich.cells import cell_len

from results_store.report.table import Table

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

    return [*map(table.with_columns, table.packed(fits, max(0, len(table.header_rows()) - 2)))]


def _width(heading: str, texts: list[str]) -> float:
    """Estimate a column's width. Its heading may wrap, and spaces and stops are half as wide as digits."""
    lengths = (cell_len(text) - sum(map(text.count, " .,")) / 2 for text in (*heading.split(), *texts, ""))
    return _GAP + min(_WRAPPED, _CHARACTER * max(lengths))
