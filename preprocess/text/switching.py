"""Moving a random share of each sentence's words into another script."""

import hashlib
import math
from collections.abc import Callable

from preprocess.text.spelling import respelt
from preprocess.text.transliteration import transliterate


def switch_words(sentences: list[str], source: str, target: str, share: float, seed: int) -> list[str]:
    """Move a share of the words from one Indic script to another."""
    return _switched(
        sentences, share, seed, lambda word, chosen: transliterate(word, source, target) if chosen else word
    )


def mix_words(sentences: list[str], language: str, usual: str, other: str, share: float, seed: int) -> list[str]:
    """Move a share of the words from the language's own script into `other`, and the rest into `usual`."""
    return _switched(
        sentences, share, seed, lambda word, chosen: respelt([word], language, other if chosen else usual)[0]
    )


def _switched(sentences: list[str], share: float, seed: int, spell: Callable[[str, bool], str]) -> list[str]:
    """A sentence's words are ranked by the seed and the sentence alone, so a larger share only adds words."""
    switched = []
    for sentence in sentences:
        words = sentence.split(" ")
        noise = hashlib.shake_128(f"{seed} {sentence}".encode()).digest(4 * (len(words) + 1))
        rounding, *ranks = (int.from_bytes(noise[start : start + 4]) for start in range(0, len(noise), 4))
        # Rounded up or down at random: always rounding to the nearest would spare short sentences.
        count = math.floor(share * len(words) + rounding / 2**32)
        chosen = set(sorted(range(len(words)), key=ranks.__getitem__)[:count])
        switched.append(" ".join(spell(word, index in chosen) for index, word in enumerate(words)))
    return switched
