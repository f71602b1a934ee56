"""From a table's cells to a pair, whatever the table's format."""

from collections.abc import Sequence

from preprocess.errors import DataError
from preprocess.ingest.sources import Column, Source
from preprocess.readers.base import Skipped
from preprocess.text.tables import with_decimal_point


def wanted_columns(source: Source) -> list[Column]:
    """The text columns, and last the score's if there is one."""
    return [*source.columns, *([source.min_score.column] if source.min_score else [])]


def position(column: Column, names: Sequence[str], place: str) -> int:
    """From 0. Names are compared without regard to case or outer spaces, unless that leaves a choice."""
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


def as_pair(cells: list[str], source: Source, place: object, line: int) -> tuple[str, ...] | Skipped:
    """`cells` are those of `wanted_columns`."""
    if not source.min_score:
        return tuple(cells)
    *texts, score = cells
    try:
        return (
            tuple(texts) if float(with_decimal_point(score)) >= source.min_score.value else Skipped("low_score", texts)
        )
    except ValueError:
        raise DataError(f'{place}:{line}: the score "{score[:40]}" is not a number; check min_score.column') from None
