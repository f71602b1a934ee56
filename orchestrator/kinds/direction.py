"""Which way a model translates: into the grid's target, out of it, or both."""

from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from preprocess.text.language_names import names_language
from preprocess.text.languages import grid_language

BOTH = "both"


def _spelt(written: str, info: ValidationInfo) -> str:
    """`to-en` for `To-eng` too. That it names the target is checked where the target is known."""
    way, _, language = written.lower().partition("-")
    if way == BOTH and not language:
        return BOTH
    if way not in ("to", "from") or not (code := names_language(language)):
        raise ValueError(f'"{written}" is no direction; write to- or from- before the code of the target, or both')
    return f"{way}-{grid_language(code, info, 'target')}"


Direction = Annotated[str, AfterValidator(_spelt)]
Ways = tuple[bool, ...]
"""For each way that a model translates: whether it is out of the target."""

INWARD: Ways = (False,)


def ways_of(target: str) -> dict[str, Ways]:
    """By the directions that a grid with this target can have."""
    return {f"to-{target}": INWARD, f"from-{target}": (True,), BOTH: (False, True)}
