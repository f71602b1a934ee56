"""Two groups of settings set against each other: the best of each on dev, and the best of each on test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from results_store.analysis.bootstrap import mean_resampled_scores
from results_store.analysis.seed_groups import SeedGroup, best_on_dev, best_on_test, varying
from results_store.analysis.significance import ALPHA, Estimate, System, difference, holm
from results_store.studies.naming import axes_text


@dataclass(frozen=True)
class Side:
    name: str
    candidates: Sequence[SeedGroup]
    """Each has a finished seed."""

    def chosen_text(self, chosen: SeedGroup) -> str:
        """What sets the chosen one apart from the other candidates."""
        several = len({each.first.experiment for each in self.candidates}) > 1
        axes = {axis: chosen.first.axes[axis] for axis in varying(self.candidates) if axis in chosen.first.axes}
        return ", ".join(filter(None, [chosen.first.experiment * several, axes_text(axes).replace(",", ", ")]))


@dataclass(frozen=True)
class Contrast:
    place: str
    """The language, and whatever else both sides have in common."""
    first: Side
    second: Side


@dataclass(frozen=True)
class Comparison:
    """Differences are the first side minus the second."""

    contrast: Contrast
    on_dev: tuple[SeedGroup, SeedGroup] | None
    on_test: tuple[SeedGroup, SeedGroup]
    estimate: Estimate | None
    """Of `on_dev`. None without the sentences, or where the sides were scored on different ones."""
    corrected_p: float | None

    @property
    def pair(self) -> tuple[SeedGroup, SeedGroup]:
        return self.on_dev or self.on_test

    @property
    def gain(self) -> float:
        return self.pair[0].mean - self.pair[1].mean

    @property
    def gain_on_test(self) -> float:
        return self.on_test[0].mean - self.on_test[1].mean

    @property
    def has_choice(self) -> bool:
        return len(self.contrast.first.candidates) + len(self.contrast.second.candidates) > 2

    @property
    def has_one_seed(self) -> bool:
        return min(len(side.scores) for side in self.pair) < 2

    @property
    def is_significant(self) -> bool:
        return self.corrected_p is not None and self.corrected_p < ALPHA

    def as_data(self) -> dict[str, Any]:
        def side(setting: SeedGroup) -> dict[str, Any]:
            return {"experiment": setting.first.experiment, **setting.coordinates, "scores": setting.scores}

        return {
            "language": self.pair[0].first.language,
            "test_set": self.pair[0].first.test_set,
            "chosen_on": "dev" if self.on_dev else "test",
            "first": side(self.pair[0]),
            "second": side(self.pair[1]),
            "difference": self.gain,
            "interval": [self.estimate.low, self.estimate.high] if self.estimate else None,
            "p": self.estimate.p if self.estimate else None,
            "p_holm": self.corrected_p,
            "significant": self.is_significant,
            "seed_variance_known": not self.has_one_seed,
            "difference_best_on_test": self.gain_on_test,
            "source_language": self.pair[0].first.sides[0] or None,
            "target_language": self.pair[0].first.sides[1] or None,
        }


def compare_all(contrasts: Sequence[Contrast]) -> list[Comparison]:
    """One family of tests, corrected together."""
    system = cache(_system)
    picks = [(best_on_dev(each.first.candidates), best_on_dev(each.second.candidates)) for each in contrasts]
    on_dev = [(first, second) if first and second else None for first, second in picks]
    estimates = [difference(*map(system, pair)) if pair and are_paired(*pair) else None for pair in on_dev]
    corrected = iter(holm([estimate.p for estimate in estimates if estimate]))
    return [
        Comparison(
            contrast,
            pair,
            (best_on_test(contrast.first.candidates), best_on_test(contrast.second.candidates)),
            estimate,
            next(corrected) if estimate else None,
        )
        for contrast, pair, estimate in zip(contrasts, on_dev, estimates, strict=True)
    ]


def are_paired(first: SeedGroup, second: SeedGroup) -> bool:
    """Whether both were scored in the same way against the same stored references."""
    ways = set()
    for result in (*first.finished, *second.finished):
        if not result.evidence:
            return False
        ways.add((result.evidence.reference_checksums, result.scorer(first.metric)))
    return len(ways) == 1


def _system(setting: SeedGroup) -> System:
    seeds = [result.evidence.statistics(setting.metric) for result in setting.finished if result.evidence]
    return System(setting.scores, mean_resampled_scores(setting.scorer.metric, seeds), len(seeds[0]))
