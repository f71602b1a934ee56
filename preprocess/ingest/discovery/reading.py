"""Reading a set as a launch will, to count it, to mend its source where that is possible, and to find copies."""

import html
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import regex

from preprocess.errors import DataError, SwappedError
from preprocess.ingest.discovery.findings import Candidate, Found, Survey, SurveyOptions
from preprocess.ingest.formats import FORMATS
from preprocess.ingest.inspection import inspect
from preprocess.ingest.sources import Source
from preprocess.ingest.staging import vetted
from preprocess.readers.base import Reading
from preprocess.readers.registry import read

MOST_COUNTED = 1_000_000
_KEY_BY_FAULT = {"ragged": "skip_ragged", "invalid_bytes": "skip_invalid"}
"""A training pair is dropped for one of these faults only if its source has the key."""
_NO_LETTERS = regex.compile(r"[\s\p{P}\p{S}]+")
_FEW_FAULTS, _SMALL_SHARE, _COPIED_SHARE = 3, 0.01, 0.99


def read_sets(sets: Sequence[Candidate], survey: Survey) -> Iterator[Found]:
    titles = Counter(each.name.title() for each in sets if each.split == "test")
    for each in sets:
        title = each.name.title(whole=titles[each.name.title()] > 1 or not each.name.title()) or str(each.split)
        written = each.source | ({"checked": True} if "checked" in survey.flags(*each.files) else {})
        for source in _one_target_each(written) if each.split == "train" else [written]:
            with survey.trying(*each.files, is_set=True):
                yield _read_either_way(replace(each, source=source, title=title), survey.options)


def without_copies(sets: list[Found], survey: Survey) -> list[Found]:
    def rank(each: Found) -> tuple[int, ...]:
        """Of equal sets, prefer the one that a flag names, that is not tokenised, and that is named as a split."""
        return -each.pairs, not survey.flagged_splits(*each.files), each.spaces, not each.name.splits(), len(each.label)

    kept: list[Found] = []
    for each in sorted(sets, key=rank):
        if original := next((other for other in kept if _is_copy(each, other)), None):
            survey.leave_out(each.files, f"it repeats {original.label}")
        else:
            kept.append(each)
    return [each for each in sets if each in kept]


def _is_copy(copy: Found, original: Found) -> bool:
    """A training set is a copy if a larger one has nearly all its pairs. Any other set must have just the same."""
    is_named_apart = copy.split == "test" and copy.name.title() != original.name.title()
    is_tokenised = copy.spaces > original.spaces
    if copy.split != original.split or copy.pairs >= MOST_COUNTED or (is_named_apart and not is_tokenised):
        return False
    shared = np.isin(copy.hashes, original.hashes).mean()
    return bool(shared > _COPIED_SHARE if copy.split == "train" else shared == 1 and copy.pairs == original.pairs)


def _one_target_each(source: dict[str, Any]) -> list[dict[str, Any]]:
    """Training takes each further translation as a source of its own."""
    if isinstance(source.get("target"), list):
        return [source | {"target": each} for each in source["target"]]
    own, *targets = source.get("columns", [None]) if "file" in source else [None]
    return [source | {"columns": [own, each]} for each in targets] or [source]


def _read_either_way(candidate: Candidate, options: SurveyOptions) -> Found:
    form = Source.model_construct(**candidate.source).file_format
    is_text = not form or FORMATS[form].is_read_by_line
    if is_text and options.encoding != "utf-8":
        candidate = candidate.with_keys(encoding=options.encoding)
    reader = _read_leniently if is_text and candidate.split == "train" else _read
    try:
        return reader(candidate, options)
    except SwappedError:
        if not (swapped := _swapped_keys(candidate.source)):
            raise
        found = reader(candidate.with_keys(**swapped), options)
        return replace(found, notes=["its sides were named the wrong way round, and are exchanged", *found.notes])


def _swapped_keys(source: dict[str, Any]) -> dict[str, Any]:
    columns = {"columns": source["columns"][::-1]} if "columns" in source else {}
    if isinstance(source.get("target"), str):
        return {"source": source["target"], "target": source["source"]} | columns
    return columns if "file" in source and len(source.get("columns", ())) == 2 else {}


def _read_leniently(candidate: Candidate, options: SurveyOptions) -> Found:
    """A few faulty rows do not cost a whole training corpus: its source gets the key that drops them."""
    try:
        return _read(candidate, options)
    except DataError as error:
        source = candidate.source
        is_delimited = Source.model_construct(**source).file_format in ("tsv", "csv")
        if is_delimited and "header" not in source and all(isinstance(each, int) for each in source["columns"]):
            candidate = candidate.with_keys(header=False)  # none was found, so the rows above the pairs are a title
        lenient = {"skip_invalid": True} | ({"skip_ragged": True} if is_delimited else {})
        with suppress(DataError):
            found = _read(candidate.with_keys(**lenient), options)
            needed = {key: True for fault, key in _KEY_BY_FAULT.items() if found.skipped[fault]}
            faults = sum(found.skipped[fault] for fault in _KEY_BY_FAULT)
            if faults <= min(found.pairs / 10, max(_FEW_FAULTS, _SMALL_SHARE * found.pairs)):
                return replace(found, source=candidate.source | needed)
        raise error


def _read(candidate: Candidate, options: SurveyOptions) -> Found:
    source, codes = Source.model_validate(candidate.source), (candidate.code, options.naming.written_target)
    reading = Reading(source, codes, candidate.split or "train")
    hashes, skipped, sample, notes = list[int](), Counter[str](), list[str](), list[str]()
    spaces = 0
    for chunk in vetted(reading, read(reading)):
        rows = zip(*(side.to_pylist() for side in chunk.pairs.columns), strict=True)
        whole = [row for row in rows if row[0].strip() and any(map(str.strip, row[1:]))]
        if source.only_side:
            whole = [(line,) for line in chunk.pairs[source.only_side].to_pylist()]
        if whole and not sample:
            sample, notes = list(whole[len(whole) // 2]), [*inspect(chunk.pairs, reading)]
        texts = (unicodedata.normalize("NFC", html.unescape("\0".join(row))).casefold() for row in whole)
        hashes += (hash(_NO_LETTERS.sub("", text)) for text in texts)
        spaces += sum(row[0].count(" ") for row in whole)
        skipped.update(each.reason for each in chunk.skipped)
        notes += chunk.notes[:1]
        if len(hashes) >= MOST_COUNTED:
            break
    if dropped := ", ".join(f"{count:,} {reason}" for reason, count in skipped.items()):
        notes.insert(0, f"dropped: {dropped}")
    return Found(**vars(candidate), hashes=np.array(hashes), spaces=spaces, sample=sample, skipped=skipped, notes=notes)
