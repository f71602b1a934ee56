"""Sentences that other data shares with dev and test sets."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from preprocess.corpus.shards import (
    HASH_BYTES,
    Destination,
    Rows,
    Shard,
    has_other_target,
    read_all,
    row_hashes,
    rows_digest,
    sentences_of,
)
from preprocess.errors import DataError
from preprocess.settings import Likeness
from preprocess.text.normalisation import normalise
from preprocess.work import Work, job

LEAKED, TOO_FEW = "leaked", "too_few_left"
FEWEST_DEV = 50
"""A dev set that loses over half of its pairs to test sets is of use only if so many are left."""
_IGNORED = r"[\p{P}\p{Z}\p{Cf}`´]+"

_Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class HeldOutText:
    """Cleaned dev and test sets. Their references are stored as given, so they are normalised here to compare."""

    sets: tuple[tuple[Shard, ...], ...]
    target: str
    punctuation: bool
    likeness: Likeness

    def keys(self, lines: pa.ChunkedArray) -> pa.ChunkedArray:
        """Two normalised lines count as one sentence if their keys are equal. A blank line has no key."""
        if self.likeness == "near":
            folded = pa.chunked_array([[html.unescape(line).casefold() for line in lines.to_pylist()]], pa.string())
            bare = pc.replace_substring_regex(folded, _IGNORED, "")
            lines = pc.if_else(pc.equal(bare, ""), lines, bare)
        return pc.if_else(pc.equal(lines, ""), None, lines)

    def sides(self) -> list[list[pa.ChunkedArray]]:
        """The keys of each set's sources, and then of its columns of references."""
        tables = (read_all(shards).columns for shards in self.sets)
        return [[self.keys(sources), *(self._given(each, self.target) for each in rest)] for sources, *rest in tables]

    def shared_by_given(self, pairs: pa.Table, language: str) -> _Mask:
        """Find the rows that share a side with a set, in a table that is not normalised yet."""
        sources, *targets = sentences_of(pairs).columns
        keys = [self._given(sources, language), *(self._given(each, self.target) for each in targets)]
        return _sharing(keys, self.sides())

    def _given(self, lines: pa.ChunkedArray, language: str) -> pa.ChunkedArray:
        normal = normalise(lines.to_pylist(), language, punctuation=self.punctuation)
        return self.keys(pa.chunked_array([normal], pa.string()))


def leaked(pairs: pa.Table, own: HeldOutText, reserved: HeldOutText | None = None) -> _Mask:
    """The normalised pairs that share a side with the `own` sets, or a target with the `reserved` ones."""
    targets_only = [[sources[:0], *rest] for sources, *rest in (reserved.sides() if reserved else ())]
    is_shared = _sharing(_training_keys(pairs, own), own.sides() + targets_only)
    return np.logical_or(is_shared[: len(pairs)], is_shared[-len(pairs) :])


def _training_keys(pairs: pa.Table, held_out: HeldOutText) -> list[pa.ChunkedArray]:
    """The keys of both sides. A set has a third language as its source, so then the rows come twice."""
    source, target = map(held_out.keys, sentences_of(pairs).columns)
    if not pc.any(is_other := has_other_target(pairs)).as_py():
        return [source, target]
    turned = pc.if_else(is_other, target, None)
    return [pa.chunked_array([*first.chunks, *second.chunks]) for first, second in ((source, turned), (target, target))]


def without_shared(corpus: Sequence[Shard], held_out: HeldOutText, into: Destination) -> Work[Rows]:
    """A clean training corpus, less the pairs that share a side with these sets."""
    parts = yield [job(_write_unshared, shard, held_out, into, number) for number, shard in enumerate(corpus)]
    read, kept = sum(count for count, _ in parts), sum(len(hashes) for _, hashes in parts) // HASH_BYTES
    if not kept:
        raise DataError(
            f"all {read} training pairs share a sentence with the dev or test sets of other languages that the model, "
            "or a child of it, is tested on; give those languages sets of other sentences"
        )
    return Rows(rows_digest(hashes for _, hashes in parts), read, kept, {LEAKED: read - kept} if kept < read else {})


def write_held_out(kept: pa.Table, shared: pa.Table, into: Destination) -> Rows:
    """Write a set without the pairs that a test set shares. If too few are left to choose a model by, write none."""
    read, dropped = len(kept) + len(shared), {LEAKED: shared}
    if len(kept) < min(read / 2, FEWEST_DEV):
        kept, dropped[TOO_FEW] = kept.slice(0, 0), kept
    into.shard(0).write(kept)
    into.write_dropped(0, [(why, *row.values()) for why, pairs in dropped.items() for row in pairs.to_pylist()])
    counts = {why: len(pairs) for why, pairs in dropped.items() if len(pairs)}
    return Rows(rows_digest([row_hashes(kept)]), read, len(kept), counts)


def count_shared(train: Sequence[Shard], held_out: HeldOutText) -> Work[list[int]]:
    """For each set, how many of its sentences share a side with a pair of `train`."""
    found = yield [job(_shared_with_shard, shard, held_out) for shard in train]
    return [int(np.any(in_shards, axis=0).sum()) for in_shards in zip(*found, strict=True)]


def _write_unshared(shard: Shard, held_out: HeldOutText, into: Destination, number: int) -> tuple[int, bytes]:
    is_shared = leaked(pairs := shard.read(), held_out)
    into.shard(number).write(kept := pairs.filter(~is_shared))
    into.write_dropped(number, [(LEAKED, *row.values()) for row in sentences_of(pairs).filter(is_shared).to_pylist()])
    return len(pairs), row_hashes(kept)


def _shared_with_shard(shard: Shard, held_out: HeldOutText) -> list[_Mask]:
    keys, sets = _training_keys(shard.read(), held_out), held_out.sides()
    # Hashing the few held-out sentences, and not the shard, is what keeps this cheap.
    is_shared = _sharing(keys, sets)
    return [_sharing(sides, [[side.filter(is_shared) for side in keys]]) for sides in sets]


def _sharing(keys: Sequence[pa.ChunkedArray], sets: Sequence[Sequence[pa.ChunkedArray]]) -> _Mask:
    """The rows whose source is a source of the sets, or that have a target among the sets' targets."""
    sources = pa.chunked_array([chunk for sides in sets for chunk in sides[0].chunks], pa.string())
    targets = pa.chunked_array([chunk for sides in sets for side in sides[1:] for chunk in side.chunks], pa.string())
    found = (pc.is_in(side, targets if place else sources, skip_nulls=True) for place, side in enumerate(keys))
    return np.any([each.to_numpy() for each in found], axis=0)
