"""Stored files that are not what was written, and so must be made again."""

from collections.abc import Sequence

from orchestrator.data.editions import outdated_transliterations
from orchestrator.kinds.trial import PlannedTrial
from results_store.errors import DamagedError
from results_store.storage.records import WEIGHTS
from results_store.storage.step import closure
from results_store.storage.workspace import Workspace


def find_damage(
    workspace: Workspace, trials: Sequence[PlannedTrial], metrics: Sequence[str], *, thoroughly: bool
) -> list[DamagedError]:
    view, found = workspace.view(), []
    steps = [step for trial in trials for step in trial.result_steps()]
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
