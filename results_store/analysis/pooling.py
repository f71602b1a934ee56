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
    combined,
    estimate,
    margin,
    of_sentences,
    welch,
)
from results_store.scoring.metric import Scores

POWER = 0.8
_Z_POWER = 0.8416
MOST_SEEDS, _ENDLESS = 100, 10**9

Match = Sequence[tuple[System, System]]
"""One setting: its two sides, for each of its languages."""
_Term = tuple[int, float, System]
"""A system, after its setting's place and its weight there."""


@dataclass(frozen=True)
class Need:
    """What it takes to detect a difference of some size, with `POWER` and without correction."""

    limit: Literal["seeds", "test set", "settings", "none", "unknown"]
    """What stands in the way. With `unknown`, one seed cannot tell."""
    seeds: int | None = None
    """For each side, where seeds are the limit and `MOST_SEEDS` will do."""


class Pool:
    """The first sides minus the second. A setting's effect is the mean over its languages."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self.settings = len(matches)
        self._terms = [
            (place, sign / len(match), system)
            for place, match in enumerate(matches)
            for pair in match
            for sign, system in zip((1, -1), pair, strict=True)
        ]
        self._sentences = min(system.sentences for *_, system in self._terms)
        self.effects: Scores = np.zeros(self.settings)
        self._resampled: Scores = np.zeros((self.settings, len(self._terms[0][2].resampled)))
        for place, weight, system in self._terms:
            self.effects[place] += weight * np.mean(system.scores)
            self._resampled[place] += weight * system.resampled

    @cached_property
    def estimate(self) -> Estimate:
        """The wider of two intervals: that of the seeds, and that of the spread among the settings."""
        value, sentences = float(self.effects.mean()), self._sentence_noise
        found = [estimate(value, combined(self._seed_noises, sentences), self._sentences)]
        if self.settings > 1:
            # The spread misses whatever noise the settings have in common.
            shared = max(0.0, self._seed_variance - self._unshared_variance)
            noises = [Noise(self._spread, self.settings - 1), Noise(shared, welch(self._seed_noises).freedom)]
            found.append(estimate(value, [*noises, sentences], self._sentences))
        low, high = min(each.low for each in found), max(each.high for each in found)
        return Estimate(value, low, high, max(each.p for each in found))

    @cached_property
    def p_of_spread(self) -> float | None:
        """Against one effect in all settings. None where there is one setting, or one seed."""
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

    def need(self, size: float, *, has_one_seed: bool = False) -> Need:
        if has_one_seed:
            return Need("unknown")
        if self._detects(size, None):
            return Need("none")
        lasting = self._sentence_noise._replace(variance=self._lasting_sentence_variance)
        if margin([lasting]) + _Z_POWER * math.sqrt(lasting.variance) > size:
            return Need("test set")
        now = min((family.shape[1] for family in self._families), default=MOST_SEEDS)
        for seeds in range(now + 1, MOST_SEEDS + 1):
            if self._detects(size, seeds):
                return Need("seeds", seeds)
        if self._families and self._detects(size, _ENDLESS):
            return Need("seeds")
        return Need("settings" if self._true_spread else "test set")

    def _detects(self, size: float, seeds: int | None) -> bool:
        """With so many seeds a side, or with those that there are."""
        noises, sentences = self._seed_noises, self._sentence_noise
        if seeds:
            noises = [Noise(each.variance * (each.freedom + 1) / seeds, seeds - 1) for each in noises]
            fading = sum(variance for variance, _ in self._luck) / seeds
            sentences = sentences._replace(variance=self._lasting_sentence_variance + fading)
        variance = self._true_spread + welch(noises).variance
        reach = margin(combined(noises, sentences))
        if self.settings > 1:
            reach = max(reach, margin([Noise(variance, self.settings - 1), sentences]))
        return reach + _Z_POWER * math.sqrt(variance + sentences.variance) <= size

    @cached_property
    def _by_lineage(self) -> list[list[_Term]]:
        """The terms that have several seeds, together where they descend from the same models."""
        groups: dict[Hashable, list[_Term]] = {}
        for term in self._terms:
            if len((system := term[2]).scores) > 1:
                groups.setdefault(id(system) if system.lineage is None else (system.lineage,), []).append(term)
        return list(groups.values())

    @cached_property
    def _families(self) -> list[Scores]:
        """For each lineage: what each of its seeds (a column) adds to each setting's effect (a row)."""
        families = []
        for terms in self._by_lineage:
            families.append(family := np.zeros((self.settings, len(terms[0][2].scores))))
            for place, weight, system in terms:
                family[place] += weight * np.array(system.scores)
        return families

    @cached_property
    def _seed_noises(self) -> list[Noise]:
        return [Noise(float(each.mean(0).var(ddof=1)) / each.shape[1], each.shape[1] - 1) for each in self._families]

    @cached_property
    def _seed_variance(self) -> float:
        return sum(each.variance for each in self._seed_noises)

    @cached_property
    def _sentence_noise(self) -> Noise:
        return of_sentences(self._resampled.mean(0), self._sentences)

    @cached_property
    def _spread(self) -> float:
        """The variance of the mean, as the spread among the settings gives it."""
        return float(self.effects.var(ddof=1)) / self.settings if self.settings > 1 else 0

    @cached_property
    def _unshared_variance(self) -> float:
        """How much of `_spread` the seeds would cause."""
        traces = sum(float(np.trace(_centred(family))) for family in self._families)
        return traces / (self.settings * max(1, self.settings - 1))

    @cached_property
    def _true_spread(self) -> float:
        return max(0.0, self._spread - self._unshared_variance)

    @cached_property
    def _luck(self) -> list[tuple[float, int]]:
        """For each lineage: the sentences' variance that is one seed's luck with them, and its number of seeds."""
        found = []
        for terms in self._by_lineage:
            if parts := [weight * system.by_seed for _, weight, system in terms if system.by_seed is not None]:
                by_seed = np.sum(parts, axis=0) / self.settings
                found.append((float((by_seed - by_seed.mean(0)).var(axis=1, ddof=1).mean()), by_seed.shape[1]))
        return found

    @cached_property
    def _lasting_sentence_variance(self) -> float:
        """What no number of seeds would remove."""
        return max(0.0, self._sentence_noise.variance - sum(variance / seeds for variance, seeds in self._luck))


def _centred(family: Scores) -> Scores:
    """The covariance that its seeds give the settings' departures from their mean."""
    return np.atleast_2d(np.cov(family - family.mean(0))) / family.shape[1]
