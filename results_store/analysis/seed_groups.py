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
    """One setting: a language, a direction and one value of every axis, with a result for each seed."""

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
        """Its dev score, or else its test score, signed so that higher is better."""
        return self.scorer.sign * (self.mean if self.dev_mean is None else self.dev_mean)

    @cached_property
    def dev_merits(self) -> list[Merit]:
        """Each seed's merit on dev. It is empty unless the metric is a BLEU and the dev translations are stored."""
        if self.scorer.metric != "bleu" or self.dev_mean is None:
            return []
        return [merit for each in self.evidence if (merit := each.dev_merit(self.metric))]

    @property
    def lacks_evidence(self) -> bool:
        """Whether its dev BLEU is too low to choose by."""
        return any(each.chrf is not None for each in self.dev_merits)

    @property
    def has_one_seed(self) -> bool:
        """Whether its seed variance is unknown. Outside translations and a model as it is have no such variance."""
        return len(self.scores) < 2 and not any(each.is_fixed for each in self.evidence)

    @property
    def joins_seeds(self) -> bool:
        """Whether it is an ensemble of several seeds, which has one score however many seeds are run."""
        return self.first.seed is None and any(each.members and not each.is_fixed for each in self.evidence)

    @property
    def outputs(self) -> set[str]:
        """The checksums of its seeds' translations."""
        return {each.output_checksum for each in self.evidence}

    @property
    def decoding(self) -> object:
        """The `decode` settings of its stored translations, which are equal where they decode alike."""
        return [each.translation.manifest.recipe.settings.get("decode") for each in self.evidence[:1]]

    @property
    def evidence(self) -> list[Evidence]:
        """The stored records of each finished seed. A results file has none."""
        return [result.evidence for result in self.finished if result.evidence]

    @cached_property
    def system(self) -> System:
        """Its scores as tests of significance need them, from the stored sentences."""
        seeds = [each.statistics(self.metric) for each in self.evidence]
        by_seed = resampled_by_seed(self.scorer.measured_by, seeds)
        lineage, weights = tuple(each.origin for each in self.evidence), [each.weights for each in self.evidence]
        widest_gap = self.scorer.measured_by.widest_gap
        return System(self.scores, by_seed.mean(1), len(seeds[0]), lineage, by_seed, weights, widest_gap)

    @property
    def unit(self) -> str:
        return self.scorer.label if self.metric == self.scorer.metric else self.metric

    @cached_property
    def scorer(self) -> Scorer:
        return self.first.scorer(self.metric)

    @property
    def first(self) -> Result:
        """The first seed's result, for what all seeds have in common."""
        return self.results[0]

    def value(self, axis: str) -> str:
        """Return its value on an axis, as text. An experiment that selects no data has all of it."""
        if axis not in self.coordinates and axis_of(axis).selects_data:
            return str(axis_of(axis).plain)
        return axis_text(self.coordinates.get(axis))

    def at(self, axes: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.value, axes))

    def text(self, seeds: int = 0) -> str:
        """Return `12.30 ± 0.40`, and `(2/3)` if fewer seeds finished than were planned, or than its table's `seeds`."""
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
    """Return the setting with the best dev score, or None if there are several and no dev score to choose by."""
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
    """Rank several settings that are chosen together or not at all. Higher is better."""
    return rank([merit for each in settings for merit in each.dev_merits or [Merit(each.merit)]])


def best_on_test(settings: Iterable[SeedGroup]) -> SeedGroup:
    return max(settings, key=lambda each: each.scorer.sign * each.mean)


def best_of(settings: Sequence[SeedGroup]) -> SeedGroup:
    """Return the best setting on dev, or on test where dev scores are lacking."""
    return best_on_dev(settings) or best_on_test(settings)


def by_value(settings: Iterable[SeedGroup], axis: str) -> dict[str, list[SeedGroup]]:
    return grouped(settings, lambda setting: setting.value(axis))


def varying(settings: Sequence[SeedGroup]) -> list[str]:
    """Return the axes on which the settings differ."""
    axes = dict.fromkeys(axis for setting in settings for axis in setting.first.axes)
    return [axis for axis in axes if len({axis_text(setting.first.axes.get(axis)) for setting in settings}) > 1]
