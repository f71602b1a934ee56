"""From the rows of a TSV, a CSV or a sheet to pairs."""

from collections.abc import Iterator
from itertools import chain, islice

from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.tables.columns import matches, position, row_records, wanted_columns
from preprocess.readers.tables.headers import find_header, first_full
from preprocess.text.tables import LOOK_AHEAD, MOST_TITLE_ROWS, Row, typical


def table_records(rows: Iterator[Row], reading: Reading) -> Records:
    """Find the header and the columns among rows that are not blank, and yield each row's pair."""
    source, file = reading.source, reading.file
    if not (first := list(islice(rows, LOOK_AHEAD))):
        return
    index = _header_row(first, reading)
    body = first if index is None else first[index + 1 :]
    line, names = typical(first) if index is None else first[index]
    places = [position(column, names, f"{file}:{line}") for column in wanted_columns(source)]
    # Under a header, a row may leave out the cells after the last one that is read.
    width, fewest = len(names), len(names) if index is None else max(places) + 1
    for line, cells in chain(body, rows):
        if len(cells) == width or (len(cells) >= fewest and not "".join(cells[width:]).strip()):
            yield from row_records([cells[place] for place in places], reading, line)
        elif source.skip_ragged and reading.split == "train":
            yield Skipped("ragged", cells)
        else:
            skip = ", or add skip_ragged: true to drop such rows" if reading.split == "train" else ""
            raise DataError(
                f"{file}:{line}: has {len(cells)} columns where the table has {width}, as when a sentence holds "
                f"the separator; mend the line{skip}"
            )


def typical_rows(rows: Iterator[Row]) -> list[list[str]]:
    """The first rows of the commonest width, with the header if there is one."""
    first = list(islice(rows, LOOK_AHEAD))
    width = len(typical(first)[1]) if first else 0
    return [
        cells
        for _, cells in first
        if len(cells) == width and sum(bool(cell.strip()) for cell in cells) >= min(width, 2)
    ]


def _header_row(first: list[Row], reading: Reading) -> int | None:
    source, rows = reading.source, [cells for _, cells in first]
    if names := [column for column in wanted_columns(source) if isinstance(column, str)]:
        named = (n for n, cells in enumerate(rows[:MOST_TITLE_ROWS]) if all(matches(name, cells) for name in names))
        return next(named, first_full(rows))
    if source.header is False:
        return None
    header = find_header(rows, reading.codes, [int(column) - 1 for column in source.columns])
    if header and not header.is_sure and not source.header:
        raise DataError(
            f"{reading.file}:{first[header.row][0]}: this row is not in the script of the rest, and may be "
            "a title or header; add header: true, or header: false if it is a pair"
        )
    return header.row if header else first_full(rows) if source.header else None
