"""The arguments that commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from orchestrator.queries.studies import Query

GridArgument = Annotated[
    str, typer.Argument(metavar="GRID", help="The grid's YAML file, or the name of a shipped grid, such as quickstart.")
]
OptionalGrid = Annotated[
    str | None,
    typer.Argument(
        metavar="[GRID]",
        help="The grid's YAML file, or the name of a shipped grid. Without it, the grid launched last is used.",
    ),
]
WorkspaceOption = Annotated[
    str,
    typer.Option(
        "--workspace",
        envvar="LEXGRID_WORKSPACE",
        metavar="DIR",
        help="The folder or s3:// address where prepared data, models and results are kept. To read results, it may "
        "also be a bundle.",
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one key of the grid for this command only, as in --set train.lr=1e-3. You may repeat it.",
    ),
]
AddressOption = Annotated[
    str | None,
    typer.Option(
        envvar="RAY_ADDRESS",
        metavar="HOST:PORT",
        help="Use the Ray cluster at this address. Without it, lexgrid starts a private Ray on this machine.",
    ),
]
TrialArgument = Annotated[
    str,
    typer.Argument(
        metavar="TRIAL",
        help="The trial's name as `lexgrid plan` lists it, or enough parts to single it out: bilingual,gu,seed=1.",
    ),
]
GridOption = Annotated[
    str | None,
    typer.Option(
        "--grid",
        metavar="GRID",
        help="The grid that the trial belongs to. It is needed if several grids have different trials of that name.",
    ),
]
StudyOption = Annotated[
    str | None,
    typer.Option("--grid", metavar="GRID", help="The grid of these trials. The default is the one launched last."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON for a program to read, in place of text.")]


def query(grid: str | None, overrides: list[str] | None, workspace: str, *, brief: bool = False) -> "Query":
    from orchestrator.queries.studies import Query  # only now, so that --help answers at once

    return Query(grid, overrides, workspace, brief)
