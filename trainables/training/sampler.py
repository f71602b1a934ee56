"""The order of training: a function of the seed alone, so that a position is all a checkpoint needs."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from fairseq.data.data_utils_fast import batch_by_size_vec
from numpy.typing import NDArray

from preprocess.tokens.resegmenting import Resegmenter
from preprocess.tokens.sampling import subset, temperature_shares
from preprocess.tokens.token_ids import TokenIds
from trainables.engines.pairs import SOURCE_MARKS, TARGET_MARKS, Ids, Pair
from trainables.errors import TrialError
from trainables.settings import MAX_POSITIONS

ROUND_PAIRS = 1_000_000
"""At most this many pairs are sorted into batches at a time, which bounds the memory."""
RESEGMENTED_PAIRS = 10_000
"""The size of a round whose pairs are split anew. Only then are their lengths known, so it is held in memory whole."""
_MARKS = np.array([SOURCE_MARKS, TARGET_MARKS])
_PASS, _ROUND, _SPLIT, _TURNS = 0, 1, 4, 5  # separate streams of random numbers


class Position(NamedTuple):
    round: int = 0
    batch: int = 0


class ReversedCorpus:
    """A corpus read from its target to its source, under the tag of this place."""

    def __init__(self, corpus: TokenIds, tag: int) -> None:
        self._corpus, self._tag = corpus, tag
        self.treatments, self.treated = corpus.treatments, corpus.treated

    def __len__(self) -> int:
        return len(self._corpus)

    def lengths(self, pairs: NDArray[np.integer]) -> NDArray[np.int64]:
        return self._corpus.lengths(pairs)[:, ::-1]

    def pair(self, number: int) -> Pair:
        source, target = self._corpus.pair(number)
        return target, source, self._tag


Corpus = TokenIds | ReversedCorpus


class _Passes:
    """An endless series of shuffled passes over one corpus, each of which has a pair as often as its weight says.

    The pairs of one weight stand in a ring, and each pass goes on round it from where the one before stopped. So under
    a fractional weight they take turns, and none is ever seen twice more than another.
    """

    def __init__(self, corpus: Corpus, pairs: NDArray[np.int32], seed: int, language: int) -> None:
        self._seed, self._language = seed, language
        self._rings = {corpus.treatments[0].weight: pairs}
        if len(distinct := sorted({treatment.weight for treatment in corpus.treatments})) > 1:
            weights = np.array([treatment.weight for treatment in corpus.treatments])[corpus.treated(pairs)]
            self._rings = {weight: ring for weight in distinct if len(ring := pairs[weights == weight])}
        random = np.random.default_rng([seed, _TURNS, language])
        self._rings |= {weight: random.permutation(ring) for weight, ring in self._rings.items() if weight % 1}
        self.size = sum(weight * len(ring) for weight, ring in self._rings.items())
        """The mean length of a pass."""
        self._latest: tuple[int, NDArray[np.int32]] | None = None

    def between(self, start: int, stop: int) -> NDArray[np.int64]:
        """The pairs at these places of the series."""
        parts = [np.zeros(0, np.int32)]
        while start < stop:
            counts = range(int((start + len(self._rings)) / self.size) + 2)
            count = bisect_right(counts, start, key=self._start_of) - 1
            parts.append(self._pass(count)[start - self._start_of(count) :][: stop - start])
            start += len(parts[-1])
        return np.concatenate(parts, dtype=np.int64)

    def _start_of(self, count: int) -> int:
        return sum(round(count * len(ring) * weight) for weight, ring in self._rings.items())

    def _pass(self, count: int) -> NDArray[np.int32]:
        """The latest pass is kept, since that of a large corpus lasts many rounds."""
        if not self._latest or self._latest[0] != count:
            parts = []
            for weight, ring in self._rings.items():
                start, stop = (round(each * len(ring) * weight) for each in (count, count + 1))
                parts.append(np.resize(np.roll(ring, -start), stop - start))
            self._latest = count, np.concatenate(parts)
            np.random.default_rng([self._seed, _PASS, self._language, count]).shuffle(self._latest[1])
        return self._latest[1]


class Sampler:
    """Each round draws the languages in their shares, every one going on through shuffled passes of its corpus.

    The round is then cut into batches as fairseq cuts an epoch, and the batches are shuffled. With `mix_lengths` it is
    shuffled first, and not sorted.
    """

    def __init__(
        self,
        corpora: Sequence[Corpus],
        temperature: float,
        batch_tokens: int,
        seed: int,
        examples: int | None,
        resegmenter: Resegmenter | None,
        marks: Mapping[str, int] = MappingProxyType({}),
        mix_lengths: bool = False,
        positions: int = MAX_POSITIONS,
    ) -> None:
        """`marks` has the id of the token for each tag that the corpora's pairs have."""
        self._corpora, self._resegmenter = corpora, resegmenter
        self._resegmented: list[Pair] = []
        self._marks = [np.array([marks[tag] if tag else 0 for _, tag in corpus.treatments]) for corpus in corpora]
        self._batch_tokens, self._mix_lengths = batch_tokens, mix_lengths
        self._seed = seed
        usable = [_usable(corpus, subset(len(corpus), examples, seed), positions) for corpus in corpora]
        if not all(map(len, usable)):
            raise TrialError(f"every training pair of a language is over {positions} tokens; lower clean.max_words")
        self.overlong_pairs = sum(examples or len(corpus) for corpus in corpora) - sum(map(len, usable))
        self._passes = [_Passes(corpus, usable[number], seed, number) for number, corpus in enumerate(corpora)]
        sizes = [passes.size for passes in self._passes]
        self.shares = temperature_shares(sizes, temperature)
        self._round_pairs = min(max(round(sum(sizes)), len(sizes)), RESEGMENTED_PAIRS if resegmenter else ROUND_PAIRS)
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
        drawn = self._drawn[chosen]
        return [*map(_with_mark, self._stored(drawn), drawn[:, 2].tolist())]

    def _stored(self, drawn: NDArray[np.int64]) -> list[Pair]:
        return [self._corpora[language].pair(number) for language, number, _ in drawn.tolist()]

    def _round(self, number: int) -> list[NDArray[np.int64]]:
        """Draw a round's pairs, and give its batches as places among them."""
        drawn = [self._draw(language, number) for language in range(len(self._corpora))]
        self._drawn = np.concatenate(drawn)
        lengths = np.concatenate([*map(_lengths, self._corpora, (rows[:, 1] for rows in drawn))])
        if self._resegmenter:
            self._resegmented = [*self._split_anew(self._resegmenter, number)]
            lengths = np.array([(len(pair[0]), len(pair[1])) for pair in self._resegmented]) + _MARKS
        random = np.random.default_rng([self._seed, _ROUND, number])
        order = random.permutation(len(lengths))
        if self._mix_lengths:
            return _filled(order, lengths[order].max(1), self._batch_tokens)
        order = np.lexsort((order, lengths[:, 1], lengths[:, 0]))
        sizes = lengths[order].max(1).clip(max=self._batch_tokens)  # a longer pair gets a batch to itself
        # Not fairseq's `batch_by_size` around this, which drops the last batch unless it is a multiple of eight.
        batches = batch_by_size_vec(order, sizes, self._batch_tokens, -1, 8)
        return [batches[index] for index in random.permutation(len(batches))]

    def _split_anew(self, resegmenter: Resegmenter, round_number: int) -> Iterator[Pair]:
        """Sample a new segmentation of each drawn pair. One that would become too long stays as it is stored."""
        pairs, random = self._stored(self._drawn), np.random.default_rng([self._seed, _SPLIT, round_number])
        sides = [resegmenter([pair[0] for pair in pairs], random), resegmenter([pair[1] for pair in pairs], random)]
        for stored, mark, source, target in zip(pairs, self._drawn[:, 2].tolist(), *sides, strict=True):
            fits = max(len(source) + bool(mark) + SOURCE_MARKS, len(target) + TARGET_MARKS) <= MAX_POSITIONS
            yield _with_mark(_with_sides(stored, source, target) if fits else stored, mark)

    def _draw(self, language: int, number: int) -> NDArray[np.int64]:
        """A row for each pair: its language, its number, and the id of its mark or else 0."""
        per_round = self.shares[language] * self._round_pairs
        pairs = self._passes[language].between(round(number * per_round), round((number + 1) * per_round))
        marks = self._marks[language][self._corpora[language].treated(pairs)]
        return np.stack([np.full_like(pairs, language), pairs, marks], 1)


