"""Reading a set as a launch will, to count it and to warn of what is wrong with it."""

from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from preprocess.corpus.shards import SHARD_ROWS, text_table
from preprocess.errors import DataError
from preprocess.ingest.discovery.findings import Wishes
from preprocess.ingest.formats import FORMATS
from preprocess.ingest.inspection import inspect
from preprocess.ingest.sources import Source, Split
from preprocess.readers.base import Reading, Skipped
from preprocess.readers.registry import read

MOST_COUNTED = 1_000_000
_FAULTS = {"ragged": "skip_ragged", "invalid_bytes": "skip_invalid"}
"""The reasons for which a training pair is dropped only if its source has this key."""
_FEW_FAULTS, _SMALL_SHARE = 3, 0.01


class Contents(NamedTuple):
    source: dict[str, Any]
    """With the keys that it needed."""
    pairs: int
    first: list[tuple[str, ...]]
    skipped: Counter[str]
    warnings: list[str]


def contents(source: dict[str, Any], language: str, split: Split, wishes: Wishes) -> Contents:
    """A few faulty rows do not cost a whole training corpus: its source gets the key that drops them."""
    form = Source.model_construct(**source).file_format
    is_text = not form or FORMATS[form].is_read_by_line
    source = source | ({"encoding": wishes.encoding} if is_text and wishes.encoding != "utf-8" else {})
    try:
        return _read(source, language, split, wishes.target)
    except DataError as error:
        if split != "train" or not is_text:
            raise
        is_delimited = form in ("tsv", "csv")
        if is_delimited and "header" not in source and all(isinstance(each, int) for each in source["columns"]):
            source = source | {"header": False}  # none was found, so the rows above the pairs are a title
        lenient = {"skip_invalid": True} | ({"skip_ragged": True} if is_delimited else {})
        with suppress(DataError):
            found = _read(source | lenient, language, split, wishes.target)
            keys = {key: True for reason, key in _FAULTS.items() if found.skipped[reason]}
            faults = sum(found.skipped[reason] for reason in _FAULTS)
            if 0 < faults <= min(found.pairs / 10, max(_FEW_FAULTS, _SMALL_SHARE * found.pairs)):
                note = f"{faults:,} faulty rows are dropped, by {' and '.join(keys)} in the grid"
                return found._replace(source=source | keys, warnings=[note, *found.warnings])
        raise error


def _read(source: dict[str, Any], language: str, split: Split, target: str) -> Contents:
    reading = Reading(Source.model_validate(source), language, target, split)
    first, skipped, pairs = list[tuple[str, ...]](), Counter[str](), 0
    for record in read(reading):
        if isinstance(record, Skipped):
            skipped[record.reason] += 1
        elif (pairs := pairs + 1) <= SHARD_ROWS:
            first.append(tuple(text.encode(errors="replace").decode() for text in record))
        elif pairs >= MOST_COUNTED:
            break
    if not first:
        raise DataError("it holds no pairs" + "".join(f" ({count} {reason})" for reason, count in skipped.items()))
    table = text_table(source=[pair[0] for pair in first], target=[pair[1] for pair in first])
    return Contents(source, pairs, first, skipped, inspect(table, reading))
