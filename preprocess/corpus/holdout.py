"""Splitting dev and test sets off a training corpus, by a hash of the target text."""

import hashlib
import heapq
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from preprocess.corpus.leaks import HeldOutText, write_held_out
from preprocess.corpus.shards import Destination, Rows, Shard, text_table
from preprocess.errors import DataError
from preprocess.ingest.sources import Split
from preprocess.text.normalisation import normalise
from preprocess.work import Work, job


class _Candidate(NamedTuple):
    rank: bytes
    source: str
    target: str
    is_shared: bool = False


def hold_out(
    staged: Sequence[Shard], split: Split, size: int, language: str, tests: HeldOutText, into: Destination
) -> Work[Rows]:
    """The `size` targets that hash lowest. A target can only ever fall to one of dev and test, in every language.

    A dev set passes over the pairs that share a side with `tests`, and is smaller if there are not enough others.
    """
    parts = yield [job(_lowest, shard, split, size, language, tests) for shard in staged]
    found = [candidate for part in parts for candidate in part]
    if len(lowest := _first_distinct(found, size)) < size:
        raise DataError(f"this corpus can spare at most {len(lowest)} {split} pairs, not {size}; lower holdout.{split}")
    chosen = _first_distinct([each for each in found if not each.is_shared], size)
    return write_held_out(_table(chosen), _table([each for each in lowest if each.is_shared]), into)


def _lowest(shard: Shard, split: Split, size: int, language: str, tests: HeldOutText) -> list[_Candidate]:
    """A shard's pairs that hash lowest, and then the lowest among those that `tests` do not share."""
    pairs = shard.read()
    sources, targets = pairs["source"].to_pylist(), pairs["target"].to_pylist()
    normalised, candidates = normalise(targets, tests.target, punctuation=True), []
    for source, target, normal in zip(sources, targets, normalised, strict=True):
        rank = hashlib.blake2b(normal.encode(), digest_size=16).digest()
        if normal and source.strip() and (rank[-1] % 3 == 0) == (split == "dev"):
            candidates.append(_Candidate(rank, source, target))
    if tests.sets:
        shared = tests.shared_by_given(_table(candidates), language).tolist()
        candidates = [each._replace(is_shared=flag) for each, flag in zip(candidates, shared, strict=True)]
    unshared = [each for each in candidates if not each.is_shared]
    return [*_first_distinct(candidates, size), *_first_distinct(unshared, size)]


def _table(candidates: Sequence[_Candidate]) -> pa.Table:
    return text_table(source=[each.source for each in candidates], target=[each.target for each in candidates])


def _first_distinct(candidates: list[_Candidate], size: int) -> list[_Candidate]:
    by_rank = {candidate.rank: candidate for candidate in sorted(candidates, reverse=True)}
    return heapq.nsmallest(size, by_rank.values())
