"""Which study or trial is meant, and why its results may not be the expected ones."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rich.console import Console

from orchestrator.data.editions import upgrade
from orchestrator.data.raw_files import KnownDigests, unread_files
from orchestrator.errors import UsageError
from orchestrator.execution.display import Display, NotebookDisplay
from orchestrator.execution.options import DEFAULT_WORKSPACE
from orchestrator.grid.document import GridDocument, read_grid
from orchestrator.messages import tell
from orchestrator.planning.plan import Plan, make_plan
from orchestrator.planning.selection import select
from orchestrator.shown_warnings import ShownWarnings
from preprocess.addresses import without_secrets
from results_store.printable import printable
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import grid_identities, last_launch, launches
from results_store.studies.staleness import bundled_doubts, edited_sources, unreadable_manifests
from results_store.studies.study import Study
from results_store.studies.trial import EDITION, Trial

_MOST_NAMED = 8


@dataclass(frozen=True)
class Query:
    """The arguments by which a command names a study. Nothing is opened until it is asked for."""

    grid: str | None
    """The path or name of the grid, or None for the one that was launched last."""
    overrides: Sequence[str] | None
    location: str
    brief: bool
    """Whether the command only asks what exists, and so can do with a brief view."""

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.location)

    @cached_property
    def view(self) -> View:
        return self.workspace.view(brief=self.brief)

    @cached_property
    def document(self) -> GridDocument:
        return read_grid(self.grid or "", self.overrides or ())

    @cached_property
    def plan(self) -> Plan:
        self.workspace.refuse_bundle("holds one study, and takes no grid")
        plan = make_plan(self.document, KnownDigests(self.workspace))
        if not self.workspace.exists():
            return plan
        upgrade(self.workspace, plan.study, tell)
        if unread := unread_files(plan.study.reading_steps()):
            others = f" and {len(unread) - 1} more" if len(unread) > 1 else ""
            tell(
                f"New, moved or touched since the last launch: {unread[0]}{others}. Trials on such a file count as "
                "pending until `lexgrid prepare` or `launch` has read it; if its content is the same, their results "
                "stand."
            )
        return plan

    @cached_property
    def study(self) -> Study:
        if self.overrides and not self.grid:
            raise UsageError("--set changes a grid; name the grid too")
        return self.plan.study if self.grid else last_launch(self.workspace)

    @property
    def shown_warnings(self) -> ShownWarnings:
        return ShownWarnings(self.workspace, self.document.file if self.grid else self.study.origin)

    def command(self, *words: str, grid_flag: bool = False) -> str:
        """Write a command on this study, to be pasted. Without its grid, a command means the one launched last."""
        study = [*(["--grid"] if grid_flag else []), self.grid or "", *_as_flags(self.overrides or ())]
        is_showable = self.grid and all(each == printable(without_secrets(each)) for each in study)
        is_usual = self.location == DEFAULT_WORKSPACE == os.environ.get("LEXGRID_WORKSPACE", DEFAULT_WORKSPACE)
        place = [] if is_usual else ["--workspace", self.location]
        return shlex.join(["lexgrid", words[0], *(study if is_showable else ()), *words[1:], *place])

    def display(self, console: Console) -> Display:
        """Make the display of a launch of this grid."""
        shown, command = self.shown_warnings, self.command("status", "--warnings")
        return NotebookDisplay(shown, command) if console.is_jupyter else Display(console, shown, command)

    def tell_doubts(self) -> list[str]:
        """Warn of why the results may not be the expected ones, and return the warnings as notes for a table."""
        study, view = self.study, self.view
        if self.workspace.is_bundle:
            doubts = bundled_doubts(view)
        else:  # planning a grid has looked at its files already
            doubts = [*([] if self.grid else edited_sources(view, study)), *unreadable_manifests(view, study)]
        tell(*(f"warning: {''.join(doubt)}" for doubt in doubts))
        if study.edition < EDITION and not self.workspace.is_bundle:
            tell(
                "These results were launched under earlier rules on leaks and spelling. `lexgrid plan GRID` says which "
                "models saw held-out sentences, and a launch renews the scores."
            )
        return [doubt.note for doubt in doubts]

    def trial(self, selection: str) -> tuple[Trial, Study]:
        """Find the one trial that is meant. Without a grid, it comes from the newest launch that has one."""
        studies = [self.study] if self.grid or self.overrides else list(launches(self.workspace))
        study = next((each for each in studies if _has_any(each, selection)), None) or self.study
        trial = _only_trial(study, selection, self.view)
        newest: dict[object, tuple[Study, Trial]] = {}
        for other, grid in zip(studies, grid_identities(studies), strict=True):
            for namesake in other.trials:
                if namesake.name == trial.name:
                    newest.setdefault((grid, *other.overrides), (other, namesake))
        if others := [
            other for other, namesake in newest.values() if self._identity(namesake) != self._identity(trial)
        ]:
            grids = "\n  ".join(f"--grid {_as_arguments(each)}" for each in (study, *others))
            raise UsageError(f"{trial.name} is another trial in each of these grids; choose one:\n  {grids}")
        return trial, study

    def _identity(self, trial: Trial) -> object:
        """What tells apart two trials of one name: their models, and how they decode."""
        model = self.view.find(trial.model)
        decoding = [each.test.settings() for each in trial.evaluations[:1]]
        return model.digest if model else self.view.fingerprint(trial.model), decoding


def _only_trial(study: Study, selection: str, view: View) -> Trial:
    """Find the one trial that fits the selection. A skipped trial counts only if no other fits."""
    chosen, skipped = select(study.trials, selection), study.search(view).skipped
    if len(chosen := [trial for trial in chosen if trial.name not in skipped] or chosen) > 1:
        names = [trial.name for trial in chosen]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED:] = ["..."]
        raise UsageError("\n  ".join([f'"{selection}" fits {len(chosen)} trials; name one of them:', *names]))
    return chosen[0]


def _has_any(study: Study, selection: str) -> bool:
    try:
        return bool(select(study.trials, selection))
    except UsageError:
        return False


def _as_arguments(study: Study) -> str:
    return shlex.join([study.origin or f"{study.name}.yaml", *_as_flags(study.overrides)])


def _as_flags(overrides: Sequence[str]) -> list[str]:
    return [part for each in overrides for part in ("--set", each)]
