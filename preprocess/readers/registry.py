"""The reader of each source format, and what decides the rows that it gives."""

from collections.abc import Callable
from typing import Any

from preprocess.readers import names
from preprocess.readers.aligned import read_aligned
from preprocess.readers.base import Reading, Records
from preprocess.readers.delimited import read_delimited
from preprocess.readers.gettext import read_gettext
from preprocess.readers.structured import read_structured
from preprocess.readers.tmx import read_tmx

READERS: dict[str | None, Callable[[Reading], Records]] = {
    None: read_aligned,
    "names": lambda reading: names.read_names(reading.language, reading.target, reading.split, reading.peers),
    "tsv": read_delimited,
    "csv": read_delimited,
    "jsonl": read_structured,
    "parquet": read_structured,
    "tmx": read_tmx,
    "po": read_gettext,
    "mo": read_gettext,
}
_DECIDING = {"columns", "separator", "header", "skip_ragged", "min_score", "encoding"}


def read(reading: Reading) -> Records:
    return READERS[reading.source.builtin or reading.source.file_format](reading)


def reading_options(reading: Reading) -> dict[str, Any]:
    """Everything but the raw files' content that decides the rows."""
    source, languages = reading.source, [reading.language, reading.target]
    if source.builtin:
        peers = [] if reading.split == "train" else list(reading.peers)
        return {"names": [names.names_edition(), *languages, reading.split, peers]}
    options = source.model_dump(mode="json", include=_DECIDING, exclude_defaults=True)
    if source.file:
        options |= {"format": source.file_format, "languages": languages}
    if source.skip_ragged:
        options["split"] = reading.split
    if any(members := [location.member for location in reading.locations]):
        options["members"] = members
    return options
