"""The values of `direction`: into the grid's target, out of it, or both."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from preprocess.text.language_names import names_language
from preprocess.text.languages import grid_language
from results_store.direction import Direction

BOTH = "both"


def _spelt(written: str, info: ValidationInfo) -> str:
    """`to-en` for `To-eng` too. That it names the target is checked where the target is known."""
    way, _, language = written.lower().partition("-")
    if way == BOTH and not language:
        return BOTH
    if way not in ("to", "from") or not (code := names_language(language)):
        raise ValueError(f'"{written}" is no direction; write to- or from- before the code of the target, or both')
    return f"{way}-{grid_language(code, info, 'target')}"


DirectionName = Annotated[str, AfterValidator(_spelt)]


def direction_names(target: str) -> tuple[str, ...]:
    """The names that a grid with this target can have. The first is the default."""
    return f"to-{target}", f"from-{target}", BOTH


def directions(name: str, languages: Iterable[str], target: str) -> list[Direction]:
    """What a model of these languages translates. Those into the target come first."""
    into = [Direction(language, target) for language in languages]
    out_of = [each.reversed() for each in into]
    return dict(zip(direction_names(target), (into, out_of, into + out_of), strict=True))[name]
