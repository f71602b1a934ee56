"""From one experiment's axes to its points, and from a point to a trial."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from orchestrator.data.plan import DataPlan
from orchestrator.grid.document import GridDocument, Keys, suggestion
from orchestrator.grid.experiment import ExperimentKeys
from orchestrator.grid.schema import Settings
from orchestrator.grid.validation import validate
from orchestrator.kinds.direction import INWARD, Ways
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.scripts import ORIGINAL, UROMAN, changes
from preprocess.text.sizes import format_size
from results_store.storage.step import Step
from results_store.studies.naming import axis_text, trial_name
from results_store.studies.study import Evaluation
from trainables.steps import Analysing, LanguagePair, Output, Training, Translating

_SIZE_AXES = ("vocab", "examples", "data.pairs", "tokeniser.extend")
_SHOWN_IF_WRITTEN = ("direction",)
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

    def sets(self, setting: str) -> bool:
        """Whether the experiment itself sweeps or overrides it."""
        section, name = setting.split(".")
        return setting in self.experiment.grid or name in getattr(self.experiment, section)

    def keys_of(self, setting: str) -> Keys:
        """Where the experiment gives it, or else the grid."""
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
            Point(own, settings, {**_printed(own, grid), **{axis: _setting(settings, axis) for axis in dotted_names}})
            for own in own_points
            for settings in all_settings
        ]
        for axis in grid:
            if len({axis_text(point.axes[axis]) for point in points}) < len(grid[axis]):
                raise self.document.error(self.keys("grid", axis), f"{axis} lists a value twice; remove one")
        return points

    def pair(self, language: str, script: str, vocabulary: Step, settings: Settings) -> LanguagePair:
        """Into the target, from all of the language's training data."""
        return self.pairs(
            {language: self.data.train(language, settings.clean)}, script, vocabulary, settings, INWARD, ()
        )[0]

    def pairs(
        self,
        corpora: Mapping[str, Step],
        script: str,
        vocabulary: Step,
        settings: Settings,
        ways: Ways,
        tags: Sequence[str],
    ) -> tuple[LanguagePair, ...]:
        """Of corpora in their own scripts, each of these ways."""
        data, found = self.data, []
        for is_outward, (language, corpus) in product(ways, corpora.items()):
            train, dev = data.in_script(corpus, language, script), data.dev(language, settings.clean.punctuation)
            known = (language, train, data.token_ids(train, vocabulary))
            if is_outward:
                output = self._output(language, script, 1 + tags.index(language), settings)
                found.append(LanguagePair(*known, data.reversed(dev), output, settings.bleu.for_language(language)))
            else:
                found.append(LanguagePair(*known, data.in_script(dev, language, script)))
        return tuple(found)

    def evaluations(
        self,
        model: Training,
        language: str,
        settings: Settings,
        corpora: Mapping[str, Step],
        as_read: Callable[[Any], Step],
        output: Output | None = None,
    ) -> Iterator[Evaluation]:
        """`as_read` turns a held-out set in its own script into what the model is given."""
        data, decode, punctuation = self.data, settings.decode, settings.clean.punctuation
        dev = Translating(model, as_read(data.dev(language, punctuation)), decode, output)
        leaks = {trained: data.leaks(corpus, language, punctuation) for trained, corpus in corpora.items()}
        way: dict[str, Any] = {"outward": True, "bleu": settings.bleu.for_language(language)} if output else {}
        for name, held_out in data.tests(language, punctuation).items():
            test = Translating(model, as_read(held_out), decode, output)
            yield Evaluation(
                language=language, test_set=name, test=test, dev=dev, held_out=held_out, leaks=leaks, **way
            )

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
        ways: Ways = INWARD,
    ) -> PlannedTrial:
        """Unless other `evaluations` are given, the trial evaluates `model` on `languages` in `script`.

        A child translates its parent's `ways`.
        """
        data, settings, ways = self.data, point.settings, parent.ways if parent else ways
        if evaluations is None:
            evaluations = self._plain_evaluations(model, languages, script, settings, corpora, ways)
        # A child may clean a parent's language in another way.
        others = (each for each in languages if data.grid.corpora[each].train and (parent or each not in corpora))
        texts = {each: data.train(each, settings.clean) for each in others}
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
            ways=ways,
            alike_scripts=tuple(
                other
                for other in (parent.alike_scripts if parent else other_scripts)
                if not any(changes(other, language) for language in languages)
            ),
        )

    def _plain_evaluations(
        self,
        model: Training,
        languages: Sequence[str],
        script: str,
        settings: Settings,
        corpora: Mapping[str, Step],
        ways: Ways,
    ) -> Iterator[Evaluation]:
        for is_outward, language in product(ways, languages):
            output = self._output(language, script, model.tag_for(language), settings) if is_outward else None
            as_read = self.data.reversed if is_outward else partial(_in_script, self.data, language, script)
            yield from self.evaluations(model, language, settings, corpora, as_read, output)

    def _output(self, language: str, script: str, tag: int, settings: Settings) -> Output:
        script = script if changes(script, language) else ORIGINAL
        if script == UROMAN:
            raise self.document.error(
                self.keys("grid", "script"),
                f"uroman has no way back, so a model that writes {language} in it cannot be scored; use latin for an "
                f"Indic script, or give uroman an experiment of its own with direction to-{self.data.grid.target}",
            )
        return Output(language, script, tag, settings.clean.punctuation)

    def _settings(self, inherited: Settings, swept: Mapping[str, Any]) -> Settings:
        """The kind's defaults, under the grid's or the parent's settings, under the experiment's, under the axes'."""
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


def _in_script(data: DataPlan, language: str, script: str, corpus: Step) -> Step:
    return data.in_script(corpus, language, script)


def _printed(own: Any, grid: Mapping[str, Any]) -> dict[str, Any]:
    return {axis: _sized(axis, value) for axis, value in own if axis in grid or axis not in _SHOWN_IF_WRITTEN}


def _sized(axis: str, value: Any) -> Any:
    return format_size(value) if axis in _SIZE_AXES and isinstance(value, int) else value


def _setting(settings: Settings, axis: str) -> Any:
    section, name = axis.split(".")
    value = getattr(getattr(settings, section), name)
    return list(value) if isinstance(value, tuple) else _sized(axis, value)
