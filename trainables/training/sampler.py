"""The order of training: a function of the seed alone, so that a position is all a checkpoint needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from fairseq.data.data_utils_fast import batch_by_size_vec
from numpy.typing import NDArray

from preprocess.tokens.sampling import temperature_shares
from preprocess.tokens.token_ids import TokenIds
from trainables.errors import TrialError
from trainables.network.batch import SOURCE_MARKS, TARGET_MARKS, Pair
from trainables.settings import MAX_POSITIONS

ROUND_PAIRS = 1_000_000
"""At most this many pairs are sorted into batches at a time, which bounds the memory."""
_PASS, _ROUND, _SUBSET = 0, 1, 3  # separate streams of random numbers


class Position(NamedTuple):
    round: int = 0
    batch: int = 0


class Sampler:
    """Each round draws the languages in their shares, every one going on through shuffled passes of its corpus.

    The round is then cut into batches as fairseq cuts an epoch, and the batches are shuffled.
    """

    def __init__(
        self, corpora: Sequence[TokenIds], temperature: float, batch_tokens: int, seed: int, examples: int | None = None
    ) -> None:
        self._corpora = corpora
        self._batch_tokens = batch_tokens
        self._seed = seed
        self._usable = [_usable(corpus, subset(len(corpus), examples, seed)) for corpus in corpora]
        sizes = [len(usable) for usable in self._usable]
        if not all(sizes):
            raise TrialError(f"every training pair of a language is over {MAX_POSITIONS} tokens; lower clean.max_words")
        self.overlong_pairs = sum(examples or len(corpus) for corpus in corpora) - sum(sizes)
        self.shares = temperature_shares(sizes, temperature)
        self._round_pairs = min(sum(sizes), ROUND_PAIRS)
        self.seek(Position())
        self.epoch_batches = round(len(self._batches) * sum(sizes) / self._round_pairs)

    def seek(self, position: Position) -> None:
        self.position = position
        self._batches = self._round(position.round)

    def next_batch(self) -> list[Pair]:
        if self.position.batch == len(self._batches):
            self.seek(Position(self.position.round + 1))
        chosen = self._batches[self.position.batch]
        self.position = self.position._replace(batch=self.position.batch + 1)
        return [self._corpora[language].pair(number) for language, number in chosen.tolist()]

    def _round(self, number: int) -> list[NDArray[np.int64]]:
        drawn = [self._draw(language, number) for language in range(len(self._corpora))]
        chosen = np.concatenate([np.stack([np.full_like(pairs, n), pairs], 1) for n, pairs in enumerate(drawn)])
        lengths = np.concatenate([_lengths(corpus, pairs) for corpus, pairs in zip(self._corpora, drawn, strict=True)])
        random = np.random.default_rng([self._seed, _ROUND, number])
        order = np.lexsort((random.permutation(len(chosen)), lengths[:, 1], lengths[:, 0]))
        sizes = lengths[order].max(1).clip(max=self._batch_tokens)  # a longer pair gets a batch to itself
        # Not fairseq's `batch_by_size` around this, which drops the last batch unless it is a multiple of eight.
        batches = batch_by_size_vec(order, sizes, self._batch_tokens, -1, 8)
        return [chosen[batches[index]] for index in random.permutation(len(batches))]

    def _draw(self, language: int, number: int) -> NDArray[np.int64]:
        usable, per_round = self._usable[language], self.shares[language] * self._round_pairs
        start, stop = round(number * per_round), round((number + 1) * per_round)
        first, skipped = divmod(start, len(usable))
        passes = [
            np.random.default_rng([self._seed, _PASS, language, count]).permutation(usable)
            for count in range(first, max(stop - 1, start) // len(usable) + 1)
        ]
        return np.concatenate(passes)[skipped : skipped + stop - start].astype(np.int64)


def _lengths(corpus: TokenIds, pairs: NDArray[np.integer]) -> NDArray[np.int64]:
    return corpus.lengths(pairs) + np.array([SOURCE_MARKS, TARGET_MARKS])


def subset(pairs: int, examples: int | None, seed: int) -> NDArray[np.int32]:
    """The start of one seeded shuffle, so a smaller subset lies within a larger, whatever the vocabulary or script."""
    numbers = np.arange(pairs, dtype=np.int32)
    return np.sort(np.random.default_rng([seed, _SUBSET]).permutation(numbers)[:examples]) if examples else numbers


def _usable(corpus: TokenIds, pairs: NDArray[np.int32]) -> NDArray[np.int32]:
    parts = np.array_split(pairs, len(pairs) // ROUND_PAIRS + 1)
    return np.concatenate([part[_lengths(corpus, part).max(1) <= MAX_POSITIONS] for part in parts])
