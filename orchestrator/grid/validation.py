"""Checking part of a grid against its type, with errors in the user's terms."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from orchestrator.errors import UsageError
from orchestrator.grid.document import GridDocument, Keys, suggestion
from results_store.axes.registry import AXES

Model = TypeVar("Model", bound=BaseModel)
_MOST_PROBLEMS = 10
_AXES = [name for name in AXES if "." not in name]


def validate(form: type[Model], data: Any, document: GridDocument, locate: Callable[[Keys], Keys]) -> Model:
    """Check `data` against its type. For messages, `locate` turns its keys into those of the document."""
    try:
        return form.model_validate(data, context=document.languages)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and only the misspelling is reported.
        problems = [problem for problem in error.errors() if problem["type"] == "extra_forbidden"] or error.errors()
        # Likewise, a list whose items are all wrong also counts as too short.
        problems = [problem for problem in problems if problem["type"] != "too_short"] or problems
        lines: dict[str, None] = {}
        for problem in problems[:_MOST_PROBLEMS]:
            keys = tuple(str(part) for part in problem["loc"] if not _is_branch(str(part)))
            lines[f"{document.place(locate(keys))}: {_describe(problem, form, keys, locate(keys))}"] = None
        raise UsageError("\n".join(lines)) from None


def _is_branch(part: str) -> bool:
    """pydantic puts the name of a union's branch among the keys."""
    return "[" in part or part in ("str", "int", "constrained-int")


def _describe(problem: ErrorDetails, form: type[BaseModel], keys: Keys, written: Keys) -> str:
    name = ".".join(written)
    match problem["type"]:
        case "extra_forbidden":
            key, axes = keys[-1], form.Axes.model_fields if hasattr(form, "Axes") else _AXES
            if key in axes and (key == "direction" or not keys[1:]):
                return f'"{key}" is an axis; put it in an experiment, as grid: {{{key}: [...]}}'
            if key == "direction":
                return '"direction" is an axis of the first parent, and a child translates the same way; put it there'
            return f'unknown key "{keys[-1]}"; {suggestion(keys[-1], _model_at(form, keys[:-1]).model_fields)}'
        case "missing":
            return f"{name} is missing; add it"
        case "value_error":
            return f"{name}: {problem['ctx']['error']}" if name else str(problem["ctx"]["error"])
        case "model_type" | "dict_type":
            return f"{name} should be a mapping of keys to values, not {problem['input']!r}"
        case "too_short":
            return f"{name} has too few items; give at least {problem['ctx']['min_length']}"
        case _:
            return f"{name}: {problem['msg'][0].lower()}{problem['msg'][1:]}, not {problem['input']!r}"


def _model_at(form: type[BaseModel], keys: Sequence[str]) -> type[BaseModel]:
    for key in keys:
        if key in form.model_fields:
            form = _first_model(form.model_fields[key].annotation) or form
    return form


def _first_model(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_first_model, get_args(annotation))), None)
