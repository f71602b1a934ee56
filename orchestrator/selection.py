"""Picking trials by what they are: an experiment, a language, a seed, an axis's value."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from orchestrator.errors import UsageError
from orchestrator.grid_file import suggestion
from preprocess.languages import names_language
from preprocess.sizes import parse_size
from results_store.launches import last_launch, launches
from results_store.report.cells import axis_text
from results_store.study import Trial
from results_store.workspace import Workspace

_MOST_NAMED = 8


def offers(trial: Trial) -> dict[str, list[Any]]:
    """The values that a trial can be picked by."""
    axes = {axis: [value] for axis, value in trial.axes.items()}
    return axes | {"language": [*trial.languages], "seed": [trial.seed]}


def spelling(key: str, value: object) -> str:
    """The same for `4k`, `4K` and `4000`."""
    if key == "language":
        return names_language(str(value)) or str(value)
    with suppress(ValueError):
        return str(parse_size(value))
    with suppress(ValueError):
        return axis_text(float(str(value)))
    return axis_text(value).lower()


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
        if not (fitting := [trial for trial in chosen if _fits(trial, key, value)]):
            term = f"{key}={value}" if key else value
            raise UsageError(f'"{selection}": no trial fits "{term}"; {suggestion(term, _terms_of(chosen, key))}')
        chosen = fitting
    return chosen


def named_languages(trials: Sequence[Trial], selection: str) -> set[str]:
    """Those of the trials' languages that the selection names, or all if it names none."""
    every = {language for trial in trials for language in trial.languages}
    words = (word for key, value in terms(selection) if key in ("", "language") for word in value.split("+"))
    return every & {spelling("language", word) for word in words} or every


def one_trial(workspace: Workspace, selection: str) -> tuple[Trial, Sequence[Trial]]:
    """From the newest launch in which anything fits, with all of that launch's trials."""
    for study in launches(workspace):
        try:
            chosen = select(study.trials, selection)
        except UsageError:
            continue
        if len(chosen) > 1:
            names = [trial.name for trial in chosen[:_MOST_NAMED]] + ["..."] * (len(chosen) > _MOST_NAMED)
            raise UsageError("\n  ".join([f'"{selection}" fits {len(chosen)} trials; name one of them:', *names]))
        return chosen[0], study.trials
    trials = last_launch(workspace).trials
    return select(trials, selection)[0], trials  # raises what the last launch has to say


def _fits(trial: Trial, key: str, value: str) -> bool:
    if not key:
        return value == trial.experiment or all(_fits(trial, "language", each) for each in value.split("+"))
    offered = (offers(trial) | {"experiment": [trial.experiment]}).get(key, ())
    return spelling(key, value) in (spelling(key, each) for each in offered)


def _terms_of(trials: Iterable[Trial], key: str) -> list[str]:
    found = {trial.experiment: None for trial in trials} | {
        f"{axis}={axis_text(value)}": None
        for trial in trials
        for axis, values in offers(trial).items()
        for value in values
    }
    return [term for term in found if key and term.startswith(f"{key}=")] or list(found)
