"""A launch's care of the store: damage, and weights that were dropped or are to be."""

import time
from collections.abc import Callable, Sequence

from orchestrator.data.editions import outdated_transliterations
from orchestrator.errors import UsageError
from orchestrator.kinds.base import PlannedTrial
from results_store.errors import DamagedError
from results_store.storage.records import WEIGHTS
from results_store.storage.step import closure
from results_store.storage.workspace import Workspace
from results_store.studies.retention import Retention, has_weights, needed_model

_DROP_EVERY_SECONDS = 120


def find_damage(
    workspace: Workspace, trials: Sequence[PlannedTrial], metrics: Sequence[str], *, thoroughly: bool
) -> list[DamagedError]:
    view, found = workspace.view(), []
    steps = [step for trial in trials for step in trial.products()]
    steps += [step.as_stored(view) for trial in trials for step in trial.scorings(metrics)]
    steps += [step for trial in trials for step in trial.token_counts.values()]
    steps += [pair.token_ids for trial in trials if not view.find(trial.model) for pair in trial.model.pairs]
    steps = closure(steps)
    for artifact in {each.folder.path: each for each in map(view.find, steps) if each}.values():
        try:
            artifact.check(thoroughly=thoroughly, optional=WEIGHTS)
        except DamagedError as error:
            found.append(error)
    return found or [*outdated_transliterations(view, steps)]


def restore_weights(
    workspace: Workspace, trials: Sequence[PlannedTrial], say: Callable[[str], None], *, retrain: bool
) -> None:
    """Refuse work that needs dropped weights; or, to `retrain`, remove those models so that they are made again."""
    while True:
        view = workspace.view()
        wanted = {trial.name: needed_model(view, trial) for trial in trials}
        if retrain:
            wanted |= {
                t.name: found for t in trials if t.trains and t.keep != "results" and (found := view.find(t.model))
            }
        if not (dropped := {name: model for name, model in wanted.items() if model and not has_weights(model)}):
            return
        if not retrain:
            raise UsageError(
                f"{len(dropped)} trials, such as {next(iter(dropped))}, need weights that were dropped; "
                "--retrain trains those models again, and their descendants if the weights then differ"
            )
        for folder, name in {model.folder.path: name for name, model in dropped.items()}.items():
            say(f"{name}: retraining the model that it needs")
            workspace.discard(folder)


class WeightDropper:
    """Carries out `keep: results` as a launch goes, since at its end the disk would have had to hold everything."""

    def __init__(self, workspace: Workspace, trials: Sequence[PlannedTrial]) -> None:
        self._workspace, self._is_wanted = workspace, any(trial.keep == "results" for trial in trials)
        self._last = time.monotonic()

    def now(self) -> None:
        for garbage in list(Retention(self._workspace).weights()) if self._is_wanted else ():
            garbage.remove(self._workspace)
        self._last = time.monotonic()

    def now_and_then(self) -> None:
        if time.monotonic() - self._last > _DROP_EVERY_SECONDS:
            self.now()
