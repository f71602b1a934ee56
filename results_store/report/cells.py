"""Results grouped over their seeds."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, TypeVar

from results_store.results import Result
from results_store.scores import MetricName

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Setting:
    """One language and one value of every axis, with a result for each seed."""

    results: Sequence[Result]
    metric: MetricName

    @property
    def coordinates(self) -> Mapping[str, Any]:
        return {"language": self.results[0].language, **self.results[0].axes}

    @property
    def finished(self) -> list[Result]:
        return [result for result in self.results if self.metric in result.test]

    @property
    def scores(self) -> list[float]:
        return [result.test[self.metric].score for result in self.finished]

    @property
    def mean(self) -> float:
        return fmean(self.scores)

    @property
    def deviation(self) -> float | None:
        """The sample standard deviation over seeds."""
        return stdev(scores) if len(scores := self.scores) > 1 else None

    def at(self, axes: Iterable[str]) -> tuple[str, ...]:
        coordinates = self.coordinates
        return tuple(axis_text(coordinates.get(axis)) for axis in axes)

    def text(self) -> str:
        done, planned = len(self.finished), len(self.results)
        count = f" ({done}/{planned})" if done < planned else ""
        spread = "" if self.deviation is None else f" ± {self.deviation:.2f}"
        return f"{self.mean:.2f}{spread}{count}" if done else count.strip()


def settings_of(results: Iterable[Result], metric: MetricName) -> list[Setting]:
    groups = grouped(results, lambda each: (each.experiment, each.test_set, each.language, str(each.axes)))
    return [Setting(group, metric) for group in groups.values()]


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def axis_text(value: object) -> str:
    """An axis value as trial names and tables write it."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def axes_text(axes: Mapping[str, object]) -> str:
    return ",".join(f"{axis}={axis_text(value)}" for axis, value in axes.items())
