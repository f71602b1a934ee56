"""The mean effect over all settings that two sides have in common, for each language and over all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from results_store.analysis.seed_groups import SeedGroup, best_on_dev, varying
from results_store.analysis.significance import Estimate, System
from results_store.axes.registry import AXES
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Alternative, Contrast, Match, Tested, are_paired, scope


class Effect(Tested):
    estimate: Estimate

    def __init__(self, sides: Contrast, matches: Sequence[Match]) -> None:
        super().__init__(sides, matches)
        self._samples_differ = any(_sample(first) != _sample(second) for first, second in self.pairs)
        self.estimate = self.pool.within

    def setting_axes(self, number: int) -> dict[str, str]:
        """Return the values that set one setting apart from the others."""
        own = self.by_setting[number][0].axes
        return {axis: value for axis, value in own.items() if any(each.axes[axis] != value for each in self.matches)}

    def as_data(self) -> dict[str, Any]:
        is_several = len(self.by_setting) > 1
        return super().as_data() | {
            "settings": len(self.by_setting),
            "languages": self.languages,
            "by_setting": [
                {**self.setting_axes(number), "difference": float(each)}
                for number, each in enumerate(self.pool.effects)
            ],
            "interval_these_settings": [self.pool.within.low, self.pool.within.high],
            "interval_other_settings": [self.pool.beyond.low, self.pool.beyond.high] if is_several else None,
            "p_other_settings": self.pool.beyond.p if is_several else None,
            "p_settings_differ": self.pool.p_of_spread,
        }

    def _system(self, setting: SeedGroup) -> System:
        # A seed draws one sample for all settings. Unless both sides have that sample, its luck does not average away.
        if self._samples_differ and len(self.by_setting) > 1:
            return replace(setting.system, lineage=tuple(result.seed for result in setting.finished))
        return setting.system


def effects(sides: Contrast) -> Iterator[Effect]:
    """Yield those of each test set and direction, not yet corrected for multiple tests."""
    for matches in grouped(_matches(*sides), lambda match: scope(match.pair[0])).values():
        for own in grouped(matches, lambda match: match.pair[0].first.language).values():
            yield Effect(sides, own)
        for alike in grouped(matches, lambda match: match.pair[0].scorer.tokenize).values():
            if len({match.pair[0].first.language for match in alike}) > 1:
                yield Effect(sides, alike)


def _matches(first: Alternative, second: Alternative) -> Iterator[Match]:
    """Match settings on every axis but those on which the sides have no value in common, which tell them apart."""
    axes = [
        axis
        for axis in varying([*first.candidates, *second.candidates])
        if {each.value(axis) for each in first.candidates} & {each.value(axis) for each in second.candidates}
    ]

    def key(setting: SeedGroup) -> tuple[object, ...]:
        return setting.first.language, setting.first.scope, setting.at(axes)

    theirs = grouped(second.candidates, key)
    for place, ours in grouped(first.candidates, key).items():
        one, other = best_on_dev(ours), best_on_dev(theirs.get(place, ()))
        if one and other and are_paired(one, other):
            yield Match({axis: one.value(axis) for axis in axes}, (ours, theirs[place]), (one, other))


def _sample(setting: SeedGroup) -> tuple[str, ...]:
    return setting.at(key for key, axis in AXES.items() if axis.is_sample)
