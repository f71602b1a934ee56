"""From one experiment's axes to its points."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from operator import attrgetter
from typing import Any

from orchestrator.data.plan import DataPlan
from orchestrator.grid.document import GridDocument, Keys, suggestion
from orchestrator.grid.experiment import ExperimentKeys
from orchestrator.grid.schema import Settings
from orchestrator.grid.validation import validate
from preprocess.text.scripts import ORIGINAL, changes
from preprocess.text.sizes import format_size
from results_store.axes.registry import axis_of
from results_store.studies.naming import axis_text

_SETTINGS = [f"{section}.{name}" for section, part in Settings() for name in type(part).model_fields]


@dataclass(frozen=True)
class Point:
    """One value of every axis."""

    own: Any
    """The kind's `Axes`."""
    settings: Settings
    axes: Mapping[str, Any]
    """The values as trial names and tables print them. An axis whose default is None is here only if it is written."""


@dataclass(frozen=True)
class Sweep:
    name: str
    experiment: ExperimentKeys
    data: DataPlan
    document: GridDocument

    def keys(self, *below: str) -> Keys:
        return ("experiments", self.name, *below)

    def sets(self, setting: str) -> bool:
        """Whether the experiment itself sweeps or overrides it."""
        section, name = setting.split(".")
        return setting in self.experiment.grid or name in getattr(self.experiment, section)

    def keys_of(self, setting: str) -> Keys:
        """Return the keys under which a setting is written: the experiment's, or else the grid's."""
        if setting in self.experiment.grid:
            return self.keys("grid", setting)
        return self.keys(*setting.split(".")) if self.sets(setting) else tuple(setting.split("."))

    def warn(self, setting: str, message: str) -> None:
        self.data.warnings[f"{self.document.place(self.keys_of(setting))}: {setting} {message}"] = None

    def points(self, inherited: Settings) -> list[Point]:
        grid, form = self.experiment.grid, self.experiment.Axes
        for axis in grid:
            if axis not in (known := [*form.model_fields, *_SETTINGS]):
                dotted = [name for name in _SETTINGS if name.endswith(f".{axis}")]
                advice = suggestion(dotted[0] if dotted else axis, known)
                raise self.document.error(self.keys("grid", axis), f'unknown key "{axis}"; {advice}')
        own_names, dotted_names = (
            [axis for axis in form.model_fields if axis in grid],
            [axis for axis in grid if axis in _SETTINGS],
        )

        def combinations(axes: Sequence[str]) -> list[dict[str, Any]]:
            return [dict(zip(axes, values, strict=True)) for values in product(*(grid[axis] for axis in axes))]

        own_points = [
            validate(form, values, self.document, lambda keys: self.keys("grid", *keys))
            for values in combinations(own_names)
        ]
        points = []
        for own, settings in product(
            own_points, [self._settings(inherited, each) for each in combinations(dotted_names)]
        ):
            values = {axis: value for axis, value in own if axis in grid or value is not None}
            values |= {axis: attrgetter(axis)(settings) for axis in dotted_names}
            points.append(Point(own, settings, {axis: _printed(axis, value) for axis, value in values.items()}))
        for axis in grid:
            if len({axis_text(point.axes[axis]) for point in points}) < len(grid[axis]):
                raise self.document.error(self.keys("grid", axis), f"{axis} lists a value twice; remove one")
        return points

    def _settings(self, inherited: Settings, swept: Mapping[str, Any]) -> Settings:
        """Merge the kind's defaults, the grid's or the parent's settings, the experiment's and the swept values."""
        merged = {
            section: self.experiment.defaults.get(section, {})
            | getattr(inherited, section).model_dump(exclude_unset=True)
            | getattr(self.experiment, section)
            for section in Settings.model_fields
        }
        for axis, value in swept.items():
            section, name = axis.split(".")
            merged[section][name] = value

        def locate(keys: Keys) -> Keys:
            axis = ".".join(keys[:2])
            return self.keys("grid", axis) if axis in swept else self.keys(*keys)

        settings = validate(Settings, merged, self.document, locate)
        return settings.model_copy(update={"bleu": settings.bleu.for_language(self.data.grid.target)})


def in_distinct_scripts(points: Sequence[Point], languages: Sequence[str]) -> Iterator[tuple[Point, list[str]]]:
    """Leave out the points whose script changes none of these languages, if the original script is among them.

    Each point comes with the scripts that it may stand in for.
    """
    scripts = dict.fromkeys(point.own.script for point in points)
    for point in points:
        if (script := point.own.script) == ORIGINAL:
            yield point, [each for each in scripts if each != ORIGINAL]
        elif ORIGINAL not in scripts or any(changes(script, each) for each in languages):
            yield point, []


def _printed(axis: str, value: Any) -> Any:
    if axis_of(axis).is_size and isinstance(value, int):
        return format_size(value)
    return list(value) if isinstance(value, tuple) else value
