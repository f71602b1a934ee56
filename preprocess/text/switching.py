"""Moving a random share of each sentence's words into another script."""

import hashlib
import math

from preprocess.text.transliteration import transliterate


def switch_words(sentences: list[str], source: str, target: str, share: float, seed: int) -> list[str]:
    """A sentence's words are ranked by the seed and the sentence alone, so a larger share only adds words."""
    switched = []
    for sentence in sentences:
        words = sentence.split(" ")
        noise = hashlib.shake_128(f"{seed} {sentence}".encode()).digest(4 * (len(words) + 1))
        rounding, *ranks = (int.from_bytes(noise[start : start + 4]) for start in range(0, len(noise), 4))
        # Rounded up or down at random: always rounding to the nearest would spare short sentences.
        count = math.floor(share * len(words) + rounding / 2**32)
        for index in sorted(range(len(words)), key=ranks.__getitem__)[:count]:
            words[index] = transliterate(words[index], source, target)
        switched.append(" ".join(words))
    return switched
