"""Splitting stored sentences anew at random: BPE-dropout, and sampling from a unigram model.

These draw from the same distributions as SentencePiece's own sampling. That cannot be used, since it gives other
draws in each process whatever its seed, and a training that was killed must go on exactly as it would have.
"""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from preprocess.tokens.vocabulary import SPACE, Vocabulary

Chance = Callable[[], float]
"""Gives numbers from 0 up to 1."""

_REMEMBERED = 1 << 15
_FIXED = "\0"  # starts the stand-in of a token that is no text, such as a byte; normalised text has none

_Cuts = tuple[int, ...]
_Skipped = frozenset[_Cuts]
"""Merges, each by its three cuts."""


class Resegmenter:
    def __init__(self, vocabulary: Vocabulary, strength: float) -> None:
        """`strength` is BPE-dropout's p, or the unigram model's alpha."""
        self._strength, self._scores = strength, vocabulary.text_pieces
        self._ids = {piece: number for number, piece in enumerate(vocabulary.pieces)}
        self._longest = max(map(len, self._scores))
        self._spelling = [
            f" {_FIXED}{piece} " if piece not in self._scores else f" {piece}" if piece[0] == SPACE else piece
            for piece in vocabulary.pieces
        ]
        self._word = self._sampled if vocabulary.is_unigram else self._with_dropout
        self._lattice = lru_cache(_REMEMBERED)(self._build_lattice)
        self._course = lru_cache(_REMEMBERED)(self._follow_merges)

    def __call__(self, ids: Sequence[int], chance: Chance) -> list[int]:
        """Other ids that spell the same."""
        found: list[int] = []
        for word in filter(None, "".join(map(self._spelling.__getitem__, ids)).split(" ")):
            found += [self._ids[word[1:]]] if word[0] == _FIXED else self._word(word, chance)
        return found

    def _with_dropout(self, word: str, chance: Chance) -> list[int]:
        """One draw says how many merges succeed before the next is skipped."""
        detours, ids = self._course(word, None, frozenset())
        while (made := int(math.log(1 - chance(), 1 - self._strength))) < len(detours):
            detours, ids = self._course(word, *detours[made])
        return ids

    def _follow_merges(
        self, word: str, cuts: _Cuts | None, skipped: _Skipped
    ) -> tuple[list[tuple[_Cuts, _Skipped]], list[int]]:
        """For each merge still to come, where skipping it leads; and the ids that making them all gives."""
        cuts, detours, scores = cuts or tuple(range(len(word) + 1)), [], self._scores
        while merges := [
            (-scores[piece], place)
            for place in range(len(cuts) - 2)
            if (piece := word[cuts[place] : cuts[place + 2]]) in scores and cuts[place : place + 3] not in skipped
        ]:
            place = min(merges)[1]
            detours.append((cuts, skipped | {cuts[place : place + 3]}))
            cuts = cuts[: place + 1] + cuts[place + 2 :]
        return detours, [self._ids[word[start:end]] for start, end in pairwise(cuts)]

    def _sampled(self, word: str, chance: Chance) -> list[int]:
        lattice, end, ids = self._lattice(word), len(word), []
        while end:
            bounds, choices = lattice[end - 1]
            end, piece = choices[bisect(bounds, chance())]
            ids.append(piece)
        return ids[::-1]

    def _build_lattice(self, word: str) -> list[tuple[list[float], list[tuple[int, int]]]]:
        """For each end within the word: the start and the id of each piece that may end there, and their chances."""
        lattice, before = [], [0.0]  # the log weight of all the ways to spell each start of the word
        for end in range(1, len(word) + 1):
            starts = [start for start in range(max(0, end - self._longest), end) if word[start:end] in self._scores]
            logs = [before[start] + self._strength * self._scores[word[start:end]] for start in starts]
            highest = max(logs)
            *sums, total = accumulate(math.exp(each - highest) for each in logs)
            before.append(highest + math.log(total))
            lattice.append(([each / total for each in sums], [(start, self._ids[word[start:end]]) for start in starts]))
        return lattice