def _filled(order: NDArray[np.int64], sizes: NDArray[np.int64], tokens: int) -> list[NDArray[np.int64]]:
    """Cut pairs of these sizes into batches as they come. A longer pair gets a batch to itself."""
    totals, starts = np.concatenate([[0], sizes.cumsum()]), [0]
    while (start := starts[-1]) < len(order):
        starts.append(max(start + 1, int(totals.searchsorted(totals[start] + tokens, "right")) - 1))
    return np.split(order, starts[1:-1])


def _with_mark(pair: Pair, mark: int) -> Pair:
    return _with_sides(pair, np.concatenate([[mark], pair[0]]), pair[1]) if mark else pair


def _with_sides(pair: Pair, source: Ids, target: Ids) -> Pair:
    return (source, target, pair[2]) if len(pair) > 2 else (source, target)


def _lengths(corpus: Corpus, pairs: NDArray[np.integer]) -> NDArray[np.int64]:
    lengths = corpus.lengths(pairs) + _MARKS
    lengths[:, 0] += np.array([bool(treatment.tag) for treatment in corpus.treatments])[corpus.treated(pairs)]
    return lengths


def _usable(corpus: Corpus, pairs: NDArray[np.int32], positions: int) -> NDArray[np.int32]:
    parts = np.array_split(pairs, len(pairs) // ROUND_PAIRS + 1)
    return np.concatenate([part[_lengths(corpus, part).max(1) <= positions] for part in parts])
