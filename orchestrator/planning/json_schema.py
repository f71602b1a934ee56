"""The grid as a JSON Schema, for editors. It allows all that one file of an `extends` chain may hold."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from orchestrator.grid.schema import Grid, Settings
from orchestrator.kinds.registry import KINDS
from preprocess.text.sizes import SIZE_PATTERN

_SIZE = {"type": "string", "pattern": SIZE_PATTERN}
Schema = dict[str, Any]


def schema_text() -> str:
    forms: list[type[BaseModel]] = [Grid, *KINDS.values(), *(kind.Axes for kind in KINDS.values())]
    parts = models_json_schema([(form, "validation") for form in forms])[1]["$defs"]
    sections = {name: parts[type(section).__name__] for name, section in Settings()}
    dotted = {f"{name}.{key}": value for name, part in sections.items() for key, value in part["properties"].items()}
    parts["DottedAxes"] = {"properties": {axis: _axis(value) for axis, value in dotted.items()}}
    parts["TextSource"] = {"anyOf": [{"type": "string"}, parts["TextSource"]]}  # a path alone will do
    grid = parts.pop("Grid")
    for name, kind in KINDS.items():
        own, axes = parts[kind.__name__]["properties"], parts[kind.Axes.__name__]["properties"]
        own |= {section: grid["properties"][section] for section in sections}
        own["kind"] = {"const": name, "description": own["kind"]["description"]}
        own["grid"] |= {
            "properties": {axis: _axis(value) for axis, value in axes.items()},
            "propertyNames": {"enum": [*axes, *dotted]},
            "additionalProperties": True,
            "$ref": "#/$defs/DottedAxes",
        }
    for kind in KINDS.values():
        parts.pop(kind.Axes.__name__, None)
    kinds = [{"$ref": f"#/$defs/{kind.__name__}"} for kind in KINDS.values()]
    grid["properties"]["experiments"]["additionalProperties"] = {"anyOf": kinds}
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema", **_as_written(grid), "type": "object"}
    whole["$defs"] = {name: _as_written(part) for name, part in parts.items()}
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":")) + "\n"


def _axis(setting: Schema) -> Schema:
    return {"type": "array", "items": setting, "description": setting.get("description", "")}


def _as_written(schema: Schema) -> Schema:
    """Loosen a schema: nothing is required, `null` removes, a number may be a size, and one value is a list of one."""
    loose = {key: value for key, value in schema.items() if key not in ("required", "title")}
    if "oneOf" in loose:
        loose["anyOf"] = loose.pop("oneOf")
    if "anyOf" in loose:
        loose["anyOf"] = [*map(_as_written, loose["anyOf"])]
    if "properties" in loose:
        loose["properties"] = {key: _or_null(value) for key, value in loose["properties"].items()}
    if isinstance(loose.get("additionalProperties"), dict):
        loose["additionalProperties"] = _or_null(loose["additionalProperties"])
    if "items" in loose:
        loose["items"] = _as_written(loose["items"])
        return _either(loose, loose["items"])
    return _either(loose, _SIZE) if loose.get("type") == "integer" else loose


def _or_null(schema: Schema) -> Schema:
    return _either(_as_written(schema), {"type": "null"})


def _either(schema: Schema, other: Schema) -> Schema:
    notes = {key: schema[key] for key in ("description", "default") if key in schema}
    rest = {key: value for key, value in schema.items() if key not in notes}
    choices = rest["anyOf"] if list(rest) == ["anyOf"] else [rest]
    return notes | {"anyOf": choices if other in choices else [*choices, other]}
