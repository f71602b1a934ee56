"""Intervals and tests that allow for both the seeds and the choice of test sentences."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np

from results_store.scoring.metric import Scores

ALPHA = 0.05
NOTHING = 1e-18
"""A variance below this is rounding."""
_FEW_FREEDOMS, _UPPER_QUARTILE = 1.5, 0.75


@dataclass(frozen=True)
class System:
    scores: Sequence[float]
    """The score of each seed."""
    resampled: Scores
    """The seeds' mean score on each resampled test set."""
    sentences: int
    lineage: Hashable | None = None
    """A key that is equal for systems whose seeds, in order, descend from the same models. None equals no other."""
    by_seed: Scores | None = None
    """What `resampled` is the mean of, with a column for each seed."""
    weights: Sequence[frozenset[str]] = ()
    """The models behind each score. An ensemble has several."""
    widest_gap: float = math.inf
    """The most that two scores of its metric can differ by."""

    def is_kin_of(self, other: "System") -> bool:
        return self.lineage is not None and self.lineage == other.lineage


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    p: float
    """The two-sided p-value against a difference of zero."""


class Noise(NamedTuple):
    """One source of an estimate's error."""

    variance: float
    freedom: float


def opposed(first: System, second: System) -> tuple[System, System]:
    """Two systems as they are tested against each other, which differs where one is an ensemble of the other."""
    first = _against(first, second)
    return first, _against(second, first)


def _against(system: System, other: System) -> System:
    """Members are no independent sample beside their ensemble: their luck in training is its luck too."""
    ours, theirs = system.weights, other.weights
    if len(theirs) == 1 and len(ours) > 1 and all(each <= theirs[0] for each in ours):
        return System([fmean(system.scores)], system.resampled, system.sentences, widest_gap=system.widest_gap)
    if ours and len(ours) == len(theirs) and all(own <= whole for own, whole in zip(ours, theirs, strict=True)):
        return replace(system, lineage=other.lineage)
    return system


def difference(first: System, second: System) -> Estimate:
    """Estimate the first system minus the second, seed by seed if they descend from the same models.

    A side with one seed adds no seed variance, which its reader must be told.
    """
    first, second = opposed(first, second)
    if first.is_kin_of(second):
        seeds = _of_seeds([ours - theirs for ours, theirs in zip(first.scores, second.scores, strict=True)])
    else:
        seeds = [*_of_seeds(first.scores), *_of_seeds(second.scores)]
    noise = combined(seeds, of_sentences(first.resampled - second.resampled, first.sentences))
    return estimate(fmean(first.scores) - fmean(second.scores), noise, first.sentences, first.widest_gap)


def holm(p_values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """Return the p-values under Holm's correction, in the order given. The tests share `ALPHA` by their weights."""
    corrected, highest = [0.0] * len(p_values), 0.0
    order = sorted(range(len(p_values)), key=lambda place: p_values[place] / weights[place])
    for rank, place in enumerate(order):
        share = weights[place] / sum(weights[each] for each in order[rank:])
        corrected[place] = highest = min(1.0, max(highest, p_values[place] / share))
    return corrected


def of_sentences(resampled: Scores, sentences: int) -> Noise:
    return Noise(float(np.var(resampled, ddof=1)), max(1, sentences - 1))


def combined(seeds: Sequence[Noise], sentences: Noise) -> Noise:
    """Welch's approximation holds for several series of seeds, unless one of two seeds has nearly all the variance."""
    together = welch(seeds)
    if len(seeds) > 1 and together.freedom >= _FEW_FREEDOMS:
        return welch([*seeds, sentences])
    return cautious([together, sentences])


def cautious(noises: Sequence[Noise]) -> Noise:
    """Sum noises as `welch` does, but take each variance at its upper quartile for the degrees of freedom.

    Two seeds often agree by chance. Welch would then go by the sentences alone, and take 13% of ties for gains.
    """
    from scipy.special import chdtri  # slow to import, and most tables do not need it

    feared = (Noise(own * freedom / float(chdtri(freedom, _UPPER_QUARTILE)), freedom) for own, freedom in noises)
    return Noise(sum(each.variance for each in noises), welch(feared).freedom)


def welch(noises: Iterable[Noise]) -> Noise:
    """Sum noises, with Welch-Satterthwaite degrees of freedom."""
    noises = list(noises)
    if (total := sum(each.variance for each in noises)) < NOTHING:
        return Noise(0, 1)
    return Noise(total, total**2 / sum(each.variance**2 / each.freedom for each in noises))


def margin(noise: Noise) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(noise.freedom, 1 - ALPHA / 2)) * math.sqrt(noise.variance)


def estimate(value: float, noise: Noise, sentences: int, widest_gap: float) -> Estimate:
    from scipy.special import stdtr

    if noise.variance < NOTHING:  # every seed and every sentence gives this difference, which leaves a sign test
        return Estimate(value, value, value, min(1.0, 2.0 ** (1 - sentences)) if value**2 >= NOTHING else 1.0)
    p = 2 * float(stdtr(noise.freedom, -abs(value) / math.sqrt(noise.variance)))
    return Estimate(value, max(-widest_gap, value - margin(noise)), min(widest_gap, value + margin(noise)), p)


def _of_seeds(scores: Sequence[float]) -> list[Noise]:
    return [Noise(variance(scores) / len(scores), len(scores) - 1)] if len(scores) > 1 else []
