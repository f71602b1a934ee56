"""The commands that read results."""

import sys
from typing import Annotated, Literal

import typer
from rich.console import Console

from orchestrator.commands.options import (
    DEFAULT_WORKSPACE,
    OptionalGrid,
    SetOption,
    WorkspaceOption,
    chosen_study,
    open_workspace,
)


def results(
    grid: OptionalGrid = None,
    form: Annotated[Literal["csv", "json"], typer.Option("--format")] = "csv",
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print one row for each finished trial, language and test set."""
    from results_store.rows import result_rows, rows_as_csv, rows_as_json

    store = open_workspace(workspace)
    rows = result_rows(store.view(), chosen_study(grid, overrides, store))
    print(rows_as_json(rows) if form == "json" else rows_as_csv(rows), end="")
    if not rows:
        print("No trial of this grid has finished; run `lexgrid launch`.", file=sys.stderr)


def report(
    grid: OptionalGrid = None,
    form: Annotated[Literal["terminal", "markdown", "json"], typer.Option("--format")] = "terminal",
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print the tables."""
    from results_store.report.as_json import tables_as_json
    from results_store.report.contents import study_tables
    from results_store.report.markdown import tables_as_markdown
    from results_store.report.terminal import print_tables

    store = open_workspace(workspace)
    study = chosen_study(grid, overrides, store)
    tables = study_tables(store.view(), study, study.metrics)
    if form == "terminal":
        print_tables(tables, Console())
    else:
        print(tables_as_json(tables) if form == "json" else tables_as_markdown(tables), end="")
