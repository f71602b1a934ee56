"""What a reader is given, and what it yields."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, NamedTuple, Self

from preprocess.ingest.formats import FORMATS, FileFormat
from preprocess.ingest.sources import Location, Source, Split
from preprocess.text.languages import canonical_language


@dataclass(frozen=True)
class Reading:
    """A source, and the place in the grid that it is read for."""

    source: Source
    codes: tuple[str, str]
    """The language and the target as the grid spells them, which may say more: `fr_FR` is not just any French."""
    split: Split
    peers: tuple[str, ...] = ()
    """The languages that hold out the same built-in names."""

    @property
    def languages(self) -> tuple[str, str]:
        """The canonical spellings of `codes`."""
        return canonical_language(self.codes[0]), canonical_language(self.codes[1])

    @property
    def file(self) -> Location:
        """The source's only file, or that of its source side."""
        return self.source.locations[0]

    @property
    def form(self) -> FileFormat:
        """The format of a source that is one `file`."""
        return FORMATS[str(self.source.file_format)]

    @property
    def reader(self) -> Any:
        """The module that reads that format."""
        return import_module(f"preprocess.readers.{self.form.module}")

    def with_keys(self, **keys: Any) -> Self:
        """Copy it with these keys of the source changed. They are not validated."""
        return replace(self, source=self.source.model_copy(update=keys))

    @property
    def skips_invalid(self) -> bool:
        return self.source.skip_invalid and self.split == "train"


class Skipped(NamedTuple):
    """A record that gives no pair."""

    reason: str
    cells: list[str]


Records = Iterator[tuple[str, ...] | Skipped]
"""What a reader yields: a source sentence with its references, or a record that was skipped."""
