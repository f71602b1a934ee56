"""The commands that read results."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Console

from orchestrator.commands.options import JsonOption, OptionalGrid, SetOption, StudyOption, WorkspaceOption, query
from orchestrator.execution.options import DEFAULT_WORKSPACE
from orchestrator.messages import show

if TYPE_CHECKING:
    from orchestrator.queries.answers import Answer

MetricOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Score with this metric, such as chrf, a variant or an imported score. The default is the grid's own.",
    ),
]
FormatOption = Annotated[
    Literal["terminal", "markdown", "latex", "json"], typer.Option("--format", help="Print the output in this format.")
]


def results(
    grid: OptionalGrid = None,
    form: Annotated[Literal["csv", "json"], typer.Option("--format", help="Print the rows in this format.")] = "csv",
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print the scores as rows, for a spreadsheet or a program.

    There is one row for each finished trial, language and test set. Seeds are not averaged. Where there is no test
    set with references, the row is of the dev set.
    """
    from orchestrator.queries.reporting import chosen_rows
    from results_store.analysis.rows import json_text, rows_as_csv

    rows = chosen_rows(query(grid, overrides, workspace))
    show(json_text(rows) if form == "json" else rows_as_csv(rows))


def report(
    grid: OptionalGrid = None,
    form: FormatOption = "terminal",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write every format, the figures and a web page into this folder."),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option("--from", metavar="CSV", help="Report on the scores in this file, and not on a workspace."),
    ] = None,
    metric: MetricOption = None,
    split: Annotated[
        Literal["test", "dev"],
        typer.Option(
            help="Show the scores on these sets. With dev, the files of --out have names that start with dev-."
        ),
    ] = "test",
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print a study's tables, and say which differences are significant.

    Scores are averaged over seeds. It needs only the workspace, and works while a launch is still running.
    """
    from orchestrator.queries.answers import Report
    from orchestrator.queries.reporting import chosen_report, finish_report

    gc.disable()  # all that is read stays in use to the end, so collecting garbage would only cost time
    found = chosen_report(query(grid, overrides, workspace), file, metric, split)
    gc.freeze()
    gc.enable()
    _print(Report(found, form), form)
    finish_report(found, out)


def compare(
    first: Annotated[
        str,
        typer.Argument(
            metavar="A", help="The trials to test, given by parts of their names: multilingual,script=devanagari."
        ),
    ],
    second: Annotated[str, typer.Argument(metavar="B", help="The trials to test them against, given in the same way.")],
    grid: StudyOption = None,
    form: FormatOption = "terminal",
    as_json: JsonOption = False,
    metric: MetricOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    pooled: Annotated[
        bool,
        typer.Option("--pooled", help="Test the mean effect over all settings that the two sides have in common."),
    ] = False,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="length,frequency",
            help="Also show the scores by sentence length, or the word F-measure by training frequency.",
        ),
    ] = None,
    examples: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also show so many of the sentences on which the two differ most.")
    ] = 0,
) -> None:
    """Test whether one selection of trials scores better than another.

    For each language it gives A minus B, with a 95% interval and a p-value. Where a side holds several settings, the
    one that is best on the dev set stands for it, unless you give --pooled.
    """
    from orchestrator.queries.comparing import compared

    form = "json" if as_json else form
    _print(compared(query(grid, overrides, workspace), first, second, metric, pooled, by or (), examples, form), form)


def outputs(
    selection: Annotated[
        str,
        typer.Argument(
            metavar="SELECTION", help="The trials to choose from, given by parts of their names: multilingual,vocab=4k."
        ),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write the files into.")],
    name: Annotated[
        str | None,
        typer.Option(
            metavar="PATTERN",
            help="Each file's name, by default {set}.{source}-{target}.txt. {language} is the corpus's language.",
        ),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="Choose by this metric. The default is the grid's first.")
    ] = None,
    grid: StudyOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write the translations of the test sets as text files, such as a shared task asks for.

    For each language pair it takes the selection's setting that is best on dev, and its first seed unless the selection
    names one. Blind sets are written too. A file has one line for each line of its set.
    """
    from orchestrator.queries.outputs import write_outputs

    write_outputs(query(grid, overrides, workspace), selection, folder, name, metric)


def _print(answer: "Answer", form: str) -> None:
    if form == "terminal":
        answer.print(Console())
    else:
        show(str(answer))
