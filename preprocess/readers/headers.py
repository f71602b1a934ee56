"""Telling a table's title and header from its first pair."""

import re

from preprocess.corpus.filters import script_share
from preprocess.errors import DataError
from preprocess.readers.base import Reading
from preprocess.readers.columns import matches, wanted_columns
from preprocess.text.languages import names_language
from preprocess.text.tables import MOST_TITLE_ROWS, Row

_LABELS = {"source", "src", "target", "tgt", "trg", "reference", "ref", "translation", "text", "sentence", "original"}


def header_index(rows: list[Row], reading: Reading) -> int | None:
    """Which of a table's first rows is the header. Those above it are a title."""
    source, top = reading.source, rows[:MOST_TITLE_ROWS]
    full = next((n for n, (_, cells) in enumerate(top) if sum(bool(cell.strip()) for cell in cells) > 1), 0)
    if names := [column for column in wanted_columns(source) if isinstance(column, str)]:
        return next((n for n, (_, cells) in enumerate(top) if all(matches(name, cells) for name in names)), full)
    if source.header is not None:
        return full if source.header else None
    first, second = (int(column) - 1 for column in source.columns[:2])
    for number, (_, cells) in enumerate(top[: full + 1]):
        if len(cells) > max(first, second) and all(_is_label(cells[n], reading) for n in (first, second)):
            return number
    foreign = [not script_share(cells[first], reading.language) for _, cells in rows if len(cells) > first]
    if foreign and foreign[0] and sum(foreign[full + 1 :]) < len(foreign[full + 1 :]) / 10:
        raise DataError(
            f"{reading.locations[0]}:{rows[0][0]}: this row is not in {reading.language} as the rest are, and may be "
            "a title or header; add header: true, or header: false if it is a pair"
        )
    return None


def _is_label(cell: str, reading: Reading) -> bool:
    words = re.findall(r"[^\W\d_]+", cell.casefold())
    known = (word in _LABELS or names_language(word) in (reading.language, reading.target) for word in words)
    return names_language(cell.strip()) in (reading.language, reading.target) or (bool(words) and all(known))
