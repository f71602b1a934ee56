"""A corpus as memory-mapped token ids.

`ids.bin` holds each pair's source and then its target, with no end marks, in 16 bits where they fit and else
in 32. `offsets.bin` holds, as 64-bit integers, where each of those sentences starts, and where the last ends.
If some pairs have a weight or a tag, `STRETCHES` has a row for each stretch of pairs that are treated alike.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from preprocess.corpus.shards import PLAIN, SHARDS, Destination, Shard, Treatment, treatments
from preprocess.tokens.vocabulary import Vocabulary
from preprocess.work import Work, job

IDS = "ids.bin"
OFFSETS = "offsets.bin"
STRETCHES = f"{SHARDS}/000000.parquet"
Encode = Callable[[pa.Table], tuple[NDArray[np.integer], NDArray[np.int64]]]
"""Gives the ids of some pairs as they are stored, and each sentence's length."""


class TokenIds:
    def __init__(self, ids: Path | BinaryIO, offsets: Path | BinaryIO, stretches: bytes | None = None) -> None:
        self._offsets = np.asarray(np.memmap(offsets, "<i8", "r"))
        content = np.asarray(np.memmap(ids, np.uint8, "r"))
        self._ids = content.view(f"<u{len(content) // self._offsets[-1]}")
        self.treatments, self._ends, self._places = [PLAIN], np.array([len(self)]), np.zeros(1, np.int32)
        if stretches:
            weights, tags, counts = pq.ParquetFile(pa.BufferReader(stretches)).read().to_pydict().values()
            self.treatments = sorted({*map(Treatment, weights, tags)})
            places = {treatment: place for place, treatment in enumerate(self.treatments)}
            self._ends = np.cumsum(counts)
            self._places = np.array([places[each] for each in map(Treatment, weights, tags)], np.int32)

    def __len__(self) -> int:
        return len(self._offsets) // 2

    def lengths(self, pairs: NDArray[np.integer]) -> NDArray[np.int64]:
        """The source's and the target's length, one row a pair."""
        return np.diff(self._offsets[2 * pairs[:, None].astype(np.int64) + np.arange(3)])

    def treated(self, pairs: NDArray[np.integer]) -> NDArray[np.int32]:
        """The place of each pair's treatment among `treatments`."""
        return self._places[self._ends.searchsorted(pairs, "right")]

    def pair(self, number: int) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
        start, middle, end = self._offsets[2 * number : 2 * number + 3].tolist()
        return self._ids[start:middle], self._ids[middle:end]


def write_token_ids(corpus: Sequence[Shard], vocabulary: bytes, into: Destination) -> Work[None]:
    return write_encoded(corpus, partial(_in_pieces, vocabulary), into)


def write_encoded(corpus: Sequence[Shard], encode: Encode, into: Destination) -> Work[None]:
    parts = tuple(into.shard(number, "parts") for number in range(len(corpus)))
    found = yield [job(_encode, shard, encode, part) for shard, part in zip(corpus, parts, strict=True)]
    yield [job(_join, parts, into)]
    if any(treatment != PLAIN for treatment, _ in chain(*found)):
        rows = [{**treatment._asdict(), "pairs": count} for treatment, count in chain(*found)]
        into.shard(0).write(pa.Table.from_pylist(rows))
    for part in parts:
        part.remove()


def _in_pieces(model: bytes, pairs: pa.Table) -> tuple[NDArray[np.integer], NDArray[np.int64]]:
    vocabulary = Vocabulary(model)
    both = pa.concat_arrays([*pairs["source"].chunks, *pairs["target"].chunks, pa.array([], pa.string())])
    ids, lengths = vocabulary.encode_array(both.take(np.arange(len(both)).reshape(2, -1).T.ravel()))
    return ids.astype("<u2" if len(vocabulary.pieces) <= 1 << 16 else "<u4"), lengths


def _encode(shard: Shard, encode: Encode, part: Shard) -> list[tuple[Treatment, int]]:
    ids, lengths = encode(pairs := shard.read())
    part.write(pa.table({"ids": [ids.tobytes()], "lengths": [lengths.astype("<i8").tobytes()]}))
    return treatments(pairs)


def _join(parts: tuple[Shard, ...], into: Destination) -> None:
    with into.open(IDS) as ids, into.open(OFFSETS) as offsets:
        position = np.zeros(1, "<i8")
        offsets.write(position.tobytes())
        for part in parts:
            (content,) = part.read().to_pylist()
            lengths = np.frombuffer(content["lengths"], "<i8")
            ids.write(content["ids"])
            offsets.write((position + lengths.cumsum()).tobytes())
            position += lengths.sum()
