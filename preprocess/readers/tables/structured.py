"""JSON, JSON Lines and Parquet. A dotted name such as `translation.hi` reaches into a nested record."""

import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from preprocess.errors import BrokenFileError, DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records
from preprocess.readers.files import checked_length, open_bytes, source_lines
from preprocess.readers.tables.columns import position, row_records, wanted_columns
from preprocess.text.tables import LOOK_AHEAD

_Fields = Iterator[tuple[int, dict[str, Any]]]
"""Each record's number, and its values by dotted name."""
_DOCUMENT = re.compile(r"\ufeff?\s*(\[\s*[\[{]|\{\s*\n)")


def read(reading: Reading) -> Records:
    order: list[str] = []
    for number, fields in _fields(reading):
        order = order or list(fields)  # numbers count in the first record, as later ones may order their keys otherwise
        yield from row_records(_cells(fields, order, reading, number), reading, number)


def preview(reading: Reading) -> list[list[str]]:
    """The first records, as rows under a header."""
    records = [fields for _, fields in islice(_fields(reading), LOOK_AHEAD)]
    names = list(dict.fromkeys(name for record in records for name in record))
    return [names, *([_text(record.get(name)) for name in names] for record in records)]


def _fields(reading: Reading) -> _Fields:
    """A list of records within a record, such as a document's sentences, is opened if a column lies in it."""
    wanted = [str(column) for column in reading.source.columns]
    for number, fields in _json(reading) if reading.source.file_format == "jsonl" else _parquet(reading):
        lists = (name for name, own in fields.items() if isinstance(own, list) and own and isinstance(own[0], dict))
        wanted_lists = (name for name in lists if not wanted or any(each.startswith(f"{name}.") for each in wanted))
        inner = next(wanted_lists, None)
        for record in fields.pop(inner) if inner else [{}]:
            yield number, fields | dict(_flat(record, inner or ""))


def _json(reading: Reading) -> _Fields:
    """Read a record from each line, or one list of them."""
    file = reading.file
    with open_bytes(file) as stream:
        start = stream.read(1000)
        is_document = _DOCUMENT.match(start.decode(reading.source.encoding, "replace"))
        document = _parsed(start + stream.read(), file, 1) if is_document else None
    if is_document:
        yield from enumerate(map(_record, document if isinstance(document, list) else [document]), 1)
        return
    for number, line in enumerate(source_lines(file, reading), 1):
        if line.strip():
            yield number, _record(_parsed(line, file, number))


def _parsed(text: str | bytes, file: Location, line: int) -> Any:
    """Parse JSON, keeping numbers as they are written."""
    try:
        return json.loads(text, parse_int=str, parse_float=str, strict=False)
    except (ValueError, RecursionError) as error:
        reason, line = getattr(error, "msg", None) or error, line + getattr(error, "lineno", 1) - 1
        raise DataError(
            f"{file}:{line}: this is not JSON ({reason}); put one whole record on each line, or all in one list"
        ) from None


def _record(value: Any) -> dict[str, Any]:
    return dict(_flat(dict(enumerate(value, 1)) if isinstance(value, list) else value))


def _parquet(reading: Reading) -> _Fields:
    file = reading.file
    with open_bytes(file) as stream:
        try:
            records = (record for batch in pq.ParquetFile(stream).iter_batches(1024) for record in batch.to_pylist())
            yield from enumerate((dict(_flat(record)) for record in records), 1)
        except pa.ArrowException as error:
            raise BrokenFileError(f"{file}: cannot be read as Parquet ({error}); check that it is whole") from None


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(item, f"{name}.{key}" if name else str(key))
    else:
        yield name, value


def _cells(fields: dict[str, Any], order: list[str], reading: Reading, number: int) -> list[str]:
    place, cells = f"{reading.source.file}:{number}", []
    for column in wanted_columns(reading.source):
        if column not in fields:
            name = order[position(column, order, place)] if isinstance(column, int) else column
            column = list(fields)[position(name, list(fields), place)]
        if not isinstance(value := fields[str(column)], str | int | float | None):
            raise DataError(f'{place}: "{column}" holds a {type(value).__name__}; choose a column of text')
        cells.append(checked_length(_text(value), place))
    return cells


def _text(value: object) -> str:
    """pandas writes a missing sentence as NaN."""
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
