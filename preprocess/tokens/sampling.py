"""Choosing training pairs: by temperature among languages, and by the seed within one."""

from collections.abc import Sequence
from operator import methodcaller

import numpy as np
from numpy.typing import NDArray

from preprocess.corpus.rewriting import rewrite
from preprocess.corpus.shards import Destination, Rows, Shard
from preprocess.work import Work, job

_SUBSET = 3  # a stream of random numbers; training has the others


def temperature_shares(sizes: Sequence[float], temperature: float) -> list[float]:
    """p ∝ (D / ΣD)^(1/T): the corpora's own proportions at T = 1, and ever more even above."""
    weights = [(size / sum(sizes)) ** (1 / temperature) for size in sizes]
    return [weight / sum(weights) for weight in weights]


def subset(pairs: int, examples: int | None, seed: int) -> NDArray[np.int32]:
    """The start of one seeded shuffle, so a smaller subset lies within a larger, whatever the vocabulary or script."""
    numbers = np.arange(pairs, dtype=np.int32)
    return np.sort(np.random.default_rng([seed, _SUBSET]).permutation(numbers)[:examples]) if examples else numbers


def sample_corpus(corpus: Sequence[Shard], size: int, seed: int, into: Destination) -> Work[Rows]:
    """Write the pairs that `subset` chooses, in the corpus's order."""
    lengths = yield [job(_length, shard) for shard in corpus]
    chosen, ends = subset(sum(lengths), size, seed), np.cumsum(lengths)
    parts = zip(corpus, np.split(chosen, chosen.searchsorted(ends[:-1])), ends - lengths, strict=True)
    changes = [(shard, methodcaller("take", rows - start)) for shard, rows, start in parts if len(rows)]
    return (yield from rewrite(changes, into))


def _length(shard: Shard) -> int:
    return len(shard.read(["source"]))
