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
"""A source of random numbers from 0 up to 1."""

_REMEMBERED = 1 << 17  # words, or starts of words
_NEVER = -math.inf
_FIXED = "\0"  # starts the stand-in of a token that is no text, such as a byte; normalised text has none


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
        self._log_of_success = math.log1p(-strength) if strength < 1 else _NEVER
        self._unskipped = lru_cache(_REMEMBERED)(self._merged)
        self._endings: dict[str, tuple[float, tuple[float, ...], tuple[int, ...]]] = {}
        """For each text: the log weight of all its splits, and the chance of each start of their last piece."""

    def __call__(self, ids: Sequence[int], chance: Chance) -> list[int]:
        """Draw other ids that spell the same text."""
        found: list[int] = []
        for word in filter(None, "".join(map(self._spelling.__getitem__, ids)).split(" ")):
            found += [self._ids[word[1:]]] if word[0] == _FIXED else self._word(word, chance)
        return found

    def _with_dropout(self, word: str, chance: Chance) -> Sequence[int]:
        """One draw says how many merges succeed before the next is skipped. Most words need no more."""

        def successes() -> float:
            return math.log(1 - chance()) // self._log_of_success

        ids, made = self._unskipped(word), successes()
        return ids if made >= len(word) - len(ids) else self._merged(word, made, successes)

    def _merged(
        self, word: str, made: float = math.inf, successes: Callable[[], float] = lambda: math.inf
    ) -> tuple[int, ...]:
        """The best merge is next, and of equals the first. One that is skipped is not tried again."""
        score, symbols = self._scores.get, [*word]
        merges = [score(left + right, _NEVER) for left, right in pairwise(symbols)]
        while merges and (best := max(merges)) > _NEVER:
            place, made = merges.index(best), made - 1
            if made < 0:
                merges[place], made = _NEVER, successes()
                continue
            symbols[place] += symbols.pop(place + 1)
            del merges[place]
            if place:
                merges[place - 1] = score(symbols[place - 1] + symbols[place], _NEVER)
            if place < len(merges):
                merges[place] = score(symbols[place] + symbols[place + 1], _NEVER)
        return tuple(map(self._ids.__getitem__, symbols))

    def _sampled(self, word: str, chance: Chance) -> Sequence[int]:
        """Draw a word's pieces from the last to the first."""
        if word not in self._endings:
            self._add_endings(word)
        ids = []
        while word:
            _, bounds, starts = self._endings[word]
            start = starts[bisect(bounds, chance())]
            ids.append(self._ids[word[start:]])
            word = word[:start]
        return ids[::-1]

    def _add_endings(self, word: str) -> None:
        """Fill in `_endings` for each prefix of the word. Other words share many of them."""
        scores, endings = self._scores, self._endings
        if len(endings) > _REMEMBERED:
            endings.clear()
        weights = [0.0]
        for end in range(1, len(word) + 1):
            if (text := word[:end]) not in endings:
                starts = tuple(start for start in range(max(0, end - self._longest), end) if text[start:] in scores)
                logs = [weights[start] + self._strength * scores[text[start:]] for start in starts]
                highest = max(logs)
                *sums, total = accumulate([math.exp(each - highest) for each in logs])
                endings[text] = highest + math.log(total), tuple([each / total for each in sums]), starts
            weights.append(endings[text][0])
