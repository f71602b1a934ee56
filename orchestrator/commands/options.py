"""The arguments that commands share."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from orchestrator.plan import Plan
    from results_store.study import Study
    from results_store.workspace import Workspace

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
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_workspace(location: str) -> "Workspace":
    from results_store.workspace import Workspace

    return Workspace(location)


def planned(grid: str, overrides: list[str] | None, workspace: "Workspace") -> "Plan":
    from orchestrator.data.raw_files import remembered, unread_files
    from orchestrator.grid_file import read_grid
    from orchestrator.plan import make_plan

    plan = make_plan(read_grid(grid, overrides or ()), remembered(workspace))
    if workspace.exists() and (unread := unread_files(plan.data.planned.values())):
        others = f" and {len(unread) - 1} more" * (len(unread) > 1)
        print(
            f"New, moved or touched since the last launch: {unread[0]}{others}. Trials on such a file count as "
            "pending until `lexgrid prepare` or `launch` has read it; if its content is the same, their results stand.",
            file=sys.stderr,
        )
    return plan


def chosen_study(grid: str | None, overrides: list[str] | None, workspace: "Workspace") -> "Study":
    from orchestrator.errors import UsageError
    from results_store.launches import last_launch

    if grid:
        return planned(grid, overrides, workspace).study
    if overrides:
        raise UsageError("--set changes a grid; name the grid too")
    return last_launch(workspace)
