"""Stored things that a launch cannot use. Once they are removed they are missing, and so are made again."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from orchestrator.data.editions import outdated_transliterations
from orchestrator.errors import UsageError
from orchestrator.execution.display import Display
from results_store.errors import DamagedError, StoreError
from results_store.storage.records import WEIGHTS
from results_store.storage.step import closure
from results_store.storage.workspace import View, Workspace
from results_store.studies.retention import has_weights, kept_models, needed_models
from results_store.studies.trial import Trial

_MOST_REPAIRS = 3
"""How often one step may be made again in a launch."""


class Repairs:
    def __init__(self, workspace: Workspace, display: Display) -> None:
        self._workspace, self._display = workspace, display
        self._repairs: Counter[PurePosixPath] = Counter()

    def remove(self, damage: ExceptionGroup[DamagedError]) -> None:
        found = {error.folder: error.what for error in damage.exceptions if isinstance(error, DamagedError)}
        for folder, what in found.items():
            self._display.say(f"{what}; rebuilding it", "yellow")
            self._workspace.discard(folder)
        self._repairs.update({PurePosixPath(folder).parent for folder in found})
        if max(self._repairs.values()) > _MOST_REPAIRS:
            raise StoreError(f"files in {self._workspace.location} keep changing; check its disk, and launch again")


def check_files(workspace: Workspace, trials: Sequence[Trial], metrics: Sequence[str], *, thoroughly: bool) -> None:
    """Raise a group of `DamagedError` for what the trials have or will read that is not as it was written."""
    view, found = workspace.view(), []
    steps = [step for trial in trials for step in trial.needed_steps()]
    steps += [step.as_stored(view) for trial in trials for step in trial.scorings(metrics)]
    steps += [each for step in view.missing(steps) for each in step.derived_inputs(view)]
    steps = closure(steps)
    for artifact in {each.folder.path: each for each in map(view.find, steps) if each}.values():
        try:
            artifact.check(thoroughly=thoroughly, optional=WEIGHTS)
        except DamagedError as error:
            found.append(error)
    if found := found or [*outdated_transliterations(view, steps)]:
        raise ExceptionGroup("damaged files", found)


def check_weights(view: View, trials: Sequence[Trial], *, retrain: bool) -> None:
    """Refuse work that needs dropped weights. To `retrain`, those models count as damaged."""
    wanted = [(trial.name, model) for trial in trials for model in needed_models(view, trial)]
    if retrain:
        kept = (trial for trial in trials if trial.keep != "results")
        wanted += [(trial.name, model) for trial in kept for model in kept_models(view, trial)]
    if not (dropped := {name: model for name, model in wanted if not has_weights(model)}):
        return
    if not retrain:
        raise UsageError(
            f"{len(dropped)} trials, such as {next(iter(dropped))}, need weights that were dropped; "
            "--retrain trains those models again, and their descendants if the weights then differ"
        )
    what = "needs a model whose weights were dropped"
    raise ExceptionGroup(what, [DamagedError(f"{name} {what}", model.folder.path) for name, model in dropped.items()])
