"""TSV and CSV. In TSV a quote is text; in CSV it may hold separators and newlines."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.columns import as_pair, position, wanted_columns
from preprocess.readers.files import LONGEST_LINE, source_lines
from preprocess.readers.headers import Row, header_index

_LOOK_AHEAD = 200


def read_delimited(reading: Reading) -> Records:
    source, (file,) = reading.source, reading.locations
    rows = _rows(reading, _separator(reading))
    if not (first := list(islice(rows, _LOOK_AHEAD))):
        return
    index = header_index(first, reading)
    body = first if index is None else first[index + 1 :]
    line, names = _typical(first) if index is None else first[index]
    places = [position(column, names, f"{file}:{line}") for column in wanted_columns(source)]
    # Under a header, a row may leave out the cells after the last one that is read.
    width, fewest = len(names), len(names) if index is None else max(places) + 1
    for line, cells in chain(body, rows):
        if len(cells) == width or (len(cells) >= fewest and not "".join(cells[width:]).strip()):
            yield as_pair([cells[place] for place in places], source, file, line)
        elif source.skip_ragged and reading.split == "train":
            yield Skipped("ragged", cells)
        else:
            skip = ", or add skip_ragged: true to drop such rows" * (reading.split == "train")
            raise DataError(
                f"{file}:{line}: has {len(cells)} columns where the table has {width}, as when a sentence holds "
                f"the separator; mend the line{skip}"
            )


def first_rows(reading: Reading) -> list[list[str]]:
    """Those of the commonest width, with the header if there is one."""
    first = list(islice(_rows(reading, _separator(reading)), _LOOK_AHEAD))
    width = len(_typical(first)[1]) if first else 0
    return [cells for _, cells in first if len(cells) == width and sum(bool(cell.strip()) for cell in cells) > 1]


def _separator(reading: Reading) -> str:
    return reading.source.separator or ("\t" if reading.source.file_format == "tsv" else _csv_separator(reading))


def _rows(reading: Reading, separator: str) -> Iterator[Row]:
    """Those that are not blank."""
    lines = source_lines(reading.locations[0], reading)
    if reading.source.file_format == "tsv":
        rows: Iterator[Row] = ((number, line.split(separator)) for number, line in enumerate(lines, 1))
    else:
        rows = _csv_rows(reading, lines, separator)
    return (row for row in rows if any(map(str.strip, row[1])))


def _csv_rows(reading: Reading, lines: Iterator[str], separator: str) -> Iterator[Row]:
    csv.field_size_limit(LONGEST_LINE)
    # The parser would take a stray CR for the end of a row.
    parser = csv.reader((line.replace("\r", " ") + "\n" for line in lines), delimiter=separator, strict=True)
    start = 1
    try:
        for cells in parser:
            yield start, cells
            start = parser.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{reading.locations[0]}:{start}: this is not valid CSV ({error}); double the quotes within a quoted "
            "cell, or give format: tsv and a separator if quotes are text"
        ) from None


def _csv_separator(reading: Reading) -> str:
    """Spreadsheets save CSV with a comma, a semicolon or a tab. The right one gives rows of one width."""
    evenness = {}
    for separator in ",;\t":
        first: list[Row] = []
        with suppress(DataError):  # the reading proper reports it
            first.extend(islice(_rows(reading, separator), _LOOK_AHEAD))
        if first and (width := len(_typical(first)[1])) > 1:
            evenness[separator] = sum(len(cells) == width for _, cells in first)
    best = [separator for separator, count in evenness.items() if count == max(evenness.values())]
    if len(best) > 1:
        raise DataError(f"{reading.locations[0]}:1: both {best[0]!r} and {best[1]!r} part its rows; add a separator")
    return best[0] if best else ","


def _typical(rows: list[Row]) -> Row:
    """The first row of the commonest width."""
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    return next(row for row in rows if len(row[1]) == width)
