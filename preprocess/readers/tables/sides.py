"""A table that holds one language, as each file of FLORES+ does."""

from collections.abc import Iterator
from dataclasses import replace

from preprocess.errors import DataError
from preprocess.ingest.formats import FORMATS
from preprocess.ingest.sources import Column, Location
from preprocess.readers.base import Reading, Skipped
from preprocess.readers.tables.columns import matches
from preprocess.text.tables import MOST_TITLE_ROWS

_TEXT_COLUMNS = ("text", "sentence")


def has_ids(file: Location, reading: Reading) -> bool:
    return _has_column("id", _alone(file, reading))


def sentences(file: Location, column: Column | None, reading: Reading, *more: Column) -> Iterator[tuple[str, ...]]:
    """For each row, its sentence and its cells in any `more` columns."""
    own = _alone(file, reading)
    if not (column := column or next((name for name in _TEXT_COLUMNS if _has_column(name, own)), None)):
        raise DataError(f'{file}: has no column "text"; name the column of its sentences, as columns: [NAME]')
    form = FORMATS[str(own.source.file_format)]
    for record in form.function(form.read)(_alone(file, reading, column, *more)):
        yield ("", *record.cells[1 : 1 + len(more)]) if isinstance(record, Skipped) else record


def by_id(file: Location, column: Column | None, reading: Reading) -> dict[str, str]:
    found: dict[str, str] = {}
    for text, key in sentences(file, column, reading, "id"):
        if key in found:
            raise DataError(f'{file}: two rows have the id "{key}"; number them, or rename the column to pair by row')
        found[key] = text
    return found


def _has_column(name: str, reading: Reading) -> bool:
    form = FORMATS[str(reading.source.file_format)]
    rows = form.function(form.preview)(reading)
    return any(matches(name, row) for row in rows[: 1 if form.names_columns else MOST_TITLE_ROWS])


def _alone(file: Location, reading: Reading, *columns: Column) -> Reading:
    keys = {"file": str(file), "source": None, "target": (), "format": file.named_format or "tsv", "columns": columns}
    return replace(reading, source=reading.source.model_copy(update=keys))
