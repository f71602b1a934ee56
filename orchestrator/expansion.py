"""From one experiment's axes to its points, and from a point to a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from orchestrator.data_plan import DataPlan
from orchestrator.grid_file import GridDocument, Keys, suggestion
from orchestrator.kinds.base import Experiment, PlannedTrial
from orchestrator.schema import Settings
from orchestrator.validation import validate
from preprocess.sizes import format_size
from results_store.report.cells import axis_text
from results_store.step import Step
from results_store.study import Evaluation
from trainables.steps import LanguagePair, Training, Translating

_SIZE_AXES = ("vocab", "examples")
_SETTINGS = [f"{section}.{name}" for section, part in Settings() for name in type(part).model_fields]


@dataclass(frozen=True)
class Point:
    """One value of every axis."""

    own: Any
    """The kind's `Axes`."""
    settings: Settings
    axes: Mapping[str, Any]
    """As they are printed."""


@dataclass(frozen=True)
class Expansion:
    name: str
    experiment: Experiment
    data: DataPlan
    document: GridDocument

    def keys(self, *below: str) -> Keys:
        return ("experiments", self.name, *below)

    def points(self) -> list[Point]:
        grid, form = self.experiment.grid, self.experiment.Axes
        for axis in grid:
            if axis not in (known := [*form.model_fields, *_SETTINGS]):
                dotted = [name for name in _SETTINGS if name.endswith(f".{axis}")]
                advice = suggestion(dotted[0] if dotted else axis, known)
                raise self.document.error(self.keys("grid", axis), f'unknown key "{axis}"; {advice}')
        own_names, dotted_names = [axis for axis in form.model_fields if axis in grid], [*filter(_SETTINGS.count, grid)]
        own_points = [
            validate(
                form, dict(zip(own_names, values, strict=True)), self.document, lambda keys: self.keys("grid", *keys)
            )
            for values in product(*map(grid.__getitem__, own_names))
        ]
        swept = [
            dict(zip(dotted_names, values, strict=True)) for values in product(*map(grid.__getitem__, dotted_names))
        ]
        all_settings = [self._settings(values) for values in swept]
        points = [
            Point(own, settings, {**_printed(own), **{axis: _setting(settings, axis) for axis in dotted_names}})
            for own in own_points
            for settings in all_settings
        ]
        for axis in grid:
            if len({axis_text(point.axes[axis]) for point in points}) < len(grid[axis]):
                raise self.document.error(self.keys("grid", axis), f"{axis} lists a value twice; remove one")
        return points

    def pair(self, language: str, script: str, vocabulary: Step, settings: Settings) -> LanguagePair:
        train = self.data.in_script(self.data.train(language, settings.clean), language, script)
        dev = self.data.in_script(self.data.dev(language, settings.clean.punctuation), language, script)
        return LanguagePair(language, train, self.data.token_ids(train, vocabulary), dev)

    def trial(
        self, point: Point, languages: Sequence[str], model: Training, script: str, corpora: Mapping[str, Step]
    ) -> PlannedTrial:
        """The trial that evaluates `model` on `languages`."""
        data, decode, punctuation = self.data, point.settings.decode, point.settings.clean.punctuation
        evaluations = []
        for language in languages:
            dev = Translating(model, data.in_script(data.dev(language, punctuation), language, script), decode)
            leaks = {trained: data.leaks(corpus, language, punctuation) for trained, corpus in corpora.items()}
            for name, held_out in data.tests(language, punctuation).items():
                test = Translating(model, data.in_script(held_out, language, script), decode)
                evaluations.append(
                    Evaluation(language=language, test_set=name, test=test, dev=dev, held_out=held_out, leaks=leaks)
                )
        axes = ",".join(f"{axis}={axis_text(value)}" for axis, value in point.axes.items())
        return PlannedTrial(
            name=f"{self.name}/{'+'.join(languages)}/{axes}/seed={model.seed}",
            experiment=self.name,
            kind=self.experiment.kind,
            languages=tuple(languages),
            axes=point.axes,
            seed=model.seed,
            parent=None,
            bleu=point.settings.bleu,
            model=model,
            evaluations=tuple(evaluations),
            settings=point.settings,
            script=script,
            corpora=corpora,
        )

    def _settings(self, swept: Mapping[str, Any]) -> Settings:
        """The grid's settings, under the experiment's, under the axes'."""
        base = self.data.grid
        merged = {
            section: getattr(base, section).model_dump(exclude_unset=True) | getattr(self.experiment, section)
            for section in Settings.model_fields
        }
        for axis, value in swept.items():
            section, name = axis.split(".")
            merged[section][name] = value

        def locate(keys: Keys) -> Keys:
            axis = ".".join(keys[:2])
            return self.keys("grid", axis) if axis in swept else self.keys(*keys)

        return validate(Settings, merged, self.document, locate)


def _printed(own: Any) -> dict[str, Any]:
    return {axis: format_size(value) if axis in _SIZE_AXES and isinstance(value, int) else value for axis, value in own}


def _setting(settings: Settings, axis: str) -> Any:
    section, name = axis.split(".")
    value = getattr(getattr(settings, section), name)
    return list(value) if isinstance(value, tuple) else value
