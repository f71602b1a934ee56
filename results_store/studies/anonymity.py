"""A study as others may see it. A launch's record has no secret; what goes to review has no path, user or host."""

import getpass
import io
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pydantic import BaseModel
from ruamel.yaml import YAML

from preprocess.addresses import without_secrets
from results_store.axes.registry import CHECKPOINT
from results_store.storage.runs import RunRecord
from results_store.studies.study import Study
from results_store.studies.trial import Trial

_SERVERS = ("mirror", "also_at")

_IN_QUOTES = re.compile(r"""(?<=["'])/[^"'\n]*/""")
_FOLDERS = re.compile(r"""(?:\w+://|(?<![^\s"'(=,;])/(?=\w|\.))(?:[^\s"',;]*/|[\w.:-]+(?![^\s"',;]))?""")
_NUMERIC_HOST = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")
_Record = TypeVar("_Record", bound=BaseModel)


class FolderNames:
    """Short names for the folders of pretrained models whose paths would show in a grid and in its trials' names."""

    def __init__(self, study: Study) -> None:
        self._study = study
        trials = (*study.shown_trials, *study.rivals)
        paths = {each: PurePosixPath(each) for trial in trials if isinstance(each := trial.axes.get(CHECKPOINT), str)}
        ends = [path.name for path in paths.values()]
        self._names: dict[str, str] = {}
        for written, path in paths.items():
            if written.startswith(("/", "~")) or ".." in path.parts:
                has_namesake = ends.count(path.name) > 1 and path.parent.name not in ("", Path.home().name)
                name = f"{path.parent.name}/{path.name}" if has_namesake else _from_grid(study, path)
                while not name or name in (*paths, *self._names.values()):
                    name += "+"
                self._names[written] = name
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._written = re.compile(rf"(?:^|(?<={CHECKPOINT}=))(?:{longest_first})(?=$|,|/seed=)")

    def put_in(self, written: Any) -> Any:
        """Return a text, or a copy of nested lists and mappings, with the short names."""
        if not self._names:
            return written
        return _rewritten(written, lambda text: self._written.sub(lambda path: self._names[path[0]], text), ())

    def study(self) -> Study:
        """Return the study with the short names. Its steps are the same, and so are its results."""
        if not self._names:
            return self._study
        study = self._study
        return replace(
            study,
            grid=self.put_in(study.grid),
            trials=[*map(self._trial, study.trials)],
            guests=[*map(self._trial, study.guests)],
            rivals=[*map(self._trial, study.rivals)],
            tables=self._records(study.tables),
            contests=self._records(study.contests),
            guest_contests=self._records(study.guest_contests),
        )

    def _trial(self, trial: Trial) -> Trial:
        name, parent, axes, members = self.put_in([trial.name, trial.parent, dict(trial.axes), trial.members])
        return replace(trial, name=name, parent=parent, axes=axes, members=tuple(members))

    def _records(self, records: Iterable[_Record]) -> list[_Record]:
        return [type(each)(**self.put_in(each.model_dump())) for each in records]


def confidential(study: Study) -> Study:
    """Remove passwords and queries, which may hold tokens, from the web addresses in a study."""
    grid = _rewritten(study.grid, without_secrets, ())
    return replace(study, grid=grid, overrides=[*map(without_secrets, study.overrides)])


def anonymous(study: Study) -> Study:
    """Make paths relative to the grid's folder. A file outside it, and a download, keeps only its name."""
    study = FolderNames(study).study()

    def named(text: str) -> str:
        if not (found := re.fullmatch(r"(?s)((?:/|\w+://).*?)(::.*|(?:(?<=\.yaml)|(?<=\.yml)):.*)?", text)):
            return text
        path = PurePosixPath(without_secrets(found[1]))
        if not path.name:  # a table's separator may be a slash
            return text
        return f"{_from_grid(study, path)}{found[2] or ''}"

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


def anonymous_failure(run: RunRecord, workspace: str, folders: FolderNames) -> RunRecord:
    """Remove paths, hosts and the user from a failed run. Its cause may be any library's text, so it is searched."""
    cause = unplaced(folders.put_in(run.failure or "").replace(workspace, "the workspace"))
    cause = _NUMERIC_HOST.sub("HOST", cause)
    names = {run.host: "HOST", (run.driver or (run.host,))[0]: "HOST"}
    with suppress(KeyError, OSError):  # a container may have no name for its user
        names[getpass.getuser()] = "USER"
    for name, stand_in in names.items():
        cause = re.sub(rf"\b{re.escape(name)}\b", stand_in, cause)
    trial = folders.put_in(run.trial)
    return RunRecord(trial=trial, fingerprint=run.fingerprint, host="", pid=0, beat=0, log=run.log, failure=cause)


def unplaced(text: str) -> str:
    """Cut each path and address in the text down to its last name."""
    return _FOLDERS.sub("", _IN_QUOTES.sub("", without_secrets(text)))


def _from_grid(study: Study, path: PurePosixPath) -> str:
    """Name a path from the grid's folder if it lies in it, and otherwise by its last part."""
    folder = PurePosixPath(study.origin or "").parent
    holds_homes = len(folder.parts) < 2 or Path.home().parent.is_relative_to(folder)
    is_inside = not holds_homes and path.is_relative_to(folder) and ".." not in path.parts
    return str(path.relative_to(folder)) if is_inside else path.name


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
