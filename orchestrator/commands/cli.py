"""The `lexgrid` command, and its exit statuses."""

import errno
import gc
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from orchestrator import entry
from orchestrator.commands import models, reporting, running, starting, watching
from orchestrator.commands.options import tell
from orchestrator.errors import UsageError
from preprocess.errors import DataError
from results_store.errors import StoreError
from trainables.errors import TrialError

app = typer.Typer(
    help="Run a whole machine translation study from one YAML grid. Try: lexgrid launch quickstart",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _with_exit_statuses(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
            sys.stdout.flush()
        except (UsageError, DataError, StoreError, TrialError) as error:
            tell(str(error))
            raise typer.Exit(2) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            problem = "The disk is full; free space, as `lexgrid gc` does," if is_full else f"{error}; mend that"
            tell(f"{problem} and run the same command again: finished work is kept")
            raise typer.Exit(1) from None
        except KeyboardInterrupt:
            tell(entry.INTERRUPTED)
            raise typer.Exit(130) from None

    return run


for _command in (
    starting.init,
    running.plan,
    running.prepare,
    running.launch,
    watching.status,
    watching.logs,
    reporting.results,
    reporting.report,
    reporting.compare,
    models.translate,
    models.export,
    watching.gc,
    starting.schema,
):
    app.command()(_with_exit_statuses(_command))


def run_command() -> None:
    gc.set_threshold(50_000)  # a plan is many small objects that all stay
    app()


def main() -> None:
    entry.run(run_command)
