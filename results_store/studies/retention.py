"""What a workspace can do without."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from results_store.storage.artifact import FINGERPRINT, ID, MANIFEST, Artifact, Manifest, earliest, is_own_file
from results_store.storage.checkpoints import CHECKPOINT, NUMBERED, courses
from results_store.storage.folder import Folder
from results_store.storage.records import WEIGHTS
from results_store.storage.runs import current_runs
from results_store.storage.step import ENSEMBLE, MODEL_FILES, MODELS, PIN, PRETRAINED, inputs_of, members
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import grid_identities, launches
from results_store.studies.study import Study
from results_store.studies.trial import Keep, Trial, trained_models

ABANDONED_SECONDS = 6 * 3600
"""An attempt with no manifest may still be being written, until nothing in it has changed for this long."""
_KINDS = (
    *("staged", "corpus", "leaks", "words", "vocabulary", "token_ids", "token_counts"),
    *("model", ENSEMBLE, "synthetic", "evaluation", "embeddings", "score", "rung", "decision"),
    *(PIN, MODEL_FILES, PRETRAINED),
)
_LEVELS: tuple[Keep, ...] = ("results", "best", "resumable")


@dataclass(frozen=True)
class Garbage:
    what: Literal["weights", "checkpoints", "token ids", "unfinished attempts"]
    folder: Folder
    size: int
    file: str | None = None
    """If given, only this file of the folder is removed."""

    def remove(self, workspace: Workspace) -> None:
        if self.file:
            self.folder.remove_file(self.file)
        else:
            workspace.discard(self.folder.path)


def has_weights(model: Artifact) -> bool:
    return model.folder.has(WEIGHTS)


def needed_models(view: View, trial: Trial) -> list[Artifact]:
    """The stored models whose weights must still be read for the trial to be done."""
    missing = view.missing(trial.result_steps())
    # A synthetic corpus leaves the weights to its shards, once it knows them.
    readers = (step for step in missing if step.kind != "corpus" or not step.derived_inputs(view))
    read = dict.fromkeys(each for step in readers for each in inputs_of(step) if each.kind in MODELS)
    return [found for model in read for each in trained_models(view, model) if (found := view.find(each))]


def kept_models(view: View, trial: Trial) -> list[Artifact]:
    """The stored models that a trial's `keep` is about: the one that it trains, or an ensemble's members."""
    if not (trial.trains or trial.members) or not view.find(trial.model):
        return []
    return [*map(view.get, trained_models(view, trial.model))]


class Retention:
    """Finds what no trial needs any more.

    Trials that any launch left unfinished, or that halving stopped, may yet be continued. With `abandon`, only the
    last launch's unfinished trials may. No weights are held for a trial that is skipped.
    """

    def __init__(self, workspace: Workspace, *, abandon: bool = False) -> None:
        self._workspace, self._view = workspace, workspace.view()
        studies, runs = list(launches(workspace)), current_runs(workspace)
        self._levels = _keep_levels(self._view, studies)
        self._unfinished: list[Trial] = []
        halted: list[Trial] = []
        for number, study in enumerate(studies):
            search, is_abandoned = study.search(self._view, runs), abandon and number > 0
            for trial in study.trials:
                state = search.standing(trial).state
                if state == "skipped":
                    if search.stopped_at(trial.name) and not abandon:
                        halted.append(trial)
                elif trial.has_model and state != "done" and (state == "running" or not is_abandoned):
                    self._unfinished.append(trial)
        self._untrained = [trial.model for trial in (*self._unfinished, *halted) if not self._view.find(trial.model)]

    def garbage(self) -> list[Garbage]:
        return [*self.weights(), *self._checkpoints(), *self._token_ids(), *self._attempts()]

    def weights(self) -> Iterator[Garbage]:
        needed = {model.folder.path for trial in self._unfinished for model in needed_models(self._view, trial)}
        for path, (model, level) in self._levels.items():
            if level == "results" and path not in needed and has_weights(model):
                yield Garbage("weights", model.folder, model.manifest.files[WEIGHTS].size, WEIGHTS)

    def _checkpoints(self) -> Iterator[Garbage]:
        wanted = [recipe for model in self._untrained if (recipe := self._view.recipe(model))]
        for course in (self._workspace.root / CHECKPOINT / name for name in courses(self._workspace)):
            for checkpoint in filter(None, (earliest(course / name) for name in course.names(NUMBERED))):
                recipe = checkpoint.manifest.recipe
                model = self._view.made_from(recipe)
                is_kept = model and self._levels.get(model.folder.path, (model, "best"))[1] == "resumable"
                if not is_kept and not any((recipe.settings, recipe.inputs) == (r.settings, r.inputs) for r in wanted):
                    yield _whole("checkpoints", checkpoint)

    def _token_ids(self) -> Iterator[Garbage]:
        steps = (step for model in self._untrained for step in members(model.inputs().get("vocabulary", ())))
        vocabularies = {found.digest for found in map(self._view.find, steps) if found}
        for _, artifact in self._workspace.each_artifact("token_ids"):
            if not vocabularies.intersection(artifact.manifest.recipe.inputs["vocabulary"]):
                yield _whole("token ids", artifact)

    def _attempts(self) -> Iterator[Garbage]:
        shapes = dict.fromkeys(_KINDS, f"{FINGERPRINT}/{ID}") | {CHECKPOINT: f"{FINGERPRINT}/{NUMBERED}/{ID}"}
        for kind, shape in shapes.items():
            folder, sizes, changed = self._workspace.root / kind, dict[str, int](), dict[str, float]()
            for name, info in folder.files().items():
                if (parts := re.fullmatch(f"({shape})/(.*)", name)) and is_own_file(parts[2]):
                    attempt = parts[1]
                    sizes[attempt] = sizes.get(attempt, 0) + info.size
                    changed[attempt] = max(changed.get(attempt, 0), info.mtime_ns / 1e9)
            for attempt, size in sizes.items():
                is_old = time.time() - changed[attempt] > ABANDONED_SECONDS
                if is_old and not (folder / attempt).read_record(MANIFEST, Manifest):
                    yield Garbage("unfinished attempts", folder / attempt, size)


def _keep_levels(view: View, studies: Sequence[Study]) -> dict[str, tuple[Artifact, Keep]]:
    """Find, by each model's folder, the highest `keep` among the last launches of the grids that train or join it."""
    by_grid: dict[tuple[str, str], tuple[Artifact, Keep]] = {}
    for study, grid in zip(reversed(studies), reversed(grid_identities(studies)), strict=True):
        for trial in sorted(study.trials, key=lambda trial: _LEVELS.index(_level(trial))):
            by_grid |= {(model.folder.path, grid): (model, _level(trial)) for model in kept_models(view, trial)}
    return {path: kept for (path, _), kept in sorted(by_grid.items(), key=lambda item: _LEVELS.index(item[1][1]))}


def _level(trial: Trial) -> Keep:
    """An ensemble has no use for its members' checkpoints."""
    return "best" if trial.members and trial.keep == "resumable" else trial.keep


def _whole(what: Literal["checkpoints", "token ids"], artifact: Artifact) -> Garbage:
    return Garbage(what, artifact.folder, sum(entry.size for entry in artifact.manifest.files.values()))
