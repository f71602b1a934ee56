"""What a trial can be picked by, in a child's `where` and on the command line."""

from contextlib import suppress
from typing import Any

from preprocess.text.languages import names_language
from preprocess.text.sizes import parse_size
from results_store.studies.naming import axis_text
from results_store.studies.study import Trial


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
