"""Seeded parallel text in made-up words, with the statistics of real text that decide how long work on it takes.

Those are the sentences' lengths, the words' frequencies, the scripts, and the pieces that a vocabulary splits a word
into. The numbers here were measured on, or fitted to, software messages from Debian's catalogues and NTREX's news.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_WORDS, _ENDINGS = 60_000, 8
_LONGEST_LABEL = 4
"""Lines with more words than this are sentences: frequent words fill them, and many end in a full stop."""
_LABEL_OFFSET, _FULL_STOPS = 40, 0.5
_CONSONANTS = "रकनतसमपलवयहदबगजचडटशषधथभफखणछठघझढ"
_VOWELS = ("ा", "", "्", "ि", "े", "ी", "ो", "ं", "ु", "ू", "ै", "ाँ", "ृ", "ौ")


@dataclass(frozen=True)
class Genre:
    lengths: dict[float, float]
    """The number of words in an English sentence, by quantile."""
    exponent: float
    offset: float
    """A word's frequency is in proportion to `(rank + offset) ** -exponent`, by Zipf and Mandelbrot's law."""


MESSAGES = Genre(
    {0: 1, 0.22: 1, 0.5: 2.3, 0.75: 4.4, 0.9: 8.5, 0.97: 15, 0.99: 25, 0.998: 45, 0.9998: 90, 1: 190}, 1.25, 3.5
)
HELD_OUT_MESSAGES = Genre({0: 5, 0.2: 5, 0.5: 7, 0.75: 10, 0.9: 13.5, 0.97: 18, 0.99: 22, 1: 25}, 1.25, 3.5)
NEWS = Genre({0: 1, 0.02: 4, 0.1: 8, 0.25: 13, 0.5: 20, 0.75: 27, 0.9: 35, 0.99: 51, 1: 63}, 1.14, 4)


@dataclass(frozen=True)
class _Language:
    script_start: int
    """The first code point of its script. Unicode gives the letters of all Indic scripts the same order."""
    words_per_english_word: float
    syllables_in_rare_word: float
    inflected_share: float


_LANGUAGES = {
    "en": _Language(0, 1, 3.4, 0.05),
    "hi": _Language(0x900, 1.17, 3.0, 0.03),
    "gu": _Language(0xA80, 0.97, 3.3, 0.2),
    "ne": _Language(0x900, 0.92, 3.7, 0.15),
    "mr": _Language(0x900, 0.95, 3.6, 0.2),
    "bn": _Language(0x980, 1, 3.5, 0.15),
}


def generated_pairs(genre: Genre, language: str, count: int, seed: int) -> tuple[list[str], list[str]]:
    """Return sentences and their English, which match word for word. The English is the same for every language."""
    chance = np.random.default_rng(seed)
    lengths = np.interp(chance.random(count), [*genre.lengths], [*genre.lengths.values()]).round().astype(int)
    room = 3 * lengths  # for a translation that is longer
    in_sentences, in_labels = (
        chance.choice(_WORDS, room.sum(), p=_zipf(_WORDS, genre.exponent, offset))
        for offset in (genre.offset, _LABEL_OFFSET)
    )
    is_sentence = lengths > _LONGEST_LABEL
    ranks = np.where(is_sentence.repeat(room), in_sentences, in_labels)
    ends = np.where(is_sentence & (chance.random(count) < _FULL_STOPS), ".", "")

    def spelt(code: str, counts: NDArray[np.int64]) -> list[str]:
        words = _lexicon(code)[ranks]
        inflected = chance.random(len(words)) < _LANGUAGES[code].inflected_share
        words[inflected] += chance.choice(np.array(_syllables(code)[:_ENDINGS], dtype=object), inflected.sum())
        lines = zip(room.cumsum() - room, counts, ends.tolist(), strict=True)
        return [" ".join(words[start : start + size]).capitalize() + end for start, size, end in lines]

    english = spelt("en", lengths)
    stretch = _LANGUAGES[language].words_per_english_word * chance.lognormal(0, 0.13, count)
    return spelt(language, (lengths * stretch).round().clip(1).astype(int)), english


@cache
def _lexicon(language: str) -> NDArray[np.object_]:
    """Return the words, the most frequent first. Frequent words are short."""
    chance, traits = np.random.default_rng(list(language.encode())), _LANGUAGES[language]
    syllables = _syllables(language)
    counts = 1 + chance.poisson(
        (traits.syllables_in_rare_word - 1) * np.minimum(np.log1p(np.arange(_WORDS)) / np.log(1000), 1)
    )
    drawn = chance.choice(syllables, counts.sum(), p=_zipf(len(syllables), 0.6, 3)).tolist()
    words = ["".join(drawn[start:end]) for start, end in pairwise([0, *counts.cumsum()])]
    return np.array(words, dtype=object)


def _syllables(language: str) -> list[str]:
    """Return the syllables, the most frequent first."""
    if language == "en":
        consonants, vowels = "tnsrlcdmpfghbvwykxjqz", ["e", "i", "a", "o", "", "u", "ea", "io", "y", "ou", "ai", "ee"]
    else:
        shift = _LANGUAGES[language].script_start - _LANGUAGES["hi"].script_start
        in_script = {code: code + shift for code in range(0x900, 0x980)}
        # Bengali has no letter at the place of व.
        consonants = "".join(letter for letter in _CONSONANTS.translate(in_script) if letter.isalpha())
        vowels = [vowel.translate(in_script) for vowel in _VOWELS]
    ranked = {c + v: (1 + i) * (1 + j) for i, c in enumerate(consonants) for j, v in enumerate(vowels)}
    return sorted(ranked, key=ranked.__getitem__)


def _zipf(size: int, exponent: float, offset: float) -> NDArray[np.float64]:
    weights = (np.arange(size) + float(offset)) ** -exponent
    return weights / weights.sum()
