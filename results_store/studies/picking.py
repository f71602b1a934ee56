"""What a trial can be picked by, in a child's `where` and on the command line."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from preprocess.text.language_names import names_language
from preprocess.text.languages import code_language, fitting
from preprocess.text.sizes import parse_size
from results_store.axes.registry import CHECKPOINT, axis_of
from results_store.studies.naming import axis_text
from results_store.studies.trial import Trial

_CODES = re.compile(r"(?:^(?!to-|from-)|(?<=^to-)|(?<=^from-)|(?<=[+]))[\w-]+")


def offers(trial: Trial) -> dict[str, list[Any]]:
    """Return the values that a trial can be picked by."""
    axes = {axis: [value] for axis, value in trial.axes.items()}
    return axes | {"language": [*trial.languages], "seed": [trial.seed]}


def picked(key: str, value: object, trials: Iterable[Trial]) -> list[Trial]:
    """Return the trials with a value, however it is spelt. `pt` picks every Portuguese, unless one is just `pt`.

    In the same way, the end of a checkpoint's name or path picks it.
    """
    offered = {trial: [_spelling(key, each) for each in offers(trial).get(key, ())] for trial in trials}
    wanted, every = _spelling(key, value), [each for own in offered.values() for each in own]
    meant = {wanted} if key != "language" or wanted in every else set(fitting(wanted, every))
    if key == CHECKPOINT and wanted not in every:
        meant = {each for each in every if each.endswith(f"/{wanted}")}
    return [trial for trial, own in offered.items() if meant.intersection(own)]


def _spelling(key: str, value: object) -> str:
    """Spell a value in one way: the same for `4k`, `4K` and `4000`, and for `from-spa` and `from-es`."""
    if key == "language":
        return names_language(str(value)) or str(value)
    if key == CHECKPOINT:
        return str(value).lower().rstrip("/")
    if axis_of(key).has_language_codes:
        return _CODES.sub(lambda code: code_language(code[0]) or code[0], str(value)).lower()
    with suppress(ValueError):
        return str(parse_size(value))
    with suppress(ValueError):
        return axis_text(float(str(value)))
    return axis_text(value).lower()
