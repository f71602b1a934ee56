"""A table that holds one language, as each file of FLORES+ does."""

import re
from collections.abc import Iterator

from preprocess.errors import DataError
from preprocess.ingest.sources import Column, Location
from preprocess.readers.base import Reading, Skipped
from preprocess.text.tables import MOST_TITLE_ROWS

_TEXT = re.compile(r"(?i)(.*\.)?(text|sentence)")
_ID = re.compile(r"(?i)(.*\.)?((sent|sentence|seg|segment|line)[ _-]?)?id")


def has_ids(file: Location, reading: Reading) -> bool:
    return bool(_column(_ID, _alone(file, reading)))


def sentences(file: Location, column: Column | None, reading: Reading, *more: Column) -> Iterator[tuple[str, ...]]:
    """Yield each row's sentence and its cells in any `more` columns."""
    own = _alone(file, reading)
    if not (column := column or _column(_TEXT, own) or _only_column(own)):
        raise DataError(f'{file}: has no column "text"; name the column of its sentences, as columns: [NAME]')
    for record in own.reader.read(own.with_keys(columns=(column, *more))):
        yield ("", *record.cells[1 : 1 + len(more)]) if isinstance(record, Skipped) else record


def by_id(file: Location, column: Column | None, reading: Reading) -> dict[str, str]:
    found: dict[str, str] = {}
    for text, key in sentences(file, column, reading, str(_column(_ID, _alone(file, reading)))):
        if key in found:
            raise DataError(f'{file}: two rows have the id "{key}"; number them, or rename the column to pair by row')
        found[key] = text
    return found


def _column(name: re.Pattern[str], reading: Reading) -> str | None:
    rows = reading.reader.preview(reading)[: 1 if reading.form.names_columns else MOST_TITLE_ROWS]
    cells = (cell.strip() for row in rows for cell in row)
    return next(filter(name.fullmatch, cells), None)


def _only_column(reading: Reading) -> int | None:
    return 1 if all(len(row) == 1 for row in reading.reader.preview(reading)) else None


def _alone(file: Location, reading: Reading) -> Reading:
    """Treat one side's file as a source by itself."""
    return reading.with_keys(file=str(file), source=None, target=(), format=file.named_format or "tsv", columns=())
