"""From the rows of a TSV, a CSV or a sheet to pairs."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from preprocess.errors import DataError
from preprocess.ingest.sources import Location, Source
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.columns import as_pair, position, wanted_columns
from preprocess.readers.headers import header_index
from preprocess.text.tables import LOOK_AHEAD, Row, typical

_AsPair = Callable[[list[str], Source, Location, int], tuple[str, ...] | Skipped]


def table_records(rows: Iterator[Row], reading: Reading, pair: _AsPair = as_pair) -> Records:
    """`rows` are those that are not blank."""
    source, (file,) = reading.source, reading.locations
    if not (first := list(islice(rows, LOOK_AHEAD))):
        return
    index = header_index(first, reading)
    body = first if index is None else first[index + 1 :]
    line, names = typical(first) if index is None else first[index]
    places = [position(column, names, f"{file}:{line}") for column in wanted_columns(source)]
    # Under a header, a row may leave out the cells after the last one that is read.
    width, fewest = len(names), len(names) if index is None else max(places) + 1
    for line, cells in chain(body, rows):
        if len(cells) == width or (len(cells) >= fewest and not "".join(cells[width:]).strip()):
            yield pair([cells[place] for place in places], source, file, line)
        elif source.skip_ragged and reading.split == "train":
            yield Skipped("ragged", cells)
        else:
            skip = ", or add skip_ragged: true to drop such rows" if reading.split == "train" else ""
            raise DataError(
                f"{file}:{line}: has {len(cells)} columns where the table has {width}, as when a sentence holds "
                f"the separator; mend the line{skip}"
            )


def preview(rows: Iterator[Row]) -> list[list[str]]:
    """The first rows of the commonest width, with the header if there is one."""
    first = list(islice(rows, LOOK_AHEAD))
    width = len(typical(first)[1]) if first else 0
    return [cells for _, cells in first if len(cells) == width and sum(bool(cell.strip()) for cell in cells) > 1]
