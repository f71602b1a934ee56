"""A study as others may see it. A launch's record has no secret; what goes to review has no path, user or host."""

import getpass
import io
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from ruamel.yaml import YAML

from preprocess.addresses import without_secrets
from results_store.storage.runs import RunRecord
from results_store.studies.study import Study

_SERVERS = ("mirror", "also_at")

_IN_QUOTES = re.compile(r"""(?<=["'])/[^"'\n]*/""")
_FOLDERS = re.compile(r"""(?:\w+://|(?<![^\s"'(=,;])/(?=\w|\.))(?:[^\s"',;]*/|[\w.:-]+(?![^\s"',;]))?""")
_NUMERIC_HOST = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")


def confidential(study: Study) -> Study:
    """Remove passwords and queries, which may hold tokens, from the web addresses in a study."""
    grid = _rewritten(study.grid, without_secrets, ())
    return replace(study, grid=grid, overrides=[*map(without_secrets, study.overrides)])


def anonymous(study: Study) -> Study:
    """Make paths relative to the grid's folder. A file outside it, and a download, keeps only its name."""
    folder = PurePosixPath(study.origin or "").parent
    holds_homes = len(folder.parts) < 2 or Path.home().parent.is_relative_to(folder)

    def named(text: str) -> str:
        if not (found := re.fullmatch(r"(?s)((?:/|\w+://).*?)(::.*|(?:(?<=\.yaml)|(?<=\.yml)):.*)?", text)):
            return text
        path = PurePosixPath(without_secrets(found[1]))
        if not path.name:  # a table's separator may be a slash
            return text
        is_inside = not holds_homes and path.is_relative_to(folder)
        return f"{path.relative_to(folder) if is_inside else path.name}{found[2] or ''}"

    published = study.published and study.published.model_copy(update={"scores": unplaced(study.published.scores)})
    return replace(study, grid=_rewritten(study.grid, named, _SERVERS), origin=None, overrides=(), published=published)


def resolved_grid(study: Study) -> str:
    """The grid as one anonymous YAML file, to publish beside its results."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.sort_base_mapping_type_on_output, yaml.width = False, 120  # type: ignore[assignment]
    yaml.dump(anonymous(study).grid, text)
    return (
        "# The grid as it was run, after `extends` and `--set`. Other settings have their defaults.\n"
        f"# A download, and a file outside the grid's folder, has its name alone.\n{text.getvalue()}"
    )


def anonymous_failure(run: RunRecord, workspace: str) -> RunRecord:
    """Remove paths, hosts and the user from a failed run. Its cause may be any library's text, so it is searched."""
    cause = unplaced((run.failure or "").replace(workspace, "the workspace"))
    cause = _NUMERIC_HOST.sub("HOST", cause)
    names = {run.host: "HOST", (run.driver or (run.host,))[0]: "HOST"}
    with suppress(KeyError, OSError):  # a container may have no name for its user
        names[getpass.getuser()] = "USER"
    for name, stand_in in names.items():
        cause = re.sub(rf"\b{re.escape(name)}\b", stand_in, cause)
    return RunRecord(trial=run.trial, fingerprint=run.fingerprint, host="", pid=0, beat=0, log=run.log, failure=cause)


def unplaced(text: str) -> str:
    """Cut each path and address in the text down to its last name."""
    return _FOLDERS.sub("", _IN_QUOTES.sub("", without_secrets(text)))


def _rewritten(written: Any, change: Callable[[str], str], left_out: Collection[str]) -> Any:
    """A copy of a grid with each text changed, and without the addresses under the keys `left_out`."""
    if isinstance(written, dict):
        return {
            key: value if key == "caption" and isinstance(value, str) else _rewritten(value, change, left_out)
            for key, value in written.items()
            if key not in left_out or isinstance(value, dict) or "://" not in str(value)
        }
    if isinstance(written, list | tuple):
        return [_rewritten(value, change, left_out) for value in written]
    return change(written) if isinstance(written, str) else written
