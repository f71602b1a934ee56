"""Parquet shards of sentence pairs, and the digest of their rows."""

import hashlib
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import fs

from preprocess.errors import ChangedShardError

SHARD_ROWS = 50_000
SHARDS = "shards"
HASH_BYTES = 16
WEIGHT, TAG = "weight", "tag"
"""The string columns that a training shard may have after its sentences. Shards of one corpus may differ in them."""
_PAIRED = "paired-with-"


class Treatment(NamedTuple):
    """How training treats a pair."""

    weight: float = 1.0
    """How often a pass sees it."""
    tag: str = ""
    """The identity of the mark before its source, if it has one."""

    def applied(self, pairs: pa.Table) -> pa.Table:
        """Give every pair of a table without such columns this treatment."""
        for name, value, plain in zip((WEIGHT, TAG), self, PLAIN, strict=True):
            if value != plain:
                pairs = pairs.append_column(name, pa.repeat(str(value), len(pairs)))
        return pairs


PLAIN = Treatment()


def paired_tag(language: str, tag: str) -> str:
    """The tag of pairs whose `target` column is in this language, and not in the grid's target."""
    return f"{_PAIRED}{language}{tag and '-'}{tag}"


def paired_language(tag: str | None) -> str:
    """The language of a `paired_tag`, and nothing for any other."""
    return tag.removeprefix(_PAIRED).partition("-")[0] if tag and tag.startswith(_PAIRED) else ""


def has_other_target(pairs: pa.Table) -> pa.ChunkedArray:
    """Find the pairs that have a `paired_tag`."""
    tags = pairs[TAG] if TAG in pairs.column_names else pa.chunked_array([pa.repeat("", len(pairs))])
    return pc.starts_with(tags, _PAIRED).fill_null(False)


@dataclass(frozen=True)
class Shard:
    filesystem: fs.FileSystem = field(compare=False)
    path: str
    sha256: str | None = None
    """The checksum of its bytes. Whoever reads them checks it, so that they need not pass through the driver."""

    def read(self, columns: list[str] | None = None) -> pa.Table:
        with self._open() as stream:
            content = stream.read_buffer()
        if self.sha256 and hashlib.sha256(content).hexdigest() != self.sha256:
            raise ChangedShardError(self.path, "does not match its checksum")
        return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)

    def checksum(self) -> str:
        with self._open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def _open(self) -> pa.NativeFile:
        try:
            return self.filesystem.open_input_stream(self.path, compression=None)
        except FileNotFoundError:
            if self.sha256:
                raise ChangedShardError(self.path, "is missing") from None
            raise

    def write(self, table: pa.Table) -> None:
        self.filesystem.create_dir(posixpath.dirname(self.path))
        pq.write_table(table, self.path, filesystem=self.filesystem, compression="zstd")

    def remove(self) -> None:
        self.filesystem.delete_file(self.path)


@dataclass(frozen=True)
class Destination:
    """A folder that a step writes to."""

    filesystem: fs.FileSystem = field(compare=False)
    path: str

    def shard(self, number: int, folder: str = SHARDS) -> Shard:
        return Shard(self.filesystem, f"{self.path}/{folder}/{number:06d}.parquet")

    def open(self, name: str) -> pa.NativeFile:
        return self.filesystem.open_output_stream(f"{self.path}/{name}", compression=None)

    def write_dropped(self, number: int, rows: Sequence[Sequence[str]]) -> None:
        """Keep dropped pairs for people to inspect. Each row, a reason and the record's cells, is a line with tabs."""
        if rows:
            self.filesystem.create_dir(f"{self.path}/dropped")
            lines = ("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows)
            with self.open(f"dropped/{number:06d}.txt") as file:
                file.write("".join(lines).encode(errors="replace"))


@dataclass(frozen=True)
class Rows:
    """The digest and the counts of the rows that a step wrote."""

    digest: str
    read: int
    kept: int
    dropped: Mapping[str, int] = field(default_factory=dict)
    dropped_by_shard: Sequence[Mapping[str, int]] = field(default=(), compare=False)
    notes: Sequence[str] = field(default=(), compare=False)
    detokenised_by_shard: Sequence[Mapping[str, int]] = field(default=(), compare=False)


def text_table(**columns: Sequence[str]) -> pa.Table:
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})


def read_all(shards: Iterable[Shard]) -> pa.Table:
    """The sentences of all shards, without weights and tags."""
    return pa.concat_tables(sentences_of(shard.read()) for shard in shards)


def sentences_of(pairs: pa.Table) -> pa.Table:
    return pairs.select([name for name in pairs.column_names if name not in (WEIGHT, TAG)])


def treatments(pairs: pa.Table) -> list[tuple[Treatment, int]]:
    """The stretches of pairs that are treated alike, in order, each with its length."""
    columns = (pairs[name].to_pylist() if name in pairs.column_names else [""] * len(pairs) for name in (WEIGHT, TAG))
    stretches = groupby(zip(*columns, strict=True))
    return [(Treatment(float(weight or 1), tag or ""), len([*rows])) for (weight, tag), rows in stretches]


def row_hashes(table: pa.Table) -> bytes:
    """A 128-bit hash of each row, end to end. No field holds a newline, so it can part them.

    A weight of 1 and an empty tag hash like none at all.
    """
    columns = [column.cast(pa.binary()).to_pylist() for column in sentences_of(table).columns]
    rows: Iterable[bytes] = map(b"\n".join, zip(*columns, strict=True))
    if len(columns) < table.num_columns:
        stretches = (
            [b"" if treatment == PLAIN else f"\n{treatment.weight}\n{treatment.tag}".encode()] * count
            for treatment, count in treatments(table)
        )
        rows = (row + ending for row, ending in zip(rows, chain.from_iterable(stretches), strict=True))
    return b"".join([hashlib.blake2b(row, digest_size=HASH_BYTES).digest() for row in rows])


def rows_digest(hashes: Iterable[bytes]) -> str:
    """Identify rows and their order, however they are sharded or compressed."""
    digest = hashlib.sha256()
    for part in hashes:
        digest.update(part)
    return digest.hexdigest()[:32]
