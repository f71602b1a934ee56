"""Raw sources into Parquet shards, unchanged but paired."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from preprocess.errors import DataError
from preprocess.readers.aligned import read_aligned
from preprocess.readers.names import names_edition, read_names
from preprocess.shards import SHARD_ROWS, Destination, Rows, row_hashes, rows_digest, text_table
from preprocess.sources import Source, Split


@dataclass(frozen=True)
class Reading:
    """A source, and the place in the grid that it is read for."""

    source: Source
    language: str
    target: str
    split: Split
    peers: tuple[str, ...] = ()
    """The languages that hold out the same built-in names."""

    def options(self) -> dict[str, Any]:
        """Everything but the raw files' content that decides the rows."""
        if not self.source.builtin:
            return {}
        peers = [] if self.split == "train" else list(self.peers)
        return {"names": [names_edition(), self.language, self.target, self.split, peers]}

    def rows(self) -> Iterator[tuple[str, ...]]:
        if self.source.builtin:
            return read_names(self.language, self.target, self.split, self.peers)
        return read_aligned(self.source.files())


def stage(reading: Reading, destination: Destination) -> Rows:
    """The columns are `source`, `target`, and `target_2` onwards for further references."""
    rows = reading.rows()
    hashes, count = [], 0
    while chunk := list(islice(rows, SHARD_ROWS)):
        source, target, *others = zip(*chunk, strict=True)
        table = text_table(source=source, target=target, **{f"target_{n}": side for n, side in enumerate(others, 2)})
        destination.shard(len(hashes)).write(table)
        hashes.append(row_hashes(table))
        count += len(chunk)
    if not count:
        raise DataError(f"{reading.source}: holds no pairs; give {reading.language} a {reading.split} source that does")
    return Rows(rows_digest(hashes), read=count, kept=count)
