"""The arguments that commands share."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from results_store.printable import printable

if TYPE_CHECKING:
    from orchestrator.planning.plan import Plan
    from orchestrator.planning.selection import Choice
    from results_store.storage.workspace import View, Workspace
    from results_store.studies.study import Study

DEFAULT_WORKSPACE = "lexgrid-workspace"

GridArgument = Annotated[str, typer.Argument(metavar="GRID", help="A grid file, or a shipped grid's name.")]
OptionalGrid = Annotated[
    str | None,
    typer.Argument(metavar="[GRID]", help="A grid file or a shipped grid's name. Default: the last launched."),
]
WorkspaceOption = Annotated[
    str, typer.Option("--workspace", envvar="LEXGRID_WORKSPACE", metavar="DIR", help="Where everything is kept.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a key of the grid; may be repeated.")
]
AddressOption = Annotated[
    str | None, typer.Option(envvar="RAY_ADDRESS", help="An existing Ray cluster. Default: start a private one.")
]
TrialArgument = Annotated[
    str, typer.Argument(metavar="TRIAL", help="A name from `plan`, or enough of its parts: bilingual,gu,seed=1.")
]
GridOption = Annotated[
    str | None, typer.Option("--grid", metavar="GRID", help="The trial's grid. Default: the last launched to have it.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def tell(*lines: str) -> None:
    """On standard error."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def show(text: str) -> None:
    """On standard output. A program gets users' text as it is, and a terminal gets none that it would obey."""
    print(printable(text) if sys.stdout.isatty() else text, end="")


def open_workspace(location: str) -> "Workspace":
    from results_store.storage.workspace import Workspace

    return Workspace(location)


def planned(grid: str, overrides: list[str] | None, workspace: "Workspace") -> "Plan":
    from orchestrator.data.raw_files import remembered, unread_files
    from orchestrator.grid.document import read_grid
    from orchestrator.planning.plan import make_plan
    from results_store.storage.step import closure

    plan = make_plan(read_grid(grid, overrides or ()), remembered(workspace))
    if workspace.exists() and (unread := unread_files(closure(split.cleaned for split in plan.study.corpora))):
        others = f" and {len(unread) - 1} more" * (len(unread) > 1)
        tell(
            f"New, moved or touched since the last launch: {unread[0]}{others}. Trials on such a file count as "
            "pending until `lexgrid prepare` or `launch` has read it; if its content is the same, their results stand."
        )
    return plan


def chosen_study(grid: str | None, overrides: list[str] | None, workspace: "Workspace") -> "Study":
    from orchestrator.errors import UsageError
    from results_store.studies.launches import last_launch

    if grid:
        return planned(grid, overrides, workspace).study
    if overrides:
        raise UsageError("--set changes a grid; name the grid too")
    return last_launch(workspace)


def told_doubts(view: "View", study: "Study", *, is_recorded: bool) -> list[str]:
    """Why the study's results may not be the expected ones. A planned grid has had its files looked at already."""
    from results_store.studies.staleness import edited_sources, unreadable_manifests

    doubts = [*(edited_sources(view, study) if is_recorded else []), *unreadable_manifests(view, study)]
    tell(*(f"warning: {doubt}" for doubt in doubts))
    return doubts


def chosen_trial(selection: str, grid: str | None, overrides: list[str] | None, workspace: "Workspace") -> "Choice":
    from orchestrator.planning.selection import last_launched, the_trial

    if grid or overrides:
        return the_trial(chosen_study(grid, overrides, workspace), selection)
    choice, rivals = last_launched(workspace, selection)
    if rivals:
        tell(
            f"warning: {choice.trial.name} is ambiguous. This is the trial of {grid_label(choice.study)}, which was "
            f"launched last, and not that of {' or '.join(map(grid_label, rivals))}; choose with --grid"
        )
    return choice


def grid_label(study: "Study") -> str:
    return " ".join([study.origin or f'a grid called "{study.name}"', *(f"--set {each}" for each in study.overrides)])
