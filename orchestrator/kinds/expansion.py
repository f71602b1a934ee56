"""From one experiment's axes to its points, and from a point to a trial."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from typing import Any

from orchestrator.data.plan import DataPlan
from orchestrator.grid.document import GridDocument, Keys, suggestion
from orchestrator.grid.experiment import ExperimentKeys
from orchestrator.grid.schema import Settings
from orchestrator.grid.validation import validate
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import characters_per_word, script_code
from preprocess.text.scripts import changes
from preprocess.text.sizes import format_size
from results_store.storage.step import Step
from results_store.studies.naming import axis_text, trial_name
from results_store.studies.study import Evaluation
from trainables.steps import Analysing, LanguagePair, Training, Translating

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
    experiment: ExperimentKeys
    data: DataPlan
    document: GridDocument
    candidates: Sequence[PlannedTrial] = ()
    """The trials of the parent experiment."""

    def keys(self, *below: str) -> Keys:
        return ("experiments", self.name, *below)

    def points(self, inherited: Settings) -> list[Point]:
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
        all_settings = [self._settings(inherited, values) for values in swept]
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

    def evaluations(
        self,
        model: Training,
        language: str,
        settings: Settings,
        corpora: Mapping[str, Step],
        as_read: Callable[[Step], Step],
    ) -> Iterator[Evaluation]:
        """`as_read` turns a held-out set in its own script into what the model is given."""
        data, decode, punctuation = self.data, settings.decode, settings.clean.punctuation
        dev = Translating(model, as_read(data.dev(language, punctuation)), decode)
        leaks = {trained: data.leaks(corpus, language, punctuation) for trained, corpus in corpora.items()}
        for name, held_out in data.tests(language, punctuation).items():
            test = Translating(model, as_read(held_out), decode)
            yield Evaluation(language=language, test_set=name, test=test, dev=dev, held_out=held_out, leaks=leaks)

    def trial(
        self,
        point: Point,
        languages: Sequence[str],
        model: Training,
        script: str,
        corpora: Mapping[str, Step],
        *,
        parent: PlannedTrial | None = None,
        evaluations: Iterable[Evaluation] | None = None,
        analysis: Analysing | None = None,
        other_scripts: Sequence[str] = (),
    ) -> PlannedTrial:
        """Unless other `evaluations` are given, the trial evaluates `model` on `languages` in `script`."""
        data, settings = self.data, point.settings
        if evaluations is None:
            readers = {each: partial(_in_script, data, each, script) for each in languages}
            evaluations = chain(
                *(self.evaluations(model, each, settings, corpora, readers[each]) for each in languages)
            )
        texts = {each: data.train(each, settings.clean) for each in languages if data.grid.corpora[each].train}
        counts = {
            language: data.token_counts(data.in_script(text, language, script), model.vocabulary)
            for language, text in {**corpora, **texts}.items()
        }
        return PlannedTrial(
            name=trial_name(self.name, languages, point.axes, model.seed),
            experiment=self.name,
            kind=self.experiment.kind,
            languages=tuple(languages),
            axes=point.axes,
            seed=model.seed,
            parent=parent.name if parent else None,
            bleu=settings.bleu,
            model=model,
            trains=not parent or model is not parent.model,
            evaluations=tuple(evaluations),
            analysis=analysis,
            keep=self.experiment.keep or data.grid.keep,
            token_counts=counts,
            settings=settings,
            script=script,
            corpora=corpora,
            target=data.grid.target,
            variants=data.grid.variants,
            alike_scripts=tuple(
                other
                for other in (parent.alike_scripts if parent else other_scripts)
                if not any(changes(other, language) for language in languages)
            ),
        )

    def _settings(self, inherited: Settings, swept: Mapping[str, Any]) -> Settings:
        """The kind's defaults, under the grid's or the parent's settings, under the experiment's, under the axes'."""
        defaults = {**_target_defaults(self.data.grid.target), **self.experiment.defaults}
        merged = {
            section: defaults.get(section, {})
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

        return validate(Settings, merged, self.document, locate)


def _target_defaults(target: str) -> dict[str, dict[str, Any]]:
    """Without spaces, the usual tokeniser takes a whole sentence for one word, and a perfect translation scores 0."""
    if not characters_per_word(target):
        return {}
    return {"bleu": {"tokenize": "zh" if script_code(target) in ("Hans", "Hant") else "char"}}


def _in_script(data: DataPlan, language: str, script: str, corpus: Step) -> Step:
    return data.in_script(corpus, language, script)


def _printed(own: Any) -> dict[str, Any]:
    return {axis: format_size(value) if axis in _SIZE_AXES and isinstance(value, int) else value for axis, value in own}


def _setting(settings: Settings, axis: str) -> Any:
    section, name = axis.split(".")
    value = getattr(getattr(settings, section), name)
    return list(value) if isinstance(value, tuple) else value
