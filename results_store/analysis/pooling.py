"""One effect measured in several matched settings: its mean, whether it differs among them, and what it would take.

Three things are shared, and so do not average away: the test sentences, by all settings; a model, by its languages;
and a parent, by its children.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from results_store.analysis.significance import (
    ALPHA,
    NOTHING,
    Estimate,
    Noise,
    System,
    cautious,
    combined,
    estimate,
    margin,
    of_sentences,
    opposed,
    welch,
)
from results_store.scoring.metric import Scores

_Z_POWER = 0.8416
"""The z-score of a power of 80%: a difference counts as detectable if it is found four times in five."""
MOST_SEEDS, _ENDLESS = 100, 10**9

_Setting = Sequence[tuple[System, System]]
"""The two sides of one setting, for each of its languages."""
_Term = tuple[int, float, System]
"""The index of a setting, a system's weight in that setting's effect, and the system."""


@dataclass(frozen=True)
class Need:
    """What it takes to detect a difference of some size, without correction for multiple tests."""

    limit: Literal["seeds", "test set", "none", "unknown"]
    """What stands in the way. With `unknown`, one seed cannot tell."""
    seeds: int | None = None
    """The seeds that each side needs, or None over `MOST_SEEDS`."""


class Pool:
    """The first sides' scores minus the second sides'. A setting's effect is the mean over its languages."""

    def __init__(self, matches: Sequence[_Setting]) -> None:
        self.settings = len(matches)
        terms = [
            (place, sign / len(match), system)
            for place, match in enumerate(matches)
            for pair in match
            for sign, system in zip((1, -1), opposed(*pair), strict=True)
        ]
        self._sentences = min(system.sentences for *_, system in terms)
        self._widest_gap = terms[0][2].widest_gap
        self.effects: Scores = np.zeros(self.settings)
        self._resampled: Scores = np.zeros((self.settings, len(terms[0][2].resampled)))
        lineages: dict[Hashable, list[_Term]] = {}
        for place, weight, system in terms:
            self.effects[place] += weight * np.mean(system.scores)
            self._resampled[place] += weight * system.resampled
            if len(system.scores) > 1:
                lineage = id(system) if system.lineage is None else (system.lineage,)
                lineages.setdefault(lineage, []).append((place, weight, system))
        self._by_lineage = list(lineages.values())
        """The terms that have several seeds, together where they descend from the same models."""
        self._families = [*map(self._family, self._by_lineage)]
        self._seed_noises = [
            Noise(float(each.mean(0).var(ddof=1)) / each.shape[1], each.shape[1] - 1) for each in self._families
        ]
        self._sentence_noise = of_sentences(self._resampled.mean(0), self._sentences)
        noise = combined(self._seed_noises, self._sentence_noise)
        self.within = estimate(float(self.effects.mean()), noise, self._sentences, self._widest_gap)
        """The estimate for just these settings. It allows for seeds and sentences, but not for which were tried."""

    @cached_property
    def beyond(self) -> Estimate:
        """The estimate for settings like these: the wider of `within` and the interval that their spread gives."""
        if self.settings < 2:
            return self.within
        # The spread misses whatever noise the settings have in common.
        seed_variance = sum(each.variance for each in self._seed_noises)
        unshared = sum(float(np.trace(_centred(each))) for each in self._families) / self.settings / (self.settings - 1)
        shared = Noise(max(0.0, seed_variance - unshared), welch(self._seed_noises).freedom)
        spread = Noise(float(self.effects.var(ddof=1)) / self.settings, self.settings - 1)
        noises = [spread, shared, self._sentence_noise]
        among, within = estimate(self.within.value, cautious(noises), self._sentences, self._widest_gap), self.within
        return Estimate(within.value, min(among.low, within.low), max(among.high, within.high), max(among.p, within.p))

    @cached_property
    def p_of_spread(self) -> float | None:
        """The p-value of the hypothesis that all settings have one effect. None with one setting, or one seed."""
        from scipy.special import fdtrc

        if self.settings < 2 or not self._families:
            return None
        centred = [_centred(family) for family in self._families]
        sentences = np.cov(self._resampled - self._resampled.mean(0))
        pairs = zip(centred, self._seed_noises, strict=True)
        noises = [Noise(float(np.trace(each)), noise.freedom) for each, noise in pairs]
        expected = welch([*noises, Noise(float(np.trace(sentences)), max(1, self._sentences - 1))])
        found = float(np.sum((self.effects - self.effects.mean()) ** 2))
        if expected.variance < NOTHING:
            return float(found < NOTHING)
        # Box's degrees of freedom, since some settings are noisier than others.
        freedom = expected.variance**2 / float(np.sum((sum(centred) + sentences) ** 2))
        return float(fdtrc(freedom, expected.freedom, found / expected.variance))

    @property
    def differs(self) -> bool:
        return self.p_of_spread is not None and self.p_of_spread < ALPHA

    def need(self, size: float) -> Need:
        if self._detects(size, None):
            return Need("none")
        if not self._detects(size, _ENDLESS):
            return Need("test set")
        now = min((family.shape[1] for family in self._families), default=MOST_SEEDS)
        return Need("seeds", next((n for n in range(now + 1, MOST_SEEDS + 1) if self._detects(size, n)), None))

    def _detects(self, size: float, seeds: int | None) -> bool:
        """Whether so many seeds a side (None: the present ones) would do."""
        noises, sentences = self._seed_noises, self._sentence_noise
        if seeds:
            noises = [Noise(each.variance * (each.freedom + 1) / seeds, seeds - 1) for each in noises]
            fading = sum(variance for variance, _ in self._luck) / seeds
            lasting = max(0.0, sentences.variance - sum(variance / count for variance, count in self._luck))
            sentences = sentences._replace(variance=lasting + fading)
        variance, reach = welch(noises).variance, margin(combined(noises, sentences))
        return reach + _Z_POWER * math.sqrt(variance + sentences.variance) <= size

    def _family(self, terms: Sequence[_Term]) -> Scores:
        """Return what each seed of a lineage (a column) adds to each setting's effect (a row)."""
        family = np.zeros((self.settings, len(terms[0][2].scores)))
        for place, weight, system in terms:
            family[place] += weight * np.array(system.scores)
        return family

    @cached_property
    def _luck(self) -> list[tuple[float, int]]:
        """Each lineage's variance from how one seed fares on particular sentences, and its number of seeds."""
        found = []
        for terms in self._by_lineage:
            if parts := [weight * system.by_seed for _, weight, system in terms if system.by_seed is not None]:
                by_seed = np.sum(parts, axis=0) / self.settings
                found.append((float((by_seed - by_seed.mean(0)).var(axis=1, ddof=1).mean()), by_seed.shape[1]))
        return found


def _centred(family: Scores) -> Scores:
    """Return the covariance that a lineage's seeds give the settings' departures from their mean."""
    return np.atleast_2d(np.cov(family - family.mean(0))) / family.shape[1]
