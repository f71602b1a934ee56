"""Picking trials by what they are: an experiment, a language, a seed, an axis's value."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from orchestrator.errors import UsageError
from orchestrator.grid.document import suggestion
from preprocess.text.language_names import names_language
from preprocess.text.languages import fits
from results_store.studies.naming import axis_text
from results_store.studies.picking import offers, picked
from results_store.studies.study import Study
from results_store.studies.trial import Trial

_TERM = re.compile(r"(\s*checkpoint=(?:[^,/]|/(?![\w.]+=))*)|((?:[^,/]|,(?=[^\[]*\]))+)")


def terms(selection: str) -> list[tuple[str, str]]:
    """Split a selection into keys and values. `multilingual/gu,vocab=4k` has three, and a bare word's key is empty.

    A checkpoint may hold slashes, and so runs up to a comma, or to a slash before another key.
    """
    parts = (
        checkpoint.strip().partition("=") if checkpoint else other.strip().rpartition("=")
        for checkpoint, other in _TERM.findall(selection)
    )
    return [(key, value) for key, _, value in parts if value]


def select(trials: Sequence[Trial], selection: str) -> list[Trial]:
    """Pick the trial that has the selection as its name, or else all trials that fit each of its terms."""
    if named := [trial for trial in trials if trial.name == selection]:
        return named
    chosen = list(trials)
    for key, value in terms(selection):
        if not (fitting := _fitting(chosen, key, value)):
            term = f"{key}={value}" if key else value
            if any(each.role == "blind" and each.test_set == value for trial in chosen for each in trial.evaluations):
                raise UsageError(
                    f'"{selection}": "{value}" is a blind set, which has no score and picks no trial; leave it out. '
                    "`lexgrid outputs` writes its translations"
                )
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
