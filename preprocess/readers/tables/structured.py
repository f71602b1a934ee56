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

_Fields = Iterator[tuple[int, dict[str, Any]]]
"""Each record's number, and its values by dotted name."""
_DOCUMENT = re.compile(r"\ufeff?\s*(\[\s*[\[{]|\{\s*\n)")


def read_structured(reading: Reading) -> Records:
    order: list[str] = []
    for number, fields in _fields(reading):
        order = order or list(fields)  # numbers count in the first record, as later ones may order their keys otherwise
        yield from row_records(_cells(fields, order, reading, number), reading, number)


def first_records(reading: Reading, count: int = 200) -> list[list[str]]:
    """As rows under a header."""
    records = [fields for _, fields in islice(_fields(reading), count)]
    names = list(dict.fromkeys(name for record in records for name in record))
    return [names, *([_text(record.get(name)) for name in names] for record in records)]


def _fields(reading: Reading) -> _Fields:
    """A list of records within a record, such as a document's sentences, is opened if a column lies in it."""
    wanted = [str(column) for column in reading.source.columns]
    for number, fields in _json(reading) if reading.source.file_format == "jsonl" else _parquet(reading):
        lists = (
            name for name, value in fields.items() if isinstance(value, list) and value and isinstance(value[0], dict)
        )
        inner = next(
            (name for name in lists if not wanted or any(each.startswith(f"{name}.") for each in wanted)), None
        )
        for record in fields.pop(inner) if inner else [{}]:
            yield number, fields | dict(_flat(record, inner or ""))


def _json(reading: Reading) -> _Fields:
    """A record on each line, or one list of them."""
    (file,) = reading.locations
    if _DOCUMENT.match(_start(reading)):
        with open_bytes(file) as stream:
            document = _parsed(stream.read(), file, 1)
        yield from enumerate(map(_record, document if isinstance(document, list) else [document]), 1)
        return
    for number, line in enumerate(source_lines(file, reading), 1):
        if line.strip():
            yield number, _record(_parsed(line, file, number))


def _start(reading: Reading) -> str:
    with open_bytes(reading.locations[0]) as stream:
        return stream.read(1000).decode(reading.source.encoding, "replace")


def _parsed(text: str | bytes, file: Location, line: int) -> Any:
    """Numbers stay as they are written."""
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
    (file,) = reading.locations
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
    source, cells = reading.source, []
    file = source.file
    for column in wanted_columns(source):
        if column not in fields:
            name = order[position(column, order, f"{file}:{number}")] if isinstance(column, int) else column
            column = list(fields)[position(name, list(fields), f"{file}:{number}")]
        if not isinstance(value := fields[str(column)], str | int | float | None):
            raise DataError(f'{file}:{number}: "{column}" holds a {type(value).__name__}; choose a column of text')
        cells.append(checked_length(_text(value), f"{file}:{number}"))
    return cells


def _text(value: object) -> str:
    """pandas writes a missing sentence as NaN."""
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
