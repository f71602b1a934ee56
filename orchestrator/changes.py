"""Why a trial that the last launch finished is to run again."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from orchestrator.kinds.base import PlannedTrial
from results_store.checkpoints import Checkpoints
from results_store.launches import launches
from results_store.step import Step, members
from results_store.study import Trial
from results_store.workspace import View


def changes(view: View, trials: Sequence[PlannedTrial]) -> dict[str, str]:
    """By the name of each such trial: what it will do, and what differs."""
    last = next(launches(view.workspace), None)
    before = {trial.name: trial for trial in last.trials if not trial.first_missing(view)} if last else {}
    found: dict[str, str] = {}
    differences = _Differences(view)
    for trial in trials:
        if (old := before.get(trial.name)) and trial.first_missing(view):
            if trial.parent in found and not view.find(trial.starting_model):
                found[trial.name] = "restarts, after its parent"
            else:
                found[trial.name] = _change(view, old, trial, differences)
    return found


def _change(view: View, old: Trial, new: PlannedTrial, differences: "_Differences") -> str:
    if view.find(new.model):
        pairs = zip(old.products(), new.products(), strict=False)
        causes = {cause for pair in pairs for cause in differences.between(*pair)}
        return f"only evaluates: {', '.join(sorted(causes)) or 'a test set'} changed"
    causes, recipe = differences.between(old.model, new.model), view.recipe(new.model)
    reached = Checkpoints(view.workspace, recipe).reached() if recipe else 0
    action = f"continues from update {reached}" if reached else "restarts"
    if not recipe and not any(cause.startswith(("model.", "train.")) for cause in causes):
        action = "restarts unless its prepared data comes out the same"
    return f"{action}: {', '.join(sorted(causes)) or 'its data'} changed"


class _Differences:
    def __init__(self, view: View) -> None:
        self._view = view
        self._known: dict[tuple[Step, Step], set[str]] = {}

    def between(self, old: Step, new: Step) -> set[str]:
        """The settings that differ, here or in what these are made from."""
        if (old, new) not in self._known:
            self._known[old, new] = set(self._find(old, new))
        return self._known[old, new]

    def _find(self, old: Step, new: Step) -> Iterator[str]:
        if self._view.find(new) or old.kind != new.kind:
            return
        if old.kind == "staged":
            yield "a source"
            return
        was, now = dict(_flat(old.settings())), dict(_flat(new.settings()))
        yield from (key for key in was.keys() | now.keys() if was.get(key) != now.get(key))
        if old.budget() != new.budget():
            yield "train.max_updates"
        for role, group in new.inputs().items():
            if not isinstance(group, frozenset):  # which member answers to which is unknown
                for pair in zip(members(old.inputs().get(role, ())), members(group), strict=False):
                    yield from self.between(*pair)


def _flat(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from (
            ((f"{key}.{name}", each) for name, each in value.items()) if isinstance(value, dict) else [(key, value)]
        )
