"""From a grid to its trials. Needs no data, no torch and no Ray."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from orchestrator.data.monolingual import MonolingualText
from orchestrator.data.plan import DataPlan, FileDigests
from orchestrator.grid.document import GridDocument, read_grid, suggestion
from orchestrator.grid.schema import Grid
from orchestrator.grid.validation import validate
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.registry import KINDS
from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.contests import contests
from orchestrator.planning.tables import with_tables
from results_store.errors import StoreError
from results_store.published import Published, load_published
from results_store.report.results_file import ResultsFile
from results_store.storage.step import closure
from results_store.studies.contests import Contest
from results_store.studies.study import CorpusSplit, Study
from results_store.studies.trial import Trial

MOST_TRIALS = 100_000


@dataclass(frozen=True)
class Plan:
    study: Study
    trials: Sequence[PlannedTrial]
    data: DataPlan


def make_plan(document: GridDocument, file_digests: FileDigests) -> Plan:
    @cache
    def other(grid: str) -> Study:
        return _without_tables(read_grid(grid), file_digests).study

    plan = _without_tables(document, file_digests)
    return replace(plan, study=with_tables(plan.study, plan.data.grid, document, other))


def _without_tables(document: GridDocument, file_digests: FileDigests) -> Plan:
    grid = validate(Grid, document.data, document, lambda keys: keys)
    data = DataPlan(grid, document, file_digests)
    experiments = {name: _experiment(name, grid, document) for name in grid.experiments}
    expanded: dict[str, list[PlannedTrial]] = {}
    outside: dict[str, list[Trial]] = {}
    held: list[Contest] = []

    def expand(name: str, children: tuple[str, ...]) -> list[PlannedTrial]:
        if name not in expanded:
            experiment, parents = experiments[name], {}
            for key, parent in experiment.parent_experiments().items():
                keys = ("experiments", name, key)
                if parent not in experiments:
                    raise document.error(keys, f'no experiment "{parent}"; {suggestion(parent, experiments)}')
                if parent in (*children, name):
                    raise document.error(keys, f'"{name}" descends from itself; give it another parent')
                parents[parent] = expand(parent, (*children, name))
                if parent in outside:
                    raise document.error(keys, f'"{parent}" has no model to start from; choose another parent')
            tested_on = partial(_tested_on, experiments, name)
            expansion = Expansion(name, experiment, data, document, parents=parents, tested_on=tested_on)
            size = math.prod(map(len, experiment.grid.values())) * experiment.trials_per_point(expansion)
            if (total := size + sum(map(len, expanded.values()))) > MOST_TRIALS:
                message = f'"{name}" brings the grid to {total:,} trials, and {MOST_TRIALS:,} is the most; split it'
                raise document.error(expansion.keys("grid"), message)
            expanded[name] = list(experiment.trials(expansion))
            held.extend(contests(expansion, expanded[name]))
            if given := list(experiment.outside_trials(expansion)):
                outside[name] = given
        return expanded[name]

    for name in experiments:
        expand(name, ())
    trials = [trial for own in expanded.values() for trial in own]
    every = [trial for name, own in expanded.items() for trial in (*own, *outside.get(name, ()))]
    _check_names(every, grid, document)
    _warn_of_sets(every, data)
    cleaning = {language: grid.clean for trial in every for language in trial.languages}
    cleaning |= {language: trial.settings.clean for trial in reversed(trials) for language in trial.languages}
    corpora = [split for each in grid.corpora if each in cleaning for split in data.splits(each, cleaning[each])]
    study = Study(
        name=document.name,
        target=grid.target,
        metrics=grid.metric_names,
        trials=every,
        corpora=[*corpora, *_texts_read(trials, grid)],
        grid=document.data,
        published=_published(grid, document),
        variants=grid.variants,
        origin=document.file,
        overrides=document.overrides,
        contests=held,
    )
    return Plan(study, trials, data)


def _texts_read(trials: Sequence[Trial], grid: Grid) -> list[CorpusSplit]:
    """The monolingual texts that these trials read, each as the first of them cleans it."""
    steps = closure(step for trial in trials if grid.monolingual for step in trial.needed_steps())
    texts = {step.language: step for step in reversed(steps) if isinstance(step, MonolingualText)}
    return [texts[language].as_split() for language in grid.monolingual if language in texts]


def _tested_on(experiments: Mapping[str, Experiment], name: str, languages: Sequence[str]) -> frozenset[str]:
    """The languages that a model of `languages` is tested on, itself or through descendants.

    A child's `where` counts only by `language`, so that an experiment's models of the same languages have one data set.
    """
    tested = frozenset(languages)
    for child_name, child in experiments.items():
        if name in child.parent_experiments().values() and child.takes(languages):
            tested |= _tested_on(experiments, child_name, child.languages_used() or languages)
    return tested


def _check_names(trials: Sequence[Trial], grid: Grid, document: GridDocument) -> None:
    """A launch schedules trials by name, and a table averages those whose names differ only in the seed."""
    seen, metrics = set(), set(grid.metric_names)
    for trial in trials:
        if trial.name in seen:
            message = f"two trials would be called {trial.name}; choose among their parents with `where`"
            raise document.error(("experiments", trial.experiment), message)
        seen.add(trial.name)
        for name in trial.axes.keys() & metrics:
            raise document.error(("metrics",), f'"{name}" is an axis; give the variant another name')


def _warn_of_sets(trials: Sequence[Trial], data: DataPlan) -> None:
    """Warn of the languages that have only dev scores, and of each blind set that no model translates."""
    grid, document, written = data.grid, data.document, data.document.languages["corpora"]
    own = [each for trial in trials if trial.has_model for each in trial.evaluations]
    if on_dev := dict.fromkeys(each.language for each in own if each.role == "dev"):
        data.warnings[
            f"{document.place(('corpora',))}: no test set with references for {', '.join(on_dev)}, so the scores are "
            "dev scores, on which settings and weights are chosen"
        ] = None
    translated = {(each.language, each.test_set) for each in own if each.role == "blind"}
    for language, corpus in grid.corpora.items():
        for name, side in corpus.blind_sets().items():
            if (language, name) not in translated:
                way = f"{'from' if side == 'target' else 'to'}-{grid.target}"
                place = document.place(("corpora", written[language], "test"))
                data.warnings[
                    f'{place}: no model translates the blind set "{name}" of {language}, which has only a `{side}`; '
                    f"give an experiment on {language} the direction {way}"
                ] = None


def _published(grid: Grid, document: GridDocument) -> Published | None:
    if not grid.published:
        return None
    try:
        published = load_published(grid.published)
        ResultsFile(published.scores, grid.published, grid.metric_names).refuse_unclear_scale()
    except StoreError as error:
        raise document.error(("published",), str(error)) from None
    return published


def _experiment(name: str, grid: Grid, document: GridDocument) -> Experiment:
    keys, written = ("experiments", name), grid.experiments[name]
    if "kind" not in written:
        raise document.error(keys, f'experiment "{name}" has no "kind"; give one of: {", ".join(KINDS)}')
    if (kind := str(written["kind"])) not in KINDS:
        raise document.error((*keys, "kind"), f'unknown kind "{kind}"; {suggestion(kind, KINDS)}')
    experiment = validate(KINDS[kind], written, document, lambda below: (*keys, *below))
    synthetic = [("grid", axis) for axis in experiment.grid if axis.startswith("synthetic.")]
    if not experiment.has_teacher and (synthetic or experiment.synthetic):
        message = f"a {kind} trial has no synthetic pairs; set this on a back_translation or distillation experiment"
        raise document.error((*keys, *(synthetic[0] if synthetic else ["synthetic"])), message)
    for language in experiment.languages_used():
        if language not in grid.corpora:
            message = (
                f'language "{language}" has no corpus; add it to corpora, or choose from: {", ".join(grid.corpora)}'
            )
            raise document.error((*keys, "languages" if "languages" in written else "files"), message)
    return experiment
