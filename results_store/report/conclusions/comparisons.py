"""Two alternatives set against each other, and the test of their difference."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from results_store.analysis.pooling import Need, Pool
from results_store.analysis.seed_groups import SeedGroup, best_on_dev, best_on_test, varying
from results_store.analysis.significance import ALPHA, Estimate, System, difference, holm, opposed
from results_store.axes.registry import AXES, DIRECTION, EXAMPLES, axis_of
from results_store.grouping import grouped
from results_store.report.wording import counted, listed, pair_label, pair_words, setting_words

OVERALL, ZERO_SHOT = "overall", "zero-shot"


@dataclass(frozen=True)
class Alternative:
    """One side of a comparison: its name in a sentence, and the finished settings from which its best is chosen."""

    name: str
    candidates: Sequence[SeedGroup]

    def choice_words(self, chosen: SeedGroup) -> str:
        """Say what sets the chosen setting apart from the other candidates."""
        several = len({each.first.experiment for each in self.candidates}) > 1
        axes = {axis: chosen.first.axes[axis] for axis in varying(self.candidates) if axis in chosen.first.axes}
        return " with ".join(filter(None, [chosen.first.experiment if several else "", setting_words(axes)]))

    def full_name(self, chosen: SeedGroup) -> str:
        return f"{self.name} ({words})" if (words := self.choice_words(chosen)) else self.name


Contrast = tuple[Alternative, Alternative]


class Match(NamedTuple):
    """One language's settings on both sides that have these values of `axes`, and the pair that was chosen."""

    axes: Mapping[str, str]
    candidates: tuple[Sequence[SeedGroup], Sequence[SeedGroup]]
    pair: tuple[SeedGroup, SeedGroup]


class Place(NamedTuple):
    """Where a test holds, in phrases such as `for Hindi to English`, `on flores` and `with 500 examples`."""

    pair: str
    over: str
    """What it averages over."""
    test_set: str
    conditions: str

    def words(self, beside: "Place | None" = None, *, brief: bool = False) -> str:
        """Leave out what it has in common with the place `beside` it."""
        pair, over, *others = (each if each not in (beside or ()) else "" for each in self)
        over = over and (f"across {over.replace('matched ', '')}" if brief else f"averaged over {over}")
        text = " ".join(filter(None, [pair, over, *others] if brief else [over, pair, *others]))
        return text.replace(f" {ZERO_SHOT}", f", {ZERO_SHOT}") or "with the best settings"


