"""Weights that `keep` does not ask for: dropping them, and training them again where they are needed after all."""

import time
from collections.abc import Callable, Sequence

from orchestrator.errors import UsageError
from orchestrator.kinds.trial import PlannedTrial
from results_store.storage.workspace import View, Workspace
from results_store.studies.retention import Retention, has_weights, needed_model

_DROP_EVERY_SECONDS = 120


def restore_weights(
    workspace: Workspace,
    trials: Sequence[PlannedTrial],
    say: Callable[[str], None],
    *,
    retrain: bool,
    view: View | None = None,
) -> bool:
    """Refuse work that needs dropped weights; or, to `retrain`, remove those models so that they are made again.

    True if it removed any, which `view` then does not know.
    """
    view, has_removed = view or workspace.view(), False
    while True:
        wanted = {trial.name: needed_model(view, trial) for trial in trials}
        if retrain:
            wanted |= {
                t.name: found for t in trials if t.trains and t.keep != "results" and (found := view.find(t.model))
            }
        if not (dropped := {name: model for name, model in wanted.items() if model and not has_weights(model)}):
            return has_removed
        if not retrain:
            raise UsageError(
                f"{len(dropped)} trials, such as {next(iter(dropped))}, need weights that were dropped; "
                "--retrain trains those models again, and their descendants if the weights then differ"
            )
        for folder, name in {model.folder.path: name for name, model in dropped.items()}.items():
            say(f"{name}: retraining the model that it needs")
            workspace.discard(folder)
        view, has_removed = workspace.view(), True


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
