"""The commands that plan and run a grid."""

from typing import Annotated

import typer
from rich.console import Console

from orchestrator.commands.options import AddressOption, GridArgument, JsonOption, SetOption, WorkspaceOption, query
from orchestrator.execution.options import DEFAULT_WORKSPACE, LaunchOptions
from orchestrator.messages import show
from results_store.printable import printable


def plan(
    grid: GridArgument,
    as_json: JsonOption = False,
    gpus: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Estimate how long the rest would take on this many GPUs.")
    ] = None,
    cpus: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Estimate how long the rest would take on this many cores.")
    ] = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Check a grid and list its trials, without running anything.

    It says which trials are done, which finished ones a change to the grid would restart, and how much disk and time
    the rest will need.
    """
    from orchestrator.queries.overview import Overview

    overview = Overview(query(grid, overrides, workspace, brief=True), gpus, cpus)
    show(overview.as_json() if as_json else str(overview))


def prepare(
    grid: GridArgument,
    as_json: JsonOption = False,
    address: AddressOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Clean the corpora and learn the vocabularies, without training.

    It shows how many pairs were dropped from each corpus, and why. A launch does these steps by itself too.
    """
    from orchestrator.launch import prepare_only
    from orchestrator.planning.data_summary import all_splits, summary_as_json
    from results_store.analysis.corpus_counts import count_split, kept_apart
    from results_store.analysis.rows import json_text
    from results_store.report.formats.terminal import print_tables
    from results_store.report.tables.corpora import dropped_table

    asked = query(grid, overrides, workspace)
    with asked.display(Console(stderr=True)) as display:
        prepared = prepare_only(asked.document, asked.workspace, display, address)
    if as_json:
        show(json_text(summary_as_json(prepared, asked.view)))
    else:
        view, splits, labels = asked.view, all_splits(prepared), prepared.study.labels
        print_tables(dropped_table(view, splits, prepared.trials, labels), Console())
        for split in splits:
            for folder in count_split(view, split)[0].dropped_lines:
                print(printable(f"Dropped from {labels.code(split.language)} {split.name}: {folder}"))
        for each in kept_apart(view, prepared.trials):
            where = f"{labels.code(each.language)} {each.split} for {each.experiment}"
            print(printable(f"Dropped from {where}: {each.counts.dropped_lines[0]}"))


def launch(
    grid: GridArgument,
    address: AddressOption = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="EXPERIMENT", help="Run only this experiment and those that it starts from. You may repeat it."
        ),
    ] = None,
    wait_for_nodes: Annotated[
        bool,
        typer.Option(
            "--wait-for-nodes", help="If no machine of the cluster is large enough for a trial, wait for one to join."
        ),
    ] = False,
    reuse_workers: Annotated[
        bool,
        typer.Option(
            "--reuse-workers",
            help="Run many trials in each worker process. That saves a few seconds a trial, but Ray's dashboard then "
            "shows each worker under the name of its first trial.",
        ),
    ] = False,
    retrain: Annotated[
        bool,
        typer.Option("--retrain", help="Train a model again if its weights were deleted and are now needed."),
    ] = False,
    verify: Annotated[
        bool,
        typer.Option(
            "--verify", help="Check every stored file and every local corpus by its checksum, and redo what differs."
        ),
    ] = False,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Run a grid: prepare its data, train and test its models, and print the main results.

    Only what the workspace lacks is run. So after an interruption, or a change to the grid, just launch again.
    """
    from orchestrator import launch as launching
    from orchestrator.queries.reporting import print_ending

    asked = query(grid, overrides, workspace)
    options = LaunchOptions(
        address=address,
        only=only or (),
        wait_for_nodes=wait_for_nodes,
        reuse_workers=reuse_workers,
        retrain=retrain,
        verify=verify,
    )
    with asked.display(Console(stderr=True)) as display:
        study, failures = launching.launch(asked.document, asked.workspace, display, options)
    print_ending(asked, study, failures)
    if failures:
        raise typer.Exit(1)
