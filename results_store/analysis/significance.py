"""Intervals and tests that allow for both the seeds and the choice of test sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

import numpy as np

from results_store.scoring.metric import Scores

ALPHA = 0.05


@dataclass(frozen=True)
class System:
    scores: Sequence[float]
    """One for each seed."""
    resampled: Scores
    """Their mean on each resampled test set."""
    sentences: int


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    p: float
    """Two-sided, against zero."""


def interval(system: System) -> Estimate:
    return _estimate(fmean(system.scores), [system], system.resampled)


def difference(first: System, second: System) -> Estimate:
    """The first minus the second. A side with one seed adds no seed variance, which its reader must be told."""
    return _estimate(fmean(first.scores) - fmean(second.scores), [first, second], first.resampled - second.resampled)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for being tested together, in the order given."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[place] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[place]))
    return corrected


def _estimate(value: float, systems: Sequence[System], resampled: Scores) -> Estimate:
    """A t interval on the sum of the variances, with Welch-Satterthwaite degrees of freedom."""
    from scipy.special import stdtr, stdtrit  # slow to import, and tables do not need it

    parts = [(variance(each.scores) / n, n - 1) for each in systems if (n := len(each.scores)) > 1]
    parts.append((float(np.var(resampled, ddof=1)), max(1, systems[0].sentences - 1)))
    if (total := sum(part for part, _ in parts)) < 1e-18:  # nothing varied, so there is nothing to test against
        return Estimate(value, value, value, 1.0)
    freedom, error = total**2 / sum(part**2 / own for part, own in parts), math.sqrt(total)
    margin = float(stdtrit(freedom, 1 - ALPHA / 2)) * error
    return Estimate(value, value - margin, value + margin, 2 * float(stdtr(freedom, -abs(value) / error)))
