"""A study's grid as one file, to publish beside its results."""

import io
import re
from typing import Any

from ruamel.yaml import YAML

from results_store.studies.study import Study

_ADDRESS = re.compile(r"(?s)(https?://)(?:[^/]*@)?([^?]*?)(?:\?.*?)?(::.*)?")


def resolved_grid(study: Study) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.sort_base_mapping_type_on_output, yaml.width = False, 120  # type: ignore[assignment]
    yaml.dump(without_secrets(study.grid), text)
    return (
        f"# The grid as it was run, after `extends` and `--set`. Other settings have their defaults.\n{text.getvalue()}"
    )


def without_secrets(written: Any) -> Any:
    """A copy in which no web address has a password or a query, which may hold a token."""
    if isinstance(written, dict):
        return {key: without_secrets(value) for key, value in written.items()}
    if isinstance(written, list | tuple):
        return [*map(without_secrets, written)]
    if isinstance(written, str) and (found := _ADDRESS.fullmatch(written)):
        return "".join(found.groups(""))
    return written
