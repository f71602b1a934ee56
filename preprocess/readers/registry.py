"""The reader of each source format, and what decides the rows that it gives."""

from collections.abc import Iterator
from typing import Any, cast

from preprocess.readers import names
from preprocess.readers.aligned import read_aligned
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.files import INVALID
from preprocess.text.languages import broad_language

_FROZEN: dict[str, object] = {
    "columns": [],
    "separator": None,
    "header": None,
    "skip_ragged": False,
    "skip_invalid": False,
    "min_score": None,
    "encoding": "utf-8",
    "sheet": None,
    "where": None,
}
"""The keys that decide a source's rows, each with the value that fingerprints leave out. Never change one."""


def read(reading: Reading) -> Records:
    if reading.source.builtin:
        return names.read_names(*reading.languages, reading.split, reading.peers)
    records = reading.reader.read(reading) if reading.source.file else read_aligned(reading)
    if side := reading.source.only_side:
        return ((line, "") if side == "source" else ("", line) for (line,) in cast(Iterator[tuple[str]], records))
    return map(_skipped_if_invalid, records) if reading.skips_invalid else records


def _skipped_if_invalid(record: tuple[str, ...] | Skipped) -> tuple[str, ...] | Skipped:
    if isinstance(record, Skipped) or not any(map(INVALID.search, record)):
        return record
    return Skipped("invalid_bytes", list(record))


def reading_options(reading: Reading) -> dict[str, Any]:
    """What decides the rows that a reader gives, besides the raw files' content and the languages' varieties."""
    source, languages = reading.source, reading.languages
    if source.builtin:
        peers = [] if reading.split == "train" else list(reading.peers)
        return {"names": [names.names_edition(), *languages, reading.split, peers]}
    written = source.model_dump(mode="json", include=set(_FROZEN))
    options = {key: value for key, value in written.items() if value != _FROZEN[key]}
    if source.file:
        options |= {"format": source.file_format, "languages": [*map(broad_language, languages)]}
    elif set(source.side_formats) != {"text"}:
        options["formats"] = source.side_formats
    if source.skip_ragged or source.skip_invalid or source.file_format in ("xlsx", "xml") or "formats" in options:
        options["split"] = reading.split
    if source.only_side:
        options["only"] = source.only_side
    if any(members := [location.member for location in reading.source.locations]):
        options["members"] = members
    return options
