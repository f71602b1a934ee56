"""Sentences that training data shares with dev and test sets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from preprocess.corpus.filters import either
from preprocess.corpus.shards import Shard, read_all
from preprocess.text.normalisation import normalise
from preprocess.work import Work, job


@dataclass(frozen=True)
class HeldOutText:
    """Cleaned dev and test sets. Their references are stored as given, so they are normalised here to compare."""

    sets: tuple[tuple[Shard, ...], ...]
    target: str
    punctuation: bool

    def sides(self) -> list[tuple[pa.Array, list[pa.Array]]]:
        """Each set's sources, and its columns of references."""
        tables = [read_all(shards) for shards in self.sets]
        return [(table["source"].combine_chunks(), [*map(self._normal, table.columns[1:])]) for table in tables]

    def _normal(self, column: pa.ChunkedArray) -> pa.Array:
        return pa.array(normalise(column.to_pylist(), self.target, punctuation=self.punctuation), pa.string())


def leaked(pairs: pa.Table, own: HeldOutText, reserved: HeldOutText) -> NDArray[np.bool_]:
    """The pairs that share a side with the language's `own` sets, or a target with the `reserved` ones."""
    own_sides = own.sides()
    sources = pa.chunked_array([source for source, _ in own_sides], pa.string())
    targets = pa.chunked_array([side for _, sides in own_sides + reserved.sides() for side in sides], pa.string())
    return either(pc.is_in(pairs["source"], sources), pc.is_in(pairs["target"], targets))


def count_shared(train: Sequence[Shard], held_out: HeldOutText) -> Work[list[int]]:
    """For each set, how many of its sentences share a side with a pair of `train`."""
    found = yield [job(_shared_with_shard, shard, held_out) for shard in train]
    return [int(np.any(in_shards, axis=0).sum()) for in_shards in zip(*found, strict=True)]


def _shared_with_shard(shard: Shard, held_out: HeldOutText) -> list[NDArray[np.bool_]]:
    pairs = shard.read()

    def occurs(sentences: pa.Array, column: str) -> NDArray[np.bool_]:
        # Hashing the few held-out sentences, and not the shard, is what keeps this cheap.
        present = pairs[column].filter(pc.is_in(pairs[column], sentences))
        return pc.is_in(sentences, present).to_numpy(zero_copy_only=False)

    return [
        np.any([occurs(source, "source"), *(occurs(side, "target") for side in references)], axis=0)
        for source, references in held_out.sides()
    ]
