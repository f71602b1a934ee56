"""TSV and CSV. In TSV a quote is text; in CSV it may hold separators and newlines."""

from collections.abc import Iterator
from functools import partial

from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records
from preprocess.readers.files import source_lines
from preprocess.readers.rows import preview, table_records
from preprocess.text.tables import Row, csv_rows, likeliest_separators


def read_delimited(reading: Reading) -> Records:
    return table_records(_rows(reading), reading)


def first_rows(reading: Reading) -> list[list[str]]:
    return preview(_rows(reading))


def _rows(reading: Reading) -> Iterator[Row]:
    (file,), separator = reading.locations, reading.source.separator
    lines = partial(source_lines, file, reading)
    if reading.source.file_format == "tsv":
        rows = ((number, line.split(separator or "\t")) for number, line in enumerate(lines(), 1))
        yield from (row for row in rows if any(map(str.strip, row[1])))
        return
    best, *others = [separator] if separator else likeliest_separators(lines)
    if others:
        raise DataError(f"{file}:1: both {best!r} and {others[0]!r} part its rows; add a separator")
    yield from csv_rows(lines(), best, file, ", or give format: tsv and a separator if quotes are text")
