"""Moving a random share of each sentence's words into another script."""

import hashlib
import math
from collections.abc import Callable

Respelling = Callable[[list[str]], list[str]]


def switch_words(sentences: list[str], usual: Respelling, other: Respelling, share: float, seed: int) -> list[str]:
    """Spell a share of the words in the `other` way, and the rest in the `usual` one.

    A sentence's words are ranked by the seed and the sentence alone, so a larger share only adds words.
    """
    switched = []
    for sentence in sentences:
        words = sentence.split(" ")
        noise = hashlib.shake_128(f"{seed} {sentence}".encode()).digest(4 * (len(words) + 1))
        rounding, *ranks = (int.from_bytes(noise[start : start + 4]) for start in range(0, len(noise), 4))
        # Rounded up or down at random: always rounding to the nearest would spare short sentences.
        count = math.floor(share * len(words) + rounding / 2**32)
        chosen = set(sorted(range(len(words)), key=ranks.__getitem__)[:count])
        switched.append(" ".join((other if index in chosen else usual)([word])[0] for index, word in enumerate(words)))
    return switched
