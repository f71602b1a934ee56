"""TSV and CSV. In TSV a quote is text, unless a spreadsheet wrote it; then, as in CSV, it may hold separators."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records
from preprocess.readers.files import source_lines
from preprocess.readers.tables.rows import table_records, typical_rows
from preprocess.text.tables import Row, csv_rows, likeliest_separators

_QUOTED = r'"(?:[^"]|"")*+"'
_ROW = re.compile(rf'(?:{_QUOTED}|[^"\t\n]*+)(?:\t(?:{_QUOTED}|[^"\t\n]*+))*+')
_MOST_LINES, _MOST_BREAKS = 100_000, 100


def read(reading: Reading) -> Records:
    return table_records(_rows(reading), reading)


def preview(reading: Reading) -> list[list[str]]:
    return typical_rows(_rows(reading))


def _rows(reading: Reading) -> Iterator[Row]:
    file, separator = reading.file, reading.source.separator
    lines = partial(source_lines, file, reading)
    if reading.source.file_format == "tsv" and not separator and _has_spreadsheet_quotes(lines()):
        yield from csv_rows(lines(), "\t", file, ', or add separator: "\\t" if quotes are text')
        return
    if reading.source.file_format == "tsv":
        rows = ((number, line.split(separator or "\t")) for number, line in enumerate(lines(), 1))
        yield from (row for row in rows if any(map(str.strip, row[1])))
        return
    best, *others = [separator] if separator else likeliest_separators(lines)
    if others:
        raise DataError(f"{file}:1: both {best!r} and {others[0]!r} part its rows; add a separator")
    yield from csv_rows(lines(), best, file, ", or give format: tsv and a separator if quotes are text")


def _has_spreadsheet_quotes(lines: Iterable[str]) -> bool:
    """A spreadsheet quotes whole cells: all, or those with a quote, a tab, a line break or, in Excel, a comma."""
    quoted, plain, has_comma = list[str](), 0, False
    lines = islice(lines, _MOST_LINES)
    for row in lines:
        for _ in range(_MOST_BREAKS if row.count('"') % 2 else 0):
            if not (row := f"{row}\n{next(lines, '')}").count('"') % 2:
                break
        if '"' in row and not _ROW.fullmatch(row):
            return False
        quoted += (cell[1:-1] for cell in re.findall(_QUOTED, row))
        rest = re.sub(_QUOTED, "", row)
        plain, has_comma = plain + any(map(str.isalpha, rest)), has_comma or "," in rest
    if not quoted or any("\t" in cell and "\n" in cell for cell in quoted):  # a quotation that runs over several pairs
        return False
    is_for_commas = len(quoted) > 2 and not has_comma and all("," in cell for cell in quoted)
    return not plain or is_for_commas or any(re.search('["\t\n]', cell) for cell in quoted)
