"""Which study or trial is meant, and why its results may not be the expected ones."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from orchestrator.data.editions import upgrade
from orchestrator.data.raw_files import remembered, unread_files
from orchestrator.errors import UsageError
from orchestrator.grid.document import read_grid
from orchestrator.messages import tell
from orchestrator.planning.plan import Plan, make_plan
from orchestrator.planning.selection import Choice, last_launched, the_trial
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import last_launch
from results_store.studies.staleness import bundled_doubts, edited_sources, unreadable_manifests
from results_store.studies.study import Study
from results_store.studies.trial import EDITION


@dataclass(frozen=True)
class Query:
    """The arguments by which a command names a study. Nothing is opened until it is asked for."""

    grid: str | None
    """Without it, the grid that was launched last is meant."""
    overrides: Sequence[str] | None
    location: str

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.location)

    @cached_property
    def view(self) -> View:
        return self.workspace.view()

    @cached_property
    def study(self) -> Study:
        if self.grid:
            return planned(self.grid, self.overrides, self.workspace).study
        if self.overrides:
            raise UsageError("--set changes a grid; name the grid too")
        return last_launch(self.workspace)

    def tell_doubts(self) -> list[str]:
        return tell_doubts(self.view, self.study, is_recorded=not self.grid)

    def trial(self, selection: str) -> Choice:
        if self.grid or self.overrides:
            return the_trial(self.study, selection, self.view)
        choice, rivals = last_launched(self.workspace, selection)
        if rivals:
            grids = "\n  ".join(f"--grid {_as_arguments(each)}" for each in (choice.study, *rivals))
            raise UsageError(f"{choice.trial.name} is another trial in each of these grids; choose one:\n  {grids}")
        return choice


def planned(grid: str, overrides: Sequence[str] | None, workspace: Workspace) -> Plan:
    workspace.refuse_bundle("holds one study, and takes no grid")
    plan = make_plan(read_grid(grid, overrides or ()), remembered(workspace))
    if not workspace.exists():
        return plan
    upgrade(workspace, plan.study, tell)
    if unread := unread_files(plan.study.reading_steps()):
        others = f" and {len(unread) - 1} more" if len(unread) > 1 else ""
        tell(
            f"New, moved or touched since the last launch: {unread[0]}{others}. Trials on such a file count as "
            "pending until `lexgrid prepare` or `launch` has read it; if its content is the same, their results stand."
        )
    return plan


def tell_doubts(view: View, study: Study, *, is_recorded: bool) -> list[str]:
    """Warn of why the results may not be the expected ones. A planned grid has had its files looked at already."""
    if view.workspace.is_bundle:
        doubts = bundled_doubts(view)
    else:
        doubts = [*(edited_sources(view, study) if is_recorded else []), *unreadable_manifests(view, study)]
    tell(*(f"warning: {''.join(doubt)}" for doubt in doubts))
    if study.edition < EDITION and not view.workspace.is_bundle:
        tell(
            "These results were launched under earlier rules on leaks and spelling. `lexgrid plan GRID` says which "
            "models saw held-out sentences, and a launch renews the scores."
        )
    return [doubt.note for doubt in doubts]


def _as_arguments(study: Study) -> str:
    changes = (part for each in study.overrides for part in ("--set", each))
    return shlex.join([study.origin or f"{study.name}.yaml", *changes])
