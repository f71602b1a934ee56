"""The commands that look after a workspace, from any shell."""

import json
import time
from collections import Counter
from typing import Annotated

import typer
from rich.console import Console
from rich.filesize import decimal
from rich.live import Live

from orchestrator.commands.options import (
    GridOption,
    JsonOption,
    OptionalGrid,
    SetOption,
    TrialArgument,
    WorkspaceOption,
    query,
)
from orchestrator.errors import UsageError
from orchestrator.execution.options import DEFAULT_WORKSPACE
from orchestrator.messages import show, tell
from results_store.printable import printable

_WATCH_SECONDS = 5


def status(
    grid: OptionalGrid = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep the display up to date until every trial has ended.")
    ] = False,
    as_json: JsonOption = False,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="EXPERIMENT", help="Count only this experiment. The default is what the last launch ran."),
    ] = None,
    warnings: Annotated[
        bool, typer.Option("--warnings", help="Show in full the warnings of the grid's launches, and nothing else.")
    ] = False,
) -> None:
    """Show which trials are running, waiting or failed, and the time left.

    It reads only the workspace, so you can run it in another shell or on another machine.
    """
    from orchestrator.planning.selection import confined
    from orchestrator.queries.status import Status

    asked, console = query(grid, overrides, workspace, brief=True), Console()
    if warnings:
        if as_json or watch:
            raise UsageError("--warnings prints text once; leave out --json and --watch")
        show(str(asked.shown_warnings))
        return
    study = confined(asked.study, only or asked.study.only)
    now = Status(asked.view, study)
    asked.tell_doubts()
    if as_json:
        show(json.dumps(now.as_json(), ensure_ascii=False) + "\n")
        return
    if watch:
        with Live(now, console=console, transient=True) as live:
            while not now.is_over:
                if not console.is_interactive:
                    console.print(now)
                time.sleep(_WATCH_SECONDS)
                live.update(now := Status(asked.view.look_again(), study))
    console.print(now)


def logs(
    trial: TrialArgument,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    grid: GridOption = None,
    overrides: SetOption = None,
) -> None:
    """Print a trial's log, with its validation scores and any error."""
    from results_store.report.kinds import presentation_of
    from results_store.storage.runs import trial_log
    from results_store.storage.step import closure

    asked = query(grid, overrides, workspace, brief=True)
    chosen, _ = asked.trial(trial)
    log = trial_log(asked.workspace, chosen.name, [*map(asked.view.fingerprint, closure(chosen.result_steps()))])
    print(printable(log), end="")
    if not chosen.has_model:
        tell(f"{chosen.name} is {presentation_of(chosen.kind).without_model}, and has no log.")
    elif not log:
        tell(f"{chosen.name} has not started, or its results were made under another name.")


def gc(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be deleted, and delete nothing.")] = False,
    abandon: Annotated[
        bool,
        typer.Option(
            "--abandon",
            help="Also delete what only the unfinished trials of earlier launches need, and the checkpoints of "
            "trials that halving stopped.",
        ),
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Free disk space in the workspace.

    It deletes the checkpoints, token ids and weights that nothing needs any more. It never deletes a result.
    """
    from results_store.studies.launches import last_launch
    from results_store.studies.retention import Retention

    store = query(None, None, workspace).workspace
    store.refuse_bundle("can only be read")
    last_launch(store)  # without one, nothing says what is wanted
    counts, sizes = Counter[str](), Counter[str]()
    for garbage in Retention(store, abandon=abandon).garbage():
        counts[garbage.what] += 1
        sizes[garbage.what] += garbage.size
        if not dry_run:
            garbage.remove(store)
    for what, count in counts.items():
        print(f"{decimal(sizes[what]):>10}  {what} ({count})")
    print(f"{'Would free' if dry_run else 'Freed'} {decimal(sizes.total())}.")
