"""Results grouped over their seeds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

from results_store.analysis.bootstrap import resampled_by_seed
from results_store.analysis.results import Evidence, Result
from results_store.analysis.significance import System
from results_store.axes.registry import axis_of
from results_store.errors import StoreError
from results_store.grouping import grouped
from results_store.merit import Merit, rank
from results_store.scoring.scorer import Scorer
from results_store.studies.naming import axis_text


@dataclass(frozen=True, eq=False)
class SeedGroup:
    """One language, one way of translating and one value of every axis, with a result for each seed."""

    results: Sequence[Result]
    metric: str

    def __post_init__(self) -> None:
        only_seeds([(result.trial, result.seed) for result in self.results])

    @cached_property
    def coordinates(self) -> Mapping[str, Any]:
        return {"language": self.results[0].language, **self.results[0].axes}

    @cached_property
    def finished(self) -> list[Result]:
        return [result for result in self.results if self.metric in result.test]

    @cached_property
    def scores(self) -> list[float]:
        return [result.test[self.metric].score for result in self.finished]

    @cached_property
    def mean(self) -> float:
        return fmean(self.scores)

    @cached_property
    def deviation(self) -> float | None:
        """The sample standard deviation over seeds."""
        return stdev(scores) if len(scores := self.scores) > 1 else None

    @cached_property
    def dev_mean(self) -> float | None:
        scores = [result.dev[self.metric].score for result in self.finished if self.metric in result.dev]
        return fmean(scores) if scores else None

    @property
    def merit(self) -> float:
        """What to choose it by: its dev score, where that is known. Higher is better, whatever the metric."""
        return self.scorer.sign * (self.mean if self.dev_mean is None else self.dev_mean)

    @cached_property
    def dev_merits(self) -> list[Merit]:
        """Each seed's, if the metric is a BLEU and the dev set's translations are at hand."""
        if self.scorer.metric != "bleu" or self.dev_mean is None:
            return []
        return [merit for each in self.evidence if (merit := each.dev_merit(self.metric))]

    @property
    def lacks_evidence(self) -> bool:
        """Whether its dev BLEU is too low to choose by."""
        return any(each.chrf is not None for each in self.dev_merits)

    @property
    def has_one_seed(self) -> bool:
        """So that its seed variance is unknown. Another system's translations are what they are."""
        return len(self.scores) < 2 and not self.finished[0].is_outside

    @property
    def evidence(self) -> list[Evidence]:
        """Of each finished seed. A results file has none."""
        return [result.evidence for result in self.finished if result.evidence]

    @cached_property
    def system(self) -> System:
        """For tests of significance. It needs the stored sentences."""
        seeds = [each.statistics(self.metric) for each in self.evidence]
        by_seed = resampled_by_seed(self.scorer.measured_by, seeds)
        return System(
            self.scores, by_seed.mean(1), len(seeds[0]), tuple(each.origin for each in self.evidence), by_seed
        )

    @property
    def unit(self) -> str:
        return self.scorer.label if self.metric == self.scorer.metric else self.metric

    @cached_property
    def scorer(self) -> Scorer:
        return self.first.scorer(self.metric)

    @property
    def first(self) -> Result:
        """For what all its seeds have in common."""
        return self.results[0]

    def value(self, axis: str) -> str:
        """Return its value on an axis, as text. An experiment that selects no data has all of it."""
        if axis not in self.coordinates and axis_of(axis).selects_data:
            return str(axis_of(axis).plain)
        return axis_text(self.coordinates.get(axis))

    def at(self, axes: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.value, axes))

    def text(self, seeds: int = 0) -> str:
        """It says so if it has fewer seeds than were planned, or than the `seeds` of the cells around it."""
        done, planned = len(self.finished), max(len(self.results), 0 if self.first.seed is None else seeds)
        count = f" ({done}/{planned})" if done < planned else ""
        spread = "" if self.deviation is None else f" ± {self.number(self.deviation)}"
        return f"{self.number(self.mean)}{spread}{count}" if done else count.strip()

    def number(self, value: float) -> str:
        return f"{value:.{self.scorer.digits}f}"


def only_seeds(averaged: Sequence[tuple[str, int | None]]) -> None:
    """Refuse to average trials, each given by its name and seed, that differ in something else."""
    for (first, _), *others in grouped(averaged, lambda trial: trial[1]).values():
        if others:
            raise StoreError(
                f"{first} and {others[0][0]} have one seed and one label, and cannot be averaged; "
                "give them an experiment each"
            )


def seed_groups(results: Iterable[Result], metric: str) -> list[SeedGroup]:
    groups = grouped(results, lambda each: (each.experiment, each.scope, each.language, str(each.axes)))
    return [SeedGroup(group, metric) for group in groups.values()]


def best_on_dev(settings: Iterable[SeedGroup]) -> SeedGroup | None:
    """None if there is a choice, and no dev score to make it by."""
    candidates = list(settings)
    if len(candidates) < 2 or all(each.dev_mean is not None for each in candidates):
        best = max(candidates, key=lambda each: each.merit if each.finished else 0, default=None)
        if best and candidates[1:] and best.lacks_evidence and all(each.dev_merits for each in candidates):
            return max(candidates, key=lambda each: rank(each.dev_merits))
        return best
    if all(each.scorer.imported and "bleu" in result.dev for each in candidates for result in each.finished):
        return max(candidates, key=lambda each: fmean(result.dev["bleu"].score for result in each.finished))
    return None


def joint_rank(settings: Sequence[SeedGroup]) -> tuple[float, ...]:
    """What to choose several settings by, which stand or fall together."""
    return rank([merit for each in settings for merit in each.dev_merits or [Merit(each.merit)]])


def best_on_test(settings: Iterable[SeedGroup]) -> SeedGroup:
    return max(settings, key=lambda each: each.scorer.sign * each.mean)


def best_of(settings: Sequence[SeedGroup]) -> SeedGroup:
    """On dev where that is known."""
    return best_on_dev(settings) or best_on_test(settings)


def by_value(settings: Iterable[SeedGroup], axis: str) -> dict[str, list[SeedGroup]]:
    return grouped(settings, lambda setting: setting.value(axis))


def varying(settings: Sequence[SeedGroup]) -> list[str]:
    """The axes on which they differ."""
    axes = dict.fromkeys(axis for setting in settings for axis in setting.first.axes)
    return [axis for axis in axes if len({axis_text(setting.first.axes.get(axis)) for setting in settings}) > 1]
