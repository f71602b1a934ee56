"""The `lexgrid` command, and its exit statuses."""

import errno
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from orchestrator import __version__
from orchestrator.commands import exchanging, models, reporting, running, starting, watching
from orchestrator.interruptions import INTERRUPTED
from orchestrator.messages import tell
from preprocess.errors import LexgridError


class _Commands(TyperGroup):
    """Turns the errors that a user can mend into a message and an exit status."""

    def invoke(self, ctx: Any) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except LexgridError as error:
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
            tell(INTERRUPTED)
            raise typer.Exit(130) from None


app = typer.Typer(
    name="lexgrid", cls=_Commands, no_args_is_help=True, rich_markup_mode="markdown", pretty_exceptions_enable=False
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"lexgrid {__version__}")
        raise typer.Exit


@app.callback()
def _lexgrid(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Print lexgrid's version and exit."),
    ] = False,
) -> None:
    """Run a whole machine translation study from one YAML file, called a grid.

    To see it work, run `lexgrid launch quickstart`. For a study of your own, run `lexgrid init` on your corpora, then
    `lexgrid launch`, and then `lexgrid report`. Every command explains itself with --help.
    """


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
    reporting.outputs,
    exchanging.bundle,
    models.translate,
    models.export,
    watching.gc,
    starting.schema,
):
    app.command()(_command)

_scores = typer.Typer(name="scores", help=exchanging.SCORES_HELP, no_args_is_help=True)
_scores.command("export")(exchanging.export_scores)
_scores.command("import")(exchanging.import_scores)
app.add_typer(_scores)
