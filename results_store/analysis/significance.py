"""Intervals and tests that allow for both the seeds and the choice of test sentences."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np

from results_store.scoring.metric import Scores

ALPHA = 0.05
NOTHING = 1e-18
"""A variance below this is rounding."""
_SMALLEST_P, _BISECTIONS = 1e-12, 32


@dataclass(frozen=True)
class System:
    scores: Sequence[float]
    """One for each seed."""
    resampled: Scores
    """Their mean on each resampled test set."""
    sentences: int
    lineage: Hashable | None = None
    """Equal for systems whose seeds, in order, descend from the same models. None shares nothing."""
    by_seed: Scores | None = None
    """What `resampled` is the mean of, with a column for each seed."""

    def is_kin_of(self, other: "System") -> bool:
        return self.lineage is not None and self.lineage == other.lineage


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    p: float
    """Two-sided, against zero."""


class Noise(NamedTuple):
    """One source of an estimate's error."""

    variance: float
    freedom: float


def interval(system: System) -> Estimate:
    noises = combined(_of_seeds(system.scores), of_sentences(system.resampled, system.sentences))
    return estimate(fmean(system.scores), noises, system.sentences)


def difference(first: System, second: System) -> Estimate:
    """The first minus the second, seed by seed if they descend from the same models.

    A side with one seed adds no seed variance, which its reader must be told.
    """
    if first.is_kin_of(second):
        seeds = _of_seeds([ours - theirs for ours, theirs in zip(first.scores, second.scores, strict=True)])
    else:
        seeds = [*_of_seeds(first.scores), *_of_seeds(second.scores)]
    noises = combined(seeds, of_sentences(first.resampled - second.resampled, first.sentences))
    return estimate(fmean(first.scores) - fmean(second.scores), noises, first.sentences)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for being tested together, in the order given."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[place] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[place]))
    return corrected


def of_sentences(resampled: Scores, sentences: int) -> Noise:
    return Noise(float(np.var(resampled, ddof=1)), max(1, sentences - 1))


def combined(seeds: Sequence[Noise], sentences: Noise) -> list[Noise]:
    """With one series of seeds, as in a paired test, Welch's approximation would take up to 14% of ties for gains."""
    return [welch([*seeds, sentences])] if len(seeds) > 1 else [*seeds, sentences]


def welch(noises: Iterable[Noise]) -> Noise:
    """Their sum, with Welch-Satterthwaite degrees of freedom."""
    noises = list(noises)
    if (total := sum(each.variance for each in noises)) < NOTHING:
        return Noise(0, 1)
    return Noise(total, total**2 / sum(each.variance**2 / each.freedom for each in noises))


def margin(noises: Sequence[Noise], p: float = ALPHA) -> float:
    """Banerjee's: each noise has the t of its own degrees of freedom, which holds its level however few they are."""
    from scipy.special import stdtrit  # slow to import, and most tables do not need it

    return math.sqrt(sum(each.variance * float(stdtrit(each.freedom, p / 2)) ** 2 for each in noises))


def estimate(value: float, noises: Sequence[Noise], sentences: int) -> Estimate:
    if not (noises := [each for each in noises if each.variance >= NOTHING]):
        # Every seed and every sentence gives the same difference. Only a sign test can still be made.
        return Estimate(value, value, value, min(1.0, 2.0 ** (1 - sentences)) if value**2 >= NOTHING else 1.0)
    reach = margin(noises)
    return Estimate(value, value - reach, value + reach, _p(abs(value), noises))


def _p(size: float, noises: Sequence[Noise]) -> float:
    """The level at which the interval just reaches zero."""
    from scipy.special import stdtr

    if size**2 < NOTHING:
        return 1.0
    if len(noises) == 1:
        return 2 * float(stdtr(noises[0].freedom, -size / math.sqrt(noises[0].variance)))
    low, high = _SMALLEST_P, 1.0
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if margin(noises, middle) > size else (low, middle)
    return high


def _of_seeds(scores: Sequence[float]) -> list[Noise]:
    return [Noise(variance(scores) / len(scores), len(scores) - 1)] if len(scores) > 1 else []
