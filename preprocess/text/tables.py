"""The rows of CSV text, and its numbers, as spreadsheets write them. Corpora and results files are both read so."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from preprocess.errors import DataError

Row = tuple[int, list[str]]
"""The line that a row starts on, and its cells."""

LONGEST_LINE = 1_000_000  # characters
LOOK_AHEAD = 200
"""The number of rows from which a table's shape is told."""
MOST_TITLE_ROWS = 20
SEPARATORS = ",;\t"


class TableError(DataError):
    """Text is not valid CSV."""


def csv_rows(lines: Iterable[str], separator: str, name: object, advice: str = "") -> Iterator[Row]:
    """Yield the rows that are not blank. `name` and `advice` are for the error message."""
    csv.field_size_limit(LONGEST_LINE)
    # The parser would take a stray CR for the end of a row.
    parser = csv.reader((line.replace("\r", " ") + "\n" for line in lines), delimiter=separator, strict=True)
    start = 1
    try:
        for cells in parser:
            if any(map(str.strip, cells)):
                yield start, cells
            start = parser.line_num + 1
    except csv.Error as error:
        raise TableError(
            f"{name}:{start}: this is not valid CSV ({error}); double the quotes within a quoted cell{advice}"
        ) from None


def likeliest_separators(lines: Callable[[], Iterable[str]]) -> list[str]:
    """Spreadsheets save CSV with a comma, a semicolon or a tab. The right one gives rows of one width.

    Of two that do, it is the one that leaves commas only within numbers.
    """
    evenness = {}
    for separator in SEPARATORS:
        first: list[Row] = []
        with suppress(DataError):  # the reading proper reports it
            first.extend(islice(csv_rows(lines(), separator, ""), LOOK_AHEAD))
        if first and (width := len(typical(first)[1])) > 1:
            commas = [cell for _, cells in first for cell in cells if "," in cell]
            are_decimal = separator != "," and bool(commas) and "," not in "".join(map(with_decimal_point, commas))
            evenness[separator] = (sum(len(cells) == width for _, cells in first), are_decimal)
    return [separator for separator, count in evenness.items() if count == max(evenness.values())] or [","]


def typical(rows: list[Row]) -> Row:
    """The first row of the commonest width."""
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    return next(row for row in rows if len(row[1]) == width)


def with_decimal_point(cell: str) -> str:
    """`0.85` for `0,85`, and any other text as it is. No score has thousands to part, so `1,062` is `1.062`."""
    return cell.replace(",", ".") if re.fullmatch(r"\s*[-+]?\d+,\d+([eE][-+]?\d+)?\s*", cell) else cell
