"""What a reader is given, and what it yields."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from preprocess.ingest.formats import FORMATS, FileFormat
from preprocess.ingest.sources import Location, Source, Split


@dataclass(frozen=True)
class Reading:
    """A source, and the place in the grid that it is read for."""

    source: Source
    language: str
    target: str
    split: Split
    peers: tuple[str, ...] = ()
    """The languages that hold out the same built-in names."""
    written: tuple[str, str] | None = None
    """The language and the target as the grid spells them, which may say more: `fr_FR` is not just any French."""

    @property
    def codes(self) -> tuple[str, str]:
        return self.written or (self.language, self.target)

    @property
    def locations(self) -> list[Location]:
        return self.source.locations(self.language, self.target)

    @property
    def form(self) -> FileFormat:
        """The format of a source that is one `file`."""
        return FORMATS[str(self.source.file_format)]

    def with_keys(self, **keys: Any) -> Self:
        """The same with these keys of the source changed. They are not validated."""
        return replace(self, source=self.source.model_copy(update=keys))

    def records(self) -> "Records":
        return self.form.function(self.form.read)(self)

    def preview(self) -> Any:
        """A table's first rows, or the language codes that any other file declares."""
        return self.form.function(self.form.preview)(self)

    @property
    def skips_invalid(self) -> bool:
        return self.source.skip_invalid and self.split == "train"

    @property
    def containers(self) -> list[Location]:
        """The distinct files and archives."""
        return list(dict.fromkeys(Location(location.container) for location in self.locations))


class Skipped(NamedTuple):
    """A record that gives no pair."""

    reason: str
    cells: list[str]


Records = Iterator[tuple[str, ...] | Skipped]
"""What a reader yields: a source sentence with its references, or a record that was skipped."""
