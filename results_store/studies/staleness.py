"""Why the results that a workspace shows may not be those that its user expects."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from preprocess.text.languages import broad_language, code_language, fitting
from results_store.scoring.imported import definitions
from results_store.scoring.registry import METRICS
from results_store.storage.artifact import ID, MANIFEST, Manifest
from results_store.storage.source_memory import SourceMemory
from results_store.storage.step import closure
from results_store.storage.workspace import View, unbudgeted
from results_store.studies.study import Study

DOUBTS = "doubts.txt"
"""The file in which a bundle keeps the notes that stood when it was made."""


class Doubt(NamedTuple):
    """A sentence about one file. Under a table, which may go to review, it has the file's name alone."""

    before: str
    path: str = ""
    after: str = ""

    @property
    def note(self) -> str:
        return f"{self.before}{PurePosixPath(self.path).name}{self.after}"


def bundled_doubts(view: View) -> list[Doubt]:
    root = view.workspace.root
    return [*map(Doubt, root.read(DOUBTS).decode().split("\n"))] if root.has(DOUBTS) else []


def edited_sources(view: View, study: Study) -> list[Doubt]:
    """A note if corpus, monolingual or output files are no longer what a recorded launch read."""
    staged = [step for step in study.reading_steps() if step.kind == "staged"]
    digests = {digest for step in staged for digest in step.settings()["files"]}
    memory, used = SourceMemory(view.workspace), {broad_language(split.language) for split in study.corpora}
    corpora = (
        corpus
        for code, corpus in study.grid.get("corpora", {}).items()
        if broad_language(code_language(code) or code) in used
    )
    given = [experiment.get("files") for experiment in study.grid.get("experiments", {}).values()]
    read = [split.language for split in study.corpora if split.is_monolingual]
    given += [texts for code, texts in study.grid.get("monolingual", {}).items() if fitting(code, read)]
    names = dict.fromkeys([*_files([*corpora]), *_files(given, every=True)])
    edited = [name for name in names if memory.has_changed(name, digests)]
    if not edited:
        return []
    others = f" and {len(edited) - 1} more" if len(edited) > 1 else ""
    return [
        Doubt("These results are from before ", edited[0], f"{others} changed; launch the grid again to renew them.")
    ]


def awaited_scores(view: View, study: Study) -> list[str]:
    """A note on each metric that has no scores until they are imported. Its name may also be a slip."""
    return [
        f'"{name}" is none of {", ".join(METRICS)}, and no scores have been imported under that name; see '
        "`lexgrid scores --help`."
        for name in study.shown_metrics
        if study.is_imported(name) and name not in definitions(view.workspace)
    ]


def unreadable_manifests(view: View, study: Study) -> list[Doubt]:
    """A note if results cannot be found because the record of what they were made from is damaged."""
    unfinished = (missing for trial in study.trials if (missing := trial.first_missing(view)))
    recipes = (recipe for step in closure(unfinished) if not view.find(step) and (recipe := view.recipe(step)))
    homes = {home.path: home for recipe in recipes for home in map(view.workspace.home, (recipe, unbudgeted(recipe)))}
    damaged = [
        (home / attempt).address(MANIFEST)
        for home in homes.values()
        for attempt in home.names(ID)
        if (home / attempt).has(MANIFEST) and not (home / attempt).read_record(MANIFEST, Manifest)
    ]
    if not damaged:
        return []
    others = f" and {len(damaged) - 1} more" if len(damaged) > 1 else ""
    after = (
        f"{others} cannot be read, which hides every result that was made from it. `lexgrid launch` makes it again; "
        "what comes out the same brings those results back without retraining."
    )
    return [Doubt("", damaged[0], after)]


def _files(written: Any, key: str = "", *, every: bool = False) -> Iterator[str]:
    if isinstance(written, dict):
        yield from (file for name, value in written.items() for file in _files(value, name, every=every))
    elif isinstance(written, list):
        yield from (file for value in written for file in _files(value, key, every=every))
    elif (every or key in ("source", "target", "file")) and isinstance(written, str):
        yield written.partition("::")[0]
