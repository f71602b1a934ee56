"""The commands that look after a workspace, from any shell."""

import json
import sys
import time
from collections import Counter
from typing import Annotated

import typer
from rich.console import Console
from rich.filesize import decimal
from rich.live import Live

from orchestrator.commands.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    OptionalGrid,
    SetOption,
    TrialArgument,
    WorkspaceOption,
    chosen_study,
    open_workspace,
)

_WATCH_SECONDS = 5


def status(
    grid: OptionalGrid = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep it up to date until no trial is left.")] = False,
    as_json: JsonOption = False,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Show what runs, waits or failed, and the time left."""
    from orchestrator.status import Status

    store, console = open_workspace(workspace), Console()
    study, view = chosen_study(grid, overrides, store), store.view()
    now = Status(view, study)
    if as_json:
        print(json.dumps(now.as_json(), ensure_ascii=False))
        return
    if watch:
        with Live(now, console=console, transient=True) as live:
            while not now.is_over:
                if not console.is_interactive:
                    console.print(now)
                time.sleep(_WATCH_SECONDS)
                live.update(now := Status(view.look_again(), study))
    console.print(now)


def logs(trial: TrialArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Print a trial's log."""
    from orchestrator.selection import one_trial
    from results_store.runs import trial_log

    store = open_workspace(workspace)
    name = one_trial(store, trial)[0].name
    print(log := trial_log(store, name), end="")
    if not log:
        print(f"{name} has not started, or its results were made under another name.", file=sys.stderr)


def gc(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    abandon: Annotated[
        bool, typer.Option("--abandon", help="Keep nothing for the unfinished trials of launches before the last.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Free the space that no result and no unfinished trial needs."""
    from results_store.launches import last_launch
    from results_store.retention import Retention

    store = open_workspace(workspace)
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