class Tested:
    """The first side's score minus the second's, as the mean over their matches."""

    estimate: Estimate | None
    corrected_p: float | None = None
    """It is set by `correct`, once the whole family of tests is known."""
    chosen_on = "dev"
    test_set = ""
    """The test set's name, where the question has several."""
    axes: Sequence[str] = ()
    """The axes that vary in the question."""

    def __init__(self, sides: Contrast, matches: Sequence[Match]) -> None:
        self.sides, self.matches, self.pairs = sides, matches, [match.pair for match in matches]
        self.setting = self.pairs[0][0]
        """Any one setting, for what all have in common."""
        self.by_setting = list(grouped(matches, lambda match: tuple(match.axes.values())).values())
        self.languages = list(dict.fromkeys(first.first.language for first, _ in self.pairs))
        self.is_overall = len(self.languages) > 1
        self.means = fmean(self._scores(0)), fmean(self._scores(1))
        self.gain = self.means[0] - self.means[1]
        self.size, self.names = abs(self.gain), (sides[0].name, sides[1].name)
        self.scope = scope(self.setting)
        self.is_better = self.setting.scorer.sign * self.gain > 0
        self.has_one_seed = any(side.has_one_seed for pair in self.pairs for side in pair)
        self.joins_seeds = any(side.joins_seeds for pair in self.pairs for side in pair)

    @cached_property
    def pool(self) -> Pool:
        return Pool([[(self._system(a), self._system(b)) for _, _, (a, b) in own] for own in self.by_setting])

    @cached_property
    def conditions(self) -> dict[str, object]:
        """The values that all candidates of both sides have here, and not everywhere in the question."""
        candidates = [each for match in self.matches for side in match.candidates for each in side]
        own, free = self.setting.first.axes, varying(candidates)
        return {axis: own[axis] for axis in self.axes if axis in own and axis not in (*free, DIRECTION)}

    @cached_property
    def place(self) -> Place:
        result, count = self.setting.first, len(self.by_setting)
        over = [f"{count} matched settings"] if count > 1 else []
        if self.is_overall:
            over += [counted(len(self.languages), "language") + (" written" if result.direction.is_reversed else "")]
        pair = "" if self.is_overall else f"for {pair_words(result)}"
        is_zero_shot = all(side.finished[0].is_zero_shot for pair in self.pairs for side in pair)
        own = setting_words({key: each for key, each in self.conditions.items() if key != EXAMPLES or not is_zero_shot})
        conditions = " ".join(filter(None, [ZERO_SHOT if is_zero_shot else "", own and f"with {own}"]))
        return Place(pair, listed(over), self.test_set and f"on {self.test_set}", conditions)

    @property
    def label(self) -> str:
        """Its language pair, as `hi→en`. Several are `overall`, or `en→all` out of the target."""
        result = self.setting.first
        if not self.is_overall:
            return pair_label(result)
        return f"{result.labels.code(result.direction.source)}→all" if result.direction.is_reversed else OVERALL

    @property
    def mixes_amounts(self) -> bool:
        """Whether it averages over several amounts of data."""
        return any(_amounts(self.setting) != _amounts(first) for first, _ in self.pairs)

    @property
    def is_expected(self) -> bool:
        """Whether one side simply has more data."""
        return any(_amounts(first) != _amounts(second) for first, second in self.pairs)

    @cached_property
    def is_identical(self) -> bool:
        """Whether both sides wrote the very same translations."""
        return self.estimate is not None and all(first.outputs == second.outputs for first, second in self.pairs)

    @property
    def gain_on_test(self) -> float:
        """The gain if each side's setting were chosen on test."""
        return fmean(
            fmean(best_on_test(ours).mean - best_on_test(theirs).mean for _, (ours, theirs), _ in own)
            for own in self.by_setting
        )

    @property
    def is_significant(self) -> bool:
        return self.corrected_p is not None and self.corrected_p < ALPHA

    @property
    def is_paired_by_seed(self) -> bool:
        kin = (len(a.scores) > 1 and System.is_kin_of(*opposed(a.system, b.system)) for a, b in self.pairs)
        return self.estimate is not None and all(kin)

    @cached_property
    def need(self) -> Need | None:
        """What it would take to detect a difference of one point. None unless the test detected nothing.

        More seeds would make another ensemble, and not a better measure of this one.
        """
        if not self.estimate or self.is_significant or self.joins_seeds or self.is_identical:
            return None
        return Need("unknown") if self.has_one_seed else self.pool.need(self.setting.scorer.measured_by.point)

    def test_data(self) -> dict[str, Any]:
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
            "identical": self.is_identical,
            "paired_by_seed": self.is_paired_by_seed,
            "limited_by": self.need.limit if self.need else None,
            "seeds_needed": self.need.seeds if self.need else None,
        }

    def as_data(self) -> dict[str, Any]:
        result, language = self.setting.first, OVERALL if self.is_overall else self.languages[0]
        direction = result.direction_for(language)
        return {
            "language": language,
            "test_set": result.test_set,
            "chosen_on": self.chosen_on,
            "first": self._side_data(0),
            "second": self._side_data(1),
            **self.test_data(),
            "difference_best_on_test": self.gain_on_test,
            "source_language": direction.source or None,
            "target_language": direction.target or None,
            **self.further_data(),
        }

    def _system(self, setting: SeedGroup) -> System:
        return setting.system

    def _scores(self, side: int) -> list[float]:
        return [fmean(match.pair[side].mean for match in own) for own in self.by_setting]

    def _side_data(self, side: int) -> dict[str, Any]:
        """Return what all of a side's settings have in common, and the score of each."""
        own, *others = ({"experiment": pair[side].first.experiment, **pair[side].coordinates} for pair in self.pairs)
        common = {key: value for key, value in own.items() if all(each.get(key) == value for each in others)}
        return {**common, "scores": self._scores(side)}


class Comparison(Tested):
    """The best setting of each side. It is tested only if both were chosen on dev, and scored alike."""

    def __init__(self, sides: Contrast) -> None:
        candidates = sides[0].candidates, sides[1].candidates
        first, second = map(best_on_dev, candidates)
        if not (first and second):
            self.chosen_on, (first, second) = "test", map(best_on_test, candidates)
        super().__init__(sides, [Match({}, candidates, (first, second))])
        self.pair = first, second
        self.choices = [side.choice_words(chosen) for side, chosen in zip(sides, self.pair, strict=True)]
        is_testable = self.chosen_on == "dev" and are_paired(first, second)
        self.estimate = difference(first.system, second.system) if is_testable else None

    def _side_data(self, side: int) -> dict[str, Any]:
        return super()._side_data(side) | {"scores": self.pair[side].scores}


def correct(tests: Iterable[Tested]) -> None:
    """Apply Holm's correction to all these tests together, so that any claim among them is wrong 5% of the time.

    The best settings, the pooled effects of single languages and the overall effects each have an equal share.
    """
    p_values = {test: test.estimate.p for test in tests if test.estimate}
    sizes = Counter(sorts := [(type(test), test.is_overall) for test in p_values])
    for test, p in zip(p_values, holm(list(p_values.values()), [1 / sizes[each] for each in sorts]), strict=True):
        test.corrected_p = p


def scope(setting: SeedGroup) -> tuple[str, ...]:
    """Return what scores must have in common to be averaged."""
    return setting.first.scope, *setting.at(axis for axis in setting.first.axes if axis_of(axis).changes_scoring)


def _amounts(setting: SeedGroup) -> tuple[str, ...]:
    return setting.at(key for key, axis in AXES.items() if axis.is_amount)


def are_paired(first: SeedGroup, second: SeedGroup) -> bool:
    """Whether both were scored in the same way against the same stored references."""
    ways = set()
    for result in (*first.finished, *second.finished):
        if not result.evidence:
            return False
        ways.add((result.evidence.reference_checksums, result.scorer(first.metric)))
    return len(ways) == 1
