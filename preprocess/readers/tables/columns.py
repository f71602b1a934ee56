"""From a table's cells to a pair, whatever the table's format."""

from collections.abc import Sequence

from preprocess.errors import DataError
from preprocess.ingest.sources import Column, Source
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.text.tables import with_decimal_point


class NoValue(str):
    """A workbook's cell that holds an error, or a formula whose result was not saved."""


class Shown(str):
    """A workbook's number as its cell shows it."""

    value: float


def wanted_columns(source: Source) -> list[Column]:
    """The text columns, then that of `where`, and last the score's."""
    return [*source.columns, *(each.column for each in (source.where, source.min_score) if each)]


def position(column: Column, names: Sequence[str], place: str) -> int:
    """A column's index, from 0. Case and outer spaces are ignored, unless the name is there exactly."""
    if isinstance(column, int):
        if column > len(names):
            raise DataError(f"{place}: has {len(names)} columns, so no column {column}; check columns and separator")
        return column - 1
    found = [n for n, name in enumerate(names) if name == column] or matches(column, names)
    if len(found) != 1:
        count = "several columns" if found else "no column"
        raise DataError(f'{place}: has {count} "{column}"; choose from {list(names)[:20]}, or give numbers from 1')
    return found[0]


def matches(column: str, names: Sequence[str]) -> list[int]:
    return [n for n, name in enumerate(names) if name.strip().casefold() == column.strip().casefold()]


def row_records(cells: list[str], reading: Reading, line: int) -> Records:
    """`cells` are those of `wanted_columns`. A row that `where` does not ask for is no part of the source."""
    source, texts = reading.source, cells[: len(reading.source.columns)]
    if source.where and not matches(cells[len(texts)], source.where.value):
        return
    if NoValue in map(type, cells):
        if reading.split != "train":
            raise DataError(
                f"{source.file}: row {line} holds an error, or a formula with no saved result; mend it in a "
                "spreadsheet program, and save the file"
            )
        yield Skipped("no_value", [*texts, f"row {line}"])
    elif not source.min_score:
        yield tuple(texts)
    elif not cells[-1].strip():
        yield Skipped("no_score", texts)
    else:
        is_high = _score(cells[-1], f"{source.file}:{line}") >= source.min_score.value
        yield tuple(texts) if is_high else Skipped("low_score", texts)


def _score(cell: str, place: str) -> float:
    try:
        return cell.value if isinstance(cell, Shown) else float(with_decimal_point(cell))
    except ValueError:
        raise DataError(f'{place}: the score "{cell[:40]}" is not a number; check min_score.column') from None
