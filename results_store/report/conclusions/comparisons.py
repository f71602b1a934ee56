"""Two groups of settings set against each other: the best of each on dev, and the best of each on test."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from results_store.analysis.pooling import Need, Pool
from results_store.analysis.seed_groups import SeedGroup, best_on_dev, best_on_test, varying
from results_store.analysis.significance import ALPHA, Estimate, difference, holm
from results_store.report.wording import setting_words
from results_store.studies.naming import axes_text


@dataclass(frozen=True)
class Side:
    name: str
    candidates: Sequence[SeedGroup]
    """Each has a finished seed."""
    phrase: str = ""
    """How a sentence names it, if not by `name`."""

    @property
    def words(self) -> str:
        return self.phrase or self.name

    def chosen_text(self, chosen: SeedGroup) -> str:
        """What sets the chosen one apart from the other candidates."""
        experiment, axes = self._distinction(chosen)
        return ", ".join(filter(None, [experiment, axes_text(axes).replace(",", ", ")]))

    def chosen_words(self, chosen: SeedGroup) -> str:
        experiment, axes = self._distinction(chosen)
        return " with ".join(filter(None, [experiment, setting_words(axes)]))

    def named(self, chosen: SeedGroup) -> str:
        return f"{self.words} ({words})" if (words := self.chosen_words(chosen)) else self.words

    def _distinction(self, chosen: SeedGroup) -> tuple[str, dict[str, Any]]:
        several = len({each.first.experiment for each in self.candidates}) > 1
        axes = {axis: chosen.first.axes[axis] for axis in varying(self.candidates) if axis in chosen.first.axes}
        return chosen.first.experiment if several else "", axes


@dataclass(frozen=True)
class Contrast:
    place: str
    """The language, and whatever else both sides have in common."""
    first: Side
    second: Side


class Tested(ABC):
    """A difference, the first side minus the second, with its test if one could be made."""

    estimate: Estimate | None
    corrected_p: float | None

    @property
    @abstractmethod
    def sides(self) -> tuple[Side, Side]: ...

    @property
    @abstractmethod
    def pairs(self) -> Sequence[tuple[SeedGroup, SeedGroup]]:
        """The settings that were set against each other."""

    @property
    @abstractmethod
    def means(self) -> tuple[float, float]: ...

    @property
    @abstractmethod
    def pool(self) -> Pool: ...

    @property
    def setting(self) -> SeedGroup:
        """For what all have in common."""
        return self.pairs[0][0]

    @property
    def gain(self) -> float:
        return self.means[0] - self.means[1]

    @property
    def is_better(self) -> bool:
        return self.setting.scorer.sign * self.gain > 0

    @property
    def has_one_seed(self) -> bool:
        return any(side.has_one_seed for pair in self.pairs for side in pair)

    @property
    def is_significant(self) -> bool:
        return self.corrected_p is not None and self.corrected_p < ALPHA

    @property
    def is_paired_by_seed(self) -> bool:
        kin = (len(first.scores) > 1 and first.system.is_kin_of(second.system) for first, second in self.pairs)
        return self.estimate is not None and all(kin)

    @cached_property
    def need(self) -> Need | None:
        """What one point would take, where nothing was detected."""
        if not self.estimate or self.is_significant:
            return None
        return self.pool.need(self.setting.scorer.measured_by.point, has_one_seed=self.has_one_seed)

    def tested_data(self) -> dict[str, Any]:
        return {
            "difference": self.gain,
            "interval": [self.estimate.low, self.estimate.high] if self.estimate else None,
            "p": self.estimate.p if self.estimate else None,
            "p_holm": self.corrected_p,
            "significant": self.is_significant,
            "seed_variance_known": not self.has_one_seed,
        }

    def further_data(self) -> dict[str, Any]:
        return {
            "better": self.is_better,
            "paired_by_seed": self.is_paired_by_seed,
            "limited_by": self.need.limit if self.need else None,
            "seeds_needed": self.need.seeds if self.need else None,
        }

    @abstractmethod
    def as_data(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Comparison(Tested):
    """Of the best setting of each side."""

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
    def sides(self) -> tuple[Side, Side]:
        return self.contrast.first, self.contrast.second

    @property
    def pairs(self) -> Sequence[tuple[SeedGroup, SeedGroup]]:
        return [self.pair]

    @property
    def means(self) -> tuple[float, float]:
        return self.pair[0].mean, self.pair[1].mean

    @property
    def pool(self) -> Pool:
        return Pool([[(self.pair[0].system, self.pair[1].system)]])

    @property
    def gain_on_test(self) -> float:
        return self.on_test[0].mean - self.on_test[1].mean

    @property
    def has_choice(self) -> bool:
        return len(self.contrast.first.candidates) + len(self.contrast.second.candidates) > 2

    def as_data(self) -> dict[str, Any]:
        def side(setting: SeedGroup) -> dict[str, Any]:
            return {"experiment": setting.first.experiment, **setting.coordinates, "scores": setting.scores}

        return {
            "language": self.pair[0].first.language,
            "test_set": self.pair[0].first.test_set,
            "chosen_on": "dev" if self.on_dev else "test",
            "first": side(self.pair[0]),
            "second": side(self.pair[1]),
            **self.tested_data(),
            "difference_best_on_test": self.gain_on_test,
            "source_language": self.pair[0].first.sides[0] or None,
            "target_language": self.pair[0].first.sides[1] or None,
            **self.further_data(),
        }


def compare_all(contrasts: Sequence[Contrast]) -> list[Comparison]:
    """One family of tests, corrected together."""
    picks = [(best_on_dev(each.first.candidates), best_on_dev(each.second.candidates)) for each in contrasts]
    on_dev = [(first, second) if first and second else None for first, second in picks]
    estimates = [difference(pair[0].system, pair[1].system) if pair and are_paired(*pair) else None for pair in on_dev]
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
