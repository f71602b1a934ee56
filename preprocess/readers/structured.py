"""JSON Lines and Parquet. A dotted name such as `translation.hi` reaches into a nested record."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from preprocess.errors import BrokenFileError, DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records
from preprocess.readers.columns import as_pair, position, wanted_columns
from preprocess.readers.files import open_bytes, source_lines

_Fields = Iterator[tuple[int, dict[str, Any]]]
"""Each record's number, and its values by dotted name."""


def read_structured(reading: Reading) -> Records:
    order: list[str] = []
    for number, fields in _fields(reading):
        order = order or list(fields)  # numbers count in the first record, as later ones may order their keys otherwise
        yield _pair(fields, order, reading, number)


def first_records(reading: Reading, count: int = 200) -> list[list[str]]:
    """As rows under a header."""
    records = [fields for _, fields in islice(_fields(reading), count)]
    names = list(records[0]) if records else []
    return [names, *([str(record.get(name) or "") for name in names] for record in records)]


def _fields(reading: Reading) -> _Fields:
    return _json_lines(reading) if reading.source.file_format == "jsonl" else _parquet(reading)


def _json_lines(reading: Reading) -> _Fields:
    (file,), has_record = reading.locations, False
    for number, line in enumerate(source_lines(file, reading), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, strict=False)  # numbers stay as they are written
            if isinstance(record, list) and all(isinstance(each, dict | list) for each in record):
                raise _one_document(file)
            fields = dict(_flat(dict(enumerate(record, 1)) if isinstance(record, list) else record))
        except (ValueError, RecursionError) as error:
            if not has_record and line.strip() in ("[", "{", "[{"):
                raise _one_document(file) from None
            reason = getattr(error, "msg", "nested too deeply")
            raise DataError(
                f"{file}:{number}: this is not JSON ({reason}); put one whole record on each line"
            ) from None
        has_record = True
        yield number, fields


def _one_document(file: Location) -> DataError:
    return DataError(
        f"{file}: this is one JSON document, not JSON Lines; put each record on a line of its own, as "
        "`jq -c '.[]'` does for a list"
    )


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


def _pair(fields: dict[str, Any], order: list[str], reading: Reading, number: int) -> Any:
    source, cells = reading.source, []
    file = source.file
    for column in wanted_columns(source):
        if column not in fields:
            name = order[position(column, order, f"{file}:{number}")] if isinstance(column, int) else column
            column = list(fields)[position(name, list(fields), f"{file}:{number}")]
        if not isinstance(value := fields[str(column)], str | int | float | None):
            raise DataError(f'{file}:{number}: "{column}" holds a {type(value).__name__}; choose a column of text')
        cells.append("" if value is None else str(value))
    return as_pair(cells, source, file, number)
