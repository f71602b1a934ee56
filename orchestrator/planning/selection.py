"""Picking trials by what they are: an experiment, a language, a seed, an axis's value."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from orchestrator.errors import UsageError
from orchestrator.grid.document import suggestion
from preprocess.text.language_names import names_language
from preprocess.text.languages import fits
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import grid_identities, last_launch, launches
from results_store.studies.naming import axis_text
from results_store.studies.picking import offers, picked
from results_store.studies.study import Study, Trial

_MOST_NAMED = 8


def terms(selection: str) -> list[tuple[str, str]]:
    """`multilingual/gu,vocab=4k` is three terms. One that is a bare word has no key."""
    parts = (part.strip().rpartition("=") for part in re.split(r"/|,(?![^\[]*\])", selection))
    return [(key, value) for key, _, value in parts if value]


def select(trials: Sequence[Trial], selection: str) -> list[Trial]:
    """The trial of this name, or all that fit each of its terms."""
    if named := [trial for trial in trials if trial.name == selection]:
        return named
    chosen = list(trials)
    for key, value in terms(selection):
        if not (fitting := _fitting(chosen, key, value)):
            term = f"{key}={value}" if key else value
            raise UsageError(f'"{selection}": no trial fits "{term}"; {suggestion(term, _terms_of(chosen, key))}')
        chosen = fitting
    return chosen


def confined(study: Study, experiments: Sequence[str]) -> Study:
    """Limit the study to the experiments of `--only`, which must exist."""
    for name in experiments:
        if name not in (known := study.grid.get("experiments", {})):
            raise UsageError(f'--only: no experiment "{name}"; {suggestion(name, known)}')
    return replace(study, only=tuple(experiments))


def named_languages(trials: Sequence[Trial], selection: str) -> set[str]:
    """The trials' languages that the selection names, or all of them if it names none."""
    every = {language for trial in trials for language in trial.languages}
    words = (word for key, value in terms(selection) if key in ("", "language") for word in value.split("+"))
    codes = [*filter(None, map(names_language, words))]
    return {each for code in codes for each in ([code] if code in every else every) if fits(code, each)} or every


class Choice(NamedTuple):
    trial: Trial
    study: Study


def the_trial(study: Study, selection: str, view: View) -> Choice:
    """The one trial that fits. Trials that were skipped are meant only if no other fits."""
    chosen, skipped = select(study.trials, selection), study.search(view).skipped
    if len(chosen := [trial for trial in chosen if trial.name not in skipped] or chosen) > 1:
        names = [trial.name for trial in chosen]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED:] = ["..."]
        raise UsageError("\n  ".join([f'"{selection}" fits {len(chosen)} trials; name one of them:', *names]))
    return Choice(chosen[0], study)


def last_launched(workspace: Workspace, selection: str) -> tuple[Choice, list[Study]]:
    """Pick the trial from the newest launch that has one, and list the grids in which its name means another."""
    studies, view = list(launches(workspace)), workspace.view(brief=True)
    fitting = next((study for study in studies if _has_any(study, selection)), None)
    choice = the_trial(fitting or last_launch(workspace), selection, view)  # raises what the last launch has to say
    newest: dict[object, tuple[Study, Trial]] = {}
    for study, grid in zip(studies, grid_identities(studies), strict=True):
        for trial in study.trials:
            if trial.name == choice.trial.name:
                newest.setdefault((grid, *study.overrides), (study, trial))
    return choice, [study for study, trial in newest.values() if _meaning(view, trial) != _meaning(view, choice.trial)]


def _has_any(study: Study, selection: str) -> bool:
    try:
        return bool(select(study.trials, selection))
    except UsageError:
        return False


def _meaning(view: View, trial: Trial) -> object:
    """What tells apart two trials of one name: their models, and how they decode."""
    model = view.find(trial.model)
    decoding = [each.test.settings() for each in trial.evaluations[:1]]
    return model.digest if model else view.fingerprint(trial.model), decoding


def _fitting(trials: list[Trial], key: str, value: str) -> list[Trial]:
    if key == "experiment":
        return [trial for trial in trials if trial.experiment.lower() == value.lower()]
    if key:
        return picked(key, value, trials)
    having = set(trials).intersection(*(picked("language", code, trials) for code in value.split("+")))
    return [trial for trial in trials if trial.experiment == value or trial in having]


def _terms_of(trials: Iterable[Trial], key: str) -> list[str]:
    found = {trial.experiment: None for trial in trials} | {
        f"{axis}={axis_text(value)}": None
        for trial in trials
        for axis, values in offers(trial).items()
        for value in values
    }
    return [term for term in found if key and term.startswith(f"{key}=")] or list(found)
