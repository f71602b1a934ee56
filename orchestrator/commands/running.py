"""The commands that plan and run a grid."""

import json
from collections import Counter
from typing import Annotated

import typer
from rich.console import Console

from orchestrator.commands.options import (
    DEFAULT_WORKSPACE,
    AddressOption,
    GridArgument,
    JsonOption,
    SetOption,
    WorkspaceOption,
    open_workspace,
    planned,
    show,
    told_doubts,
)
from results_store.printable import printable


def plan(
    grid: GridArgument,
    as_json: JsonOption = False,
    gpus: Annotated[int | None, typer.Option(min=1, help="Estimate the time on this many GPUs.")] = None,
    cpus: Annotated[int | None, typer.Option(min=1, help="Estimate the time on this many cores.")] = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """List a grid's trials, which are done, what a change restarts, and what the rest will cost."""
    from orchestrator.planning.changes import changes, waiting_checkpoints
    from orchestrator.planning.estimates import estimate
    from results_store.storage.runs import current_runs

    store = open_workspace(workspace)
    made, view, runs = planned(grid, overrides, store), store.view(brief=True), current_runs(store)
    states, changed = made.study.states(view, runs), changes(view, made.trials, made.study.origin)
    saved, cost = waiting_checkpoints(view, made.trials), estimate(view, made.trials, runs, gpus, cpus)
    told_doubts(view, made.study, is_recorded=False)
    if as_json:
        fields = ("name", "experiment", "kind", "languages", "axes", "seed", "parent")
        trials = [
            {key: getattr(trial, key) for key in fields}
            | {"state": states[trial.name], "change": changed.get(trial.name), "checkpoint": saved.get(trial.name)}
            for trial in made.trials
        ]
        show(json.dumps({"trials": trials, "estimate": vars(cost)}, ensure_ascii=False) + "\n")
        return
    waiting = {name: f"continues from update {update}" for name, update in saved.items() if states[name] != "running"}
    notes = {name: f"  ({note})" for name, note in (waiting | changed).items()}
    print(printable("".join(f"{state:8} {name}{notes.get(name, '')}\n" for name, state in states.items())), end="")
    counts = ", ".join(f"{count} {state}" for state, count in Counter(states.values()).items())
    again = f"; {len(changed)} were done before this change" * bool(changed)
    print(f"{len(states)} trials: {counts or 'the grid has no experiment'}{again}", *cost.lines(), sep="\n")


def prepare(
    grid: GridArgument,
    as_json: JsonOption = False,
    address: AddressOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Clean the corpora and learn the vocabularies, without training."""
    from orchestrator.execution.display import Display
    from orchestrator.grid.document import read_grid
    from orchestrator.launch import prepare_only
    from orchestrator.planning.data_summary import all_splits, summary_as_json
    from results_store.analysis.corpus_counts import count_split
    from results_store.report.formats.terminal import print_tables
    from results_store.report.tables.corpora import dropped_table

    store = open_workspace(workspace)
    with Display(Console(stderr=True)) as display:
        prepared = prepare_only(read_grid(grid, overrides or ()), store, display, address)
    if as_json:
        show(json.dumps(summary_as_json(prepared, store.view()), indent=1, ensure_ascii=False) + "\n")
    else:
        view, splits = store.view(), all_splits(prepared)
        print_tables(dropped_table(view, splits), Console())
        for split in splits:
            for folder in count_split(view, split)[0].dropped_lines:
                print(printable(f"Dropped from {split.language} {split.name}: {folder}"))


def launch(
    grid: GridArgument,
    address: AddressOption = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="EXPERIMENT", help="Run just this; may be repeated.")
    ] = None,
    wait_for_nodes: Annotated[
        bool, typer.Option("--wait-for-nodes", help="Wait for an autoscaler to add a node that fits the trials.")
    ] = False,
    reuse_workers: Annotated[
        bool, typer.Option("--reuse-workers", help="Save seconds a trial; the dashboard then shows stale names.")
    ] = False,
    retrain: Annotated[bool, typer.Option("--retrain", help="Train again where dropped weights are wanted.")] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Checksum large files too; rebuild what fails.")] = False,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Run whatever of a grid is missing, and print its tables."""
    from orchestrator import launch as launching
    from orchestrator.execution.display import Display
    from orchestrator.execution.options import LaunchOptions
    from orchestrator.grid.document import read_grid
    from results_store.report.contents import study_report
    from results_store.report.formats.terminal import print_tables

    store = open_workspace(workspace)
    options = LaunchOptions(
        address=address,
        only=only or (),
        wait_for_nodes=wait_for_nodes,
        reuse_workers=reuse_workers,
        retrain=retrain,
        verify=verify,
    )
    with Display(Console(stderr=True)) as display:
        study, failures = launching.launch(read_grid(grid, overrides or ()), store, display, options)
    print_tables(study_report(store.view(), study).tables, Console())
    for failure in failures:
        display.say(f"{failure.trial} {failure.state}: {failure.cause}", "red")
        if failure.log:
            display.say(f"  log: {failure.log}")
    if failures:
        display.say(f"{len(failures)} trials did not finish. Launch again to retry them; the rest are kept.")
        raise typer.Exit(1)
    display.say("`lexgrid report` adds the findings; with --out DIR, LaTeX, figures and a page.")
