"""The time that a running launch has left."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.changes import waiting_checkpoints
from orchestrator.planning.estimates import operations
from results_store.storage.runs import Progress
from results_store.storage.workspace import View


class Training(NamedTuple):
    updates: int
    """The most updates that are still to be made."""
    work: float
    """The cost of one update, for comparing models."""


def trainings_of(view: View, trials: Sequence[PlannedTrial]) -> dict[str, Training]:
    """The trainings that the trials have yet to finish. One that several trials share counts once."""
    untrained = list({trial.model: trial for trial in trials if trial.trains and not view.find(trial.model)}.values())
    reached = waiting_checkpoints(view, untrained)
    return {
        each.name: Training(max(0, each.training.train.max_updates - reached.get(each.name, 0)), operations(view, each))
        for each in untrained
    }


class Forecast:
    """Waiting trainings are taken to get through their work as fast as those that have begun, and as many at a time."""

    def __init__(self, trainings: Mapping[str, Training]) -> None:
        self._trainings = trainings
        self._left = {name: each.updates * each.work for name, each in trainings.items()}
        self._paces: dict[str, float] = {}
        self._at_once = 1

    def note(self, trial: str, progress: Progress, running: int) -> None:
        self._at_once = max(self._at_once, running)
        if trial in self._left and progress.seconds_per_update:
            work = self._trainings[trial].work
            self._left[trial] = (
                (progress.max_updates - progress.updates) * work if progress.activity == "training" else 0
            )
            self._paces[trial] = progress.seconds_per_update / work

    def forget(self, trial: str) -> None:
        self._left.pop(trial, None)

    def seconds(self) -> float | None:
        """The time left if every training runs to `max_updates`. None until one has made an update."""
        if not self._paces:
            return None
        usual = fmean(self._paces.values())
        each = [work * self._paces.get(name, usual) for name, work in self._left.items()]
        return max([sum(each) / self._at_once, *each])
