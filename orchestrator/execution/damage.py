"""Stored files that are not what was written, and so must be made again."""

from collections.abc import Collection, Iterable, Sequence

from orchestrator.data.editions import outdated_transliterations
from orchestrator.execution.agenda import Outcome
from orchestrator.execution.display import Display
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.weights import restore_weights
from orchestrator.kinds.trial import PlannedTrial
from results_store.errors import DamagedError, StoreError
from results_store.storage.records import WEIGHTS
from results_store.storage.step import closure
from results_store.storage.workspace import View, Workspace
from results_store.studies.study import Trial

_MOST_REPAIRS = 4


class Repairs:
    """Removes what a launch cannot use, so that it is missing and is made again."""

    def __init__(
        self,
        workspace: Workspace,
        trials: Sequence[PlannedTrial],
        metrics: Sequence[str],
        display: Display,
        options: LaunchOptions,
        outside: Sequence[Trial] = (),
    ) -> None:
        self._outside = outside
        self._workspace, self._trials, self._metrics = workspace, trials, metrics
        self._display, self._options = display, options
        self._repairs, self._has_checked = 0, False
        self.view = workspace.view()
        """A view keeps what it has found, so it is replaced whenever something is removed."""

    def remove_unusable(self, outcomes: Iterable[Outcome], skipped: Collection[str] = ()) -> bool:
        """Damage that a trial or a check has found, or else models that must be retrained. True if there was any."""
        damage = [DamagedError(outcome.cause, outcome.damaged) for outcome in outcomes if outcome.damaged]
        if not damage and not self._has_checked:
            self._has_checked = True
            verify = self._options.verify
            damage = find_damage(
                self._workspace, [*self._trials, *self._outside], self._metrics, thoroughly=verify, view=self.view
            )
        if damage:
            self.remove(damage)
            return True
        say, retrain = self._display.say, self._options.retrain
        live = [trial for trial in self._trials if trial.name not in skipped]
        if restore_weights(self._workspace, live, say, retrain=retrain, view=self.view):
            self.view = self._workspace.view()
            return True
        return False

    def remove(self, damage: Iterable[DamagedError]) -> None:
        for folder, what in {error.folder: error.what for error in damage}.items():
            self._display.say(f"{what}; rebuilding it", "yellow")
            self._workspace.discard(folder)
        self._repairs += 1
        if self._repairs == _MOST_REPAIRS:
            raise StoreError(f"files in {self._workspace.location} keep changing; check its disk, and launch again")
        self.view, self._has_checked = self._workspace.view(), False


def find_damage(
    workspace: Workspace,
    trials: Sequence[Trial],
    metrics: Sequence[str],
    *,
    thoroughly: bool,
    view: View | None = None,
) -> list[DamagedError]:
    view, found = view or workspace.view(), []
    steps = [step for trial in trials for step in trial.result_steps()]
    steps += [step.as_stored(view) for trial in trials for step in trial.scorings(metrics)]
    steps += [step for trial in trials for step in trial.token_counts.values()]
    untrained = [trial.model for trial in trials if isinstance(trial, PlannedTrial) and not view.find(trial.model)]
    steps += [pair.token_ids for model in untrained for pair in model.pairs]
    steps = closure(steps)
    for artifact in {each.folder.path: each for each in map(view.find, steps) if each}.values():
        try:
            artifact.check(thoroughly=thoroughly, optional=WEIGHTS)
        except DamagedError as error:
            found.append(error)
    return found or [*outdated_transliterations(view, steps)]
