"""The mean effect over all settings that two sides have in common, for each language and over all of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from results_store.analysis.pooling import Pool
from results_store.analysis.seed_groups import SeedGroup, best_on_dev, best_on_test, varying
from results_store.analysis.significance import Estimate, System, holm
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Side, Tested, are_paired

PLAIN_DATA = {"data.pairs": "all", "data.without": "none"}
"""The value that each of these axes has where an experiment lacks it."""
OVERALL = "overall"
_SAMPLED = ("examples", "data.pairs")


@dataclass(frozen=True)
class Matched:
    """One language's settings that agree in all that both sides vary. Anything else is chosen on dev."""

    axes: Mapping[str, str]
    candidates: tuple[Sequence[SeedGroup], Sequence[SeedGroup]]
    pair: tuple[SeedGroup, SeedGroup]


@dataclass(frozen=True)
class Effect(Tested):
    first: Side
    second: Side
    matches: Sequence[Matched]
    corrected_p: float | None = None

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.first, self.second

    @property
    def pairs(self) -> Sequence[tuple[SeedGroup, SeedGroup]]:
        return [match.pair for match in self.matches]

    @cached_property
    def settings(self) -> list[list[Matched]]:
        """Each with its languages."""
        return list(grouped(self.matches, lambda match: tuple(match.axes.values())).values())

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(first.first.language for first, _ in self.pairs))

    @property
    def scope(self) -> tuple[str, ...]:
        return _scope(self.setting)

    @property
    def is_overall(self) -> bool:
        return len(self.languages) > 1

    @property
    def means(self) -> tuple[float, float]:
        return fmean(self._scores(0)), fmean(self._scores(1))

    @cached_property
    def pool(self) -> Pool:
        # A seed draws one sample for all settings. Unless both sides have that sample, its luck does not average away.
        by_seed = len(self.settings) > 1 and any(_sample(first) != _sample(second) for first, second in self.pairs)

        def system(setting: SeedGroup) -> System:
            seeds = tuple(result.seed for result in setting.finished)
            return replace(setting.system, lineage=seeds) if by_seed else setting.system

        return Pool([[(system(match.pair[0]), system(match.pair[1])) for match in own] for own in self.settings])

    @property
    def estimate(self) -> Estimate:  # type: ignore[override]
        return self.pool.estimate

    def setting_axes(self, number: int) -> dict[str, str]:
        """What sets one setting apart from the others."""
        own = self.settings[number][0].axes
        return {axis: value for axis, value in own.items() if any(each.axes[axis] != value for each in self.matches)}

    def as_data(self) -> dict[str, Any]:
        result, language = self.setting.first, OVERALL if self.is_overall else self.languages[0]
        direction = result.direction_for(language)
        on_test = [
            fmean(best_on_test(match.candidates[0]).mean - best_on_test(match.candidates[1]).mean for match in own)
            for own in self.settings
        ]
        return {
            "language": language,
            "test_set": result.test_set,
            "chosen_on": "dev",
            "first": self._side_data(0),
            "second": self._side_data(1),
            **self.tested_data(),
            "difference_best_on_test": fmean(on_test),
            "source_language": direction.source,
            "target_language": direction.target,
            **self.further_data(),
            "settings": len(self.settings),
            "languages": self.languages,
            "by_setting": [
                {**self.setting_axes(number), "difference": float(each)}
                for number, each in enumerate(self.pool.effects)
            ],
            "interval_these_settings": [self.pool.within.low, self.pool.within.high],
            "p_settings_differ": self.pool.p_of_spread,
        }

    def _scores(self, side: int) -> list[float]:
        return [fmean(match.pair[side].mean for match in own) for own in self.settings]

    def _side_data(self, side: int) -> dict[str, Any]:
        """What all its settings have in common, and the score of each."""
        own, *others = ({"experiment": pair[side].first.experiment, **pair[side].coordinates} for pair in self.pairs)
        common = {key: value for key, value in own.items() if all(each.get(key) == value for each in others)}
        return {**common, "scores": self._scores(side)}


def effects(first: Side, second: Side) -> Iterator[Effect]:
    """For each test set and way of translating. They are not yet corrected."""
    for matches in grouped(_matches(first, second), lambda match: _scope(match.pair[0])).values():
        by_language = grouped(matches, lambda match: match.pair[0].first.language).values()
        yield from (Effect(first, second, own) for own in by_language)
        for alike in grouped(matches, lambda match: match.pair[0].scorer.tokenize).values():
            if len({match.pair[0].first.language for match in alike}) > 1:
                yield Effect(first, second, alike)


def corrected(found: Sequence[Effect]) -> list[Effect]:
    """The overall effects are one family of tests, and those of single languages another."""
    p_values: dict[int, float] = {}
    for family in grouped(found, lambda effect: effect.is_overall).values():
        p_values |= zip(map(id, family), holm([effect.estimate.p for effect in family]), strict=True)
    return [_with_p(effect, p_values[id(effect)]) for effect in found]


def _with_p(effect: Effect, p: float) -> Effect:
    copy = replace(effect, corrected_p=p)
    vars(copy)["pool"] = effect.pool  # it is what costs
    return copy


def _matches(first: Side, second: Side) -> Iterator[Matched]:
    """An axis on which the sides have no value in common is what tells them apart."""
    every = [*first.candidates, *second.candidates]
    axes = [
        axis
        for axis in varying(every)
        if {_value(each, axis) for each in first.candidates} & {_value(each, axis) for each in second.candidates}
    ]

    def key(setting: SeedGroup) -> tuple[object, ...]:
        return setting.first.language, setting.first.scope, *(_value(setting, axis) for axis in axes)

    theirs = grouped(second.candidates, key)
    for place, ours in grouped(first.candidates, key).items():
        one, other = best_on_dev(ours), best_on_dev(theirs.get(place, ()))
        if one and other and are_paired(one, other):
            yield Matched({axis: _value(one, axis) for axis in axes}, (ours, theirs[place]), (one, other))


def _value(setting: SeedGroup, axis: str) -> str:
    return setting.at([axis])[0] if axis in setting.first.axes else PLAIN_DATA.get(axis, "null")


def _sample(setting: SeedGroup) -> list[str]:
    return [_value(setting, axis) for axis in _SAMPLED]


def _scope(setting: SeedGroup) -> tuple[str, ...]:
    """Scores that are counted in different ways are not averaged."""
    return setting.first.scope, *setting.at(axis for axis in setting.first.axes if axis.startswith("bleu."))
