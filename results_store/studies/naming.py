"""The names and axes of trials. No two trials share a name, and an axis never claims what is an ancestor's."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from results_store.axes.registry import PARENT_LANGUAGES


def axis_text(value: object) -> str:
    """Spell an axis value as trial names and tables do."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def axes_text(axes: Mapping[str, object]) -> str:
    return ",".join(f"{axis}={axis_text(value)}" for axis, value in axes.items())


def trial_name(experiment: str, languages: Sequence[str], axes: Mapping[str, object], seed: int | None) -> str:
    if seed is None:
        return "/".join(filter(None, [experiment, "+".join(languages), axes_text(axes)]))
    return f"{experiment}/{'+'.join(languages)}/{axes_text(axes)}/seed={seed}"


def child_axes(
    inherited: Mapping[str, Any], own: Mapping[str, Any], overridden: Collection[str], parent_languages: Sequence[str]
) -> dict[str, Any]:
    """Return a child's axes. An inherited axis that the child sweeps or has `overridden` becomes `parent.AXIS`.

    `parent_languages` is empty unless they tell the child from its siblings.
    """
    moved = set()
    for axis in (*own, *overridden, *([PARENT_LANGUAGES] if parent_languages else [])):
        while axis in inherited:
            moved.add(axis)
            axis = f"parent.{axis}"
    first = {PARENT_LANGUAGES: "+".join(parent_languages)} if parent_languages else {}
    return first | {f"parent.{axis}" if axis in moved else axis: value for axis, value in inherited.items()} | dict(own)
