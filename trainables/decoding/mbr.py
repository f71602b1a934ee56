"""Minimum Bayes risk decoding: of several translations, keep the one that agrees best with the others."""

from collections.abc import Sequence

import numpy as np
from fastchrf import pairwise_chrf

from preprocess.text.languages import characters_per_word
from results_store.direction import Direction
from trainables.decoding.translator import Sampling
from trainables.settings import DecodeSettings

CANDIDATES_AT_ONCE = 100_000
_TOP = 10
"""A candidate draws each token from so many of the likeliest."""
_STRICTNESS = 0.7
"""Under `mbr_length`, a candidate's agreement is divided by this power of the factor by which its length is off."""


def mbr_sampling(settings: DecodeSettings, seed: int) -> Sampling | None:
    return Sampling(settings.mbr, seed, _TOP) if settings.mbr else None


def agreed(source: str, candidates: list[str], direction: Direction, settings: DecodeSettings) -> int:
    """The place of the candidate with the highest mean chrF against all. The first wins a tie."""
    agreement = np.sum(pairwise_chrf([candidates], [candidates])[0], 1)
    if isinstance(settings.mbr_length, float):
        lengths = np.array([_words(each, direction.target) for each in candidates])
        factors = lengths / (settings.mbr_length * _words(source, direction.source))
        agreement /= np.maximum(factors, 1 / factors) ** _STRICTNESS
    return int(agreement.argmax())


def with_dev_length(
    settings: DecodeSettings, sources: Sequence[str], references: Sequence[str], direction: Direction
) -> DecodeSettings:
    """Give `mbr_length` the value that this dev set has."""
    pairs = [(source, line) for source, line in zip(sources, references, strict=True) if source and line.strip()]
    read = sum(_words(source, direction.source) for source, _ in pairs)
    written = sum(_words(line, direction.target) for _, line in pairs)
    return settings.model_copy(update={"mbr_length": written / read if pairs else None})


def _words(line: str, language: str) -> float:
    """At least one. In a language without spaces, they are estimated from the characters."""
    characters = language and characters_per_word(language)
    return max(1, len("".join(line.split())) / characters if characters else len(line.split()))
