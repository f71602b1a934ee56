"""The order of training: a function of the seed alone, so that a position is all a checkpoint needs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from fairseq.data.data_utils_fast import batch_by_size_vec
from numpy.typing import NDArray

from preprocess.tokens.resegmenting import Resegmenter
from preprocess.tokens.sampling import subset, temperature_shares
from preprocess.tokens.token_ids import TokenIds
from trainables.engines.pairs import SOURCE_MARKS, TARGET_MARKS, Pair
from trainables.errors import TrialError
from trainables.settings import MAX_POSITIONS

ROUND_PAIRS = 1_000_000
"""At most this many pairs are sorted into batches at a time, which bounds the memory."""
RESEGMENTED_PAIRS = 10_000
"""The size of a round whose pairs are split anew. Only then are their lengths known, so it is held in memory whole."""
_MARKS = np.array([SOURCE_MARKS, TARGET_MARKS])
_PASS, _ROUND, _SPLIT = 0, 1, 4  # separate streams of random numbers


class Position(NamedTuple):
    round: int = 0
    batch: int = 0


class ReversedCorpus:
    """A corpus read from its target to its source, under the tag of this place."""

    def __init__(self, corpus: TokenIds, tag: int) -> None:
        self._corpus, self._tag = corpus, tag

    def __len__(self) -> int:
        return len(self._corpus)

    def lengths(self, pairs: NDArray[np.integer]) -> NDArray[np.int64]:
        return self._corpus.lengths(pairs)[:, ::-1]

    def pair(self, number: int) -> Pair:
        source, target = self._corpus.pair(number)
        return target, source, self._tag


Corpus = TokenIds | ReversedCorpus


class Sampler:
    """Each round draws the languages in their shares, every one going on through shuffled passes of its corpus.

    The round is then cut into batches as fairseq cuts an epoch, and the batches are shuffled.
    """

    def __init__(
        self,
        corpora: Sequence[Corpus],
        temperature: float,
        batch_tokens: int,
        seed: int,
        examples: int | None,
        resegmenter: Resegmenter | None,
    ) -> None:
        self._corpora, self._resegmenter = corpora, resegmenter
        self._resegmented: list[Pair] = []
        self._passes: dict[int, tuple[int, NDArray[np.int32]]] = {}
        self._batch_tokens = batch_tokens
        self._seed = seed
        self._usable = [_usable(corpus, subset(len(corpus), examples, seed)) for corpus in corpora]
        sizes = [len(usable) for usable in self._usable]
        if not all(sizes):
            raise TrialError(f"every training pair of a language is over {MAX_POSITIONS} tokens; lower clean.max_words")
        self.overlong_pairs = sum(examples or len(corpus) for corpus in corpora) - sum(sizes)
        self.shares = temperature_shares(sizes, temperature)
        self._round_pairs = min(sum(sizes), RESEGMENTED_PAIRS if resegmenter else ROUND_PAIRS)
        self.seek(Position())
        self.epoch_batches = round(len(self._batches) * sum(sizes) / self._round_pairs)

    def seek(self, position: Position) -> None:
        self.position = position
        self._batches = self._round(position.round)

    def next_batch(self) -> list[Pair]:
        if self.position.batch >= len(self._batches):  # an older version may have split the round into more batches
            self.seek(Position(self.position.round + 1))
        chosen = self._batches[self.position.batch]
        self.position = self.position._replace(batch=self.position.batch + 1)
        if self._resegmenter:
            return [self._resegmented[place] for place in chosen.tolist()]
        return self._stored(self._drawn[chosen])

    def _stored(self, drawn: NDArray[np.int64]) -> list[Pair]:
        return [self._corpora[language].pair(number) for language, number in drawn.tolist()]

    def _round(self, number: int) -> list[NDArray[np.int64]]:
        """Draw a round's pairs, and give its batches as places among them."""
        drawn = [self._draw(language, number) for language in range(len(self._corpora))]
        self._drawn = np.concatenate([np.stack([np.full_like(pairs, n), pairs], 1) for n, pairs in enumerate(drawn)])
        lengths = np.concatenate([_lengths(corpus, pairs) for corpus, pairs in zip(self._corpora, drawn, strict=True)])
        if self._resegmenter:
            self._resegmented = [*self._split_anew(self._resegmenter, number)]
            lengths = np.array([(len(pair[0]), len(pair[1])) for pair in self._resegmented]) + _MARKS
        random = np.random.default_rng([self._seed, _ROUND, number])
        order = np.lexsort((random.permutation(len(lengths)), lengths[:, 1], lengths[:, 0]))
        sizes = lengths[order].max(1).clip(max=self._batch_tokens)  # a longer pair gets a batch to itself
        # Not fairseq's `batch_by_size` around this, which drops the last batch unless it is a multiple of eight.
        batches = batch_by_size_vec(order, sizes, self._batch_tokens, -1, 8)
        return [batches[index] for index in random.permutation(len(batches))]

    def _split_anew(self, resegmenter: Resegmenter, round_number: int) -> Iterator[Pair]:
        """Sample a new segmentation of each drawn pair. One that would become too long stays as it is stored."""
        pairs, random = self._stored(self._drawn), np.random.default_rng([self._seed, _SPLIT, round_number])
        sides = [resegmenter([pair[0] for pair in pairs], random), resegmenter([pair[1] for pair in pairs], random)]
        for stored, source, target in zip(pairs, *sides, strict=True):
            if max(len(source) + SOURCE_MARKS, len(target) + TARGET_MARKS) > MAX_POSITIONS:
                yield stored
            else:
                yield (source, target, stored[2]) if len(stored) > 2 else (source, target)

    def _draw(self, language: int, number: int) -> NDArray[np.int64]:
        usable, per_round = self._usable[language], self.shares[language] * self._round_pairs
        start, stop = round(number * per_round), round((number + 1) * per_round)
        parts = [
            self._pass(language, count)[max(start - count * len(usable), 0) : stop - count * len(usable)]
            for count in range(start // len(usable), max(stop - 1, start) // len(usable) + 1)
        ]
        return np.concatenate(parts, dtype=np.int64)

    def _pass(self, language: int, count: int) -> NDArray[np.int32]:
        """Shuffle a language's pairs. Its latest pass is kept, since that of a large corpus lasts many rounds."""
        if language not in self._passes or self._passes[language][0] != count:
            random = np.random.default_rng([self._seed, _PASS, language, count])
            self._passes[language] = count, random.permutation(self._usable[language])
        return self._passes[language][1]


def _lengths(corpus: Corpus, pairs: NDArray[np.integer]) -> NDArray[np.int64]:
    return corpus.lengths(pairs) + _MARKS


def _usable(corpus: Corpus, pairs: NDArray[np.int32]) -> NDArray[np.int32]:
    parts = np.array_split(pairs, len(pairs) // ROUND_PAIRS + 1)
    return np.concatenate([part[_lengths(corpus, part).max(1) <= MAX_POSITIONS] for part in parts])
