"""Reading a set as a launch will, to count it and to mend in its source what can be mended."""

import html
import unicodedata
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from preprocess.errors import DataError, SwappedError
from preprocess.ingest.discovery.findings import Wishes
from preprocess.ingest.formats import FORMATS
from preprocess.ingest.inspection import inspect
from preprocess.ingest.sources import Source, Split
from preprocess.ingest.staging import vetted
from preprocess.readers.base import Reading
from preprocess.readers.registry import read
from preprocess.text.languages import canonical_language

MOST_COUNTED = 1_000_000
_FAULTS = {"ragged": "skip_ragged", "invalid_bytes": "skip_invalid"}
"""The reasons for which a training pair is dropped only if its source has this key."""
_NO_LETTERS = regex.compile(r"[\s\p{P}\p{S}]+")
_FEW_FAULTS, _SMALL_SHARE = 3, 0.01


class Contents(NamedTuple):
    source: dict[str, Any]
    """With the keys that it needed."""
    hashes: NDArray[np.int64]
    """Of each pair that has both sides, whatever its case, spacing, punctuation, escapes and Unicode form."""
    spaces: int
    sample: list[str]
    skipped: Counter[str]
    notes: list[str]


def contents(source: dict[str, Any], code: str, split: Split, wishes: Wishes) -> Contents:
    form = Source.model_construct(**source).file_format
    is_text = not form or FORMATS[form].is_read_by_line
    source = source | ({"encoding": wishes.encoding} if is_text and wishes.encoding != "utf-8" else {})
    reader = _leniently if is_text and split == "train" else _read
    try:
        return reader(source, code, split, wishes)
    except SwappedError:
        if not (swapped := _swapped(source)):
            raise
        found = reader(swapped, code, split, wishes)
        return found._replace(notes=["its sides were named the wrong way round, and are exchanged", *found.notes])


def _swapped(source: dict[str, Any]) -> dict[str, Any] | None:
    columns = {"columns": source["columns"][::-1]} if "columns" in source else {}
    if isinstance(source.get("target"), str):
        return source | {"source": source["target"], "target": source["source"]} | columns
    return source | columns if "file" in source and len(source.get("columns", ())) == 2 else None


def _leniently(source: dict[str, Any], code: str, split: Split, wishes: Wishes) -> Contents:
    """A few faulty rows do not cost a whole training corpus: its source gets the key that drops them."""
    try:
        return _read(source, code, split, wishes)
    except DataError as error:
        is_delimited = Source.model_construct(**source).file_format in ("tsv", "csv")
        if is_delimited and "header" not in source and all(isinstance(each, int) for each in source["columns"]):
            source = source | {"header": False}  # none was found, so the rows above the pairs are a title
        lenient = {"skip_invalid": True} | ({"skip_ragged": True} if is_delimited else {})
        with suppress(DataError):
            found = _read(source | lenient, code, split, wishes)
            keys = {key: True for reason, key in _FAULTS.items() if found.skipped[reason]}
            faults, pairs = sum(found.skipped[reason] for reason in _FAULTS), len(found.hashes)
            if faults <= min(pairs / 10, max(_FEW_FAULTS, _SMALL_SHARE * pairs)):
                return found._replace(source=source | keys)
        raise error


def _read(source: dict[str, Any], code: str, split: Split, wishes: Wishes) -> Contents:
    codes = code, wishes.naming.written_target
    reading = Reading(Source.model_validate(source), canonical_language(code), wishes.target, split, written=codes)
    hashes, skipped, sample, notes = list[int](), Counter[str](), list[str](), list[str]()
    spaces = 0
    for chunk in vetted(reading, read(reading)):
        rows = zip(*(side.to_pylist() for side in chunk.pairs.columns), strict=True)
        whole = [row for row in rows if row[0].strip() and any(map(str.strip, row[1:]))]
        if whole and not sample:
            sample, notes = list(whole[len(whole) // 2]), [*inspect(chunk.pairs, reading)]
        texts = (unicodedata.normalize("NFC", html.unescape("\0".join(row))).casefold() for row in whole)
        hashes += (hash(_NO_LETTERS.sub("", text)) for text in texts)
        spaces += sum(row[0].count(" ") for row in whole)
        skipped.update(each.reason for each in chunk.skipped)
        notes += chunk.notes[:1]
        if len(hashes) >= MOST_COUNTED:
            break
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
    return Contents(
        source, np.array(hashes), spaces, sample, skipped, [f"dropped: {dropped}", *notes] if dropped else notes
    )
