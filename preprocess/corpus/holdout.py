"""Splitting dev and test sets off a training corpus, by a hash of the target text."""

import hashlib
import heapq
from collections.abc import Sequence
from typing import NamedTuple

from preprocess.corpus.shards import Destination, Rows, Shard, row_hashes, rows_digest, text_table
from preprocess.errors import DataError
from preprocess.ingest.sources import Split
from preprocess.text.normalisation import normalise
from preprocess.work import Work, job


class _Candidate(NamedTuple):
    rank: bytes
    source: str
    target: str


def hold_out(staged: Sequence[Shard], split: Split, size: int, target: str, into: Destination) -> Work[Rows]:
    """The `size` targets that hash lowest. A target can only ever fall to one of dev and test, in every language."""
    found = yield [job(_lowest, shard, split, size, target) for shard in staged]
    chosen = _first_distinct([candidate for part in found for candidate in part], size)
    if len(chosen) < size:
        raise DataError(f"this corpus can spare at most {len(chosen)} {split} pairs, not {size}; lower holdout.{split}")
    table = text_table(source=[each.source for each in chosen], target=[each.target for each in chosen])
    into.shard(0).write(table)
    return Rows(rows_digest([row_hashes(table)]), size, size)


def _lowest(shard: Shard, split: Split, size: int, language: str) -> list[_Candidate]:
    pairs = shard.read()
    sources, targets = pairs["source"].to_pylist(), pairs["target"].to_pylist()
    candidates = []
    for source, target, normal in zip(sources, targets, normalise(targets, language, punctuation=True), strict=True):
        rank = hashlib.blake2b(normal.encode(), digest_size=16).digest()
        if normal and source.strip() and (rank[-1] % 3 == 0) == (split == "dev"):
            candidates.append(_Candidate(rank, source, target))
    return _first_distinct(candidates, size)


def _first_distinct(candidates: list[_Candidate], size: int) -> list[_Candidate]:
    by_rank = {candidate.rank: candidate for candidate in sorted(candidates, reverse=True)}
    return heapq.nsmallest(size, by_rank.values())
