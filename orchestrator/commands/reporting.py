"""The commands that read results."""

import gc
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Console

from orchestrator.commands.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    OptionalGrid,
    SetOption,
    WorkspaceOption,
    chosen_study,
    open_workspace,
    show,
    tell,
    told_doubts,
)
from orchestrator.errors import UsageError

if TYPE_CHECKING:
    from results_store.studies.study import Study

_NOTHING_FINISHED = "No trial of this grid has finished; run `lexgrid launch`, or see `lexgrid status`."
MetricOption = Annotated[str | None, typer.Option(help="bleu, chrf, chrf++ or a variant's name. Default: the grid's.")]
FormatOption = Annotated[Literal["terminal", "markdown", "latex", "json"], typer.Option("--format")]


def results(
    grid: OptionalGrid = None,
    form: Annotated[Literal["csv", "json"], typer.Option("--format")] = "csv",
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print one row for each finished trial, language and test set."""
    from results_store.analysis.rows import result_rows, rows_as_csv, rows_as_json

    store = open_workspace(workspace)
    view, study = store.view(), chosen_study(grid, overrides, store)
    rows = result_rows(view, study)
    show(rows_as_json(rows) if form == "json" else rows_as_csv(rows))
    if not told_doubts(view, study, is_recorded=not grid) and not rows:
        tell(_NOTHING_FINISHED)


def report(
    grid: OptionalGrid = None,
    form: FormatOption = "terminal",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write every format, figures and index.html.")] = None,
    file: Annotated[str | None, typer.Option("--from", metavar="CSV", help="Report on a results file instead.")] = None,
    metric: MetricOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print the tables and findings."""
    from results_store.published import load_published
    from results_store.report.contents import file_report, study_report
    from results_store.report.formats.as_json import report_as_json
    from results_store.report.formats.latex import tables_as_latex
    from results_store.report.formats.markdown import report_as_markdown
    from results_store.report.formats.terminal import print_findings, print_tables

    metrics = [metric] if metric else []
    if file and (grid or overrides):
        raise UsageError("--from reports on a file alone; leave out the grid, or name the file as its `published`")
    if file:
        made = file_report(load_published(file), metrics)
    else:
        store = open_workspace(workspace)
        gc.disable()  # all that is read stays to the end, and need never be searched for garbage
        view, study = store.view(), chosen_study(grid, overrides, store)
        made = study_report(view, study, _known(metrics, study), told_doubts(view, study, is_recorded=not grid))
        gc.freeze()
        gc.enable()
    if form == "terminal":
        print_tables(made.tables, Console())
        print_findings(made.findings, made.method, Console())
    elif form == "latex":
        print(tables_as_latex([*made.tables, *(finding.table for finding in made.findings)]), end="")
    else:
        show(report_as_json(made) if form == "json" else report_as_markdown(made))
    if out:
        from results_store.report.formats.files import write_report

        write_report(made, out)
        tell(f"Wrote {out / 'index.html'}, with the tables and figures beside it.")
    if not made.groups and not made.notes:
        tell(_NOTHING_FINISHED)


def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="Trials, such as multilingual,script=devanagari.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The trials to set them against.")],
    grid: Annotated[str | None, typer.Option(help="Default: the last launched.")] = None,
    form: FormatOption = "terminal",
    as_json: JsonOption = False,
    metric: MetricOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Test A minus B for each language. Where a side has several settings, its best on dev stands for it."""
    from orchestrator.queries.comparing import asked
    from results_store.report.conclusions.findings import METHOD, finding
    from results_store.report.formats import as_json as json_format
    from results_store.report.formats.latex import tables_as_latex
    from results_store.report.formats.markdown import tables_as_markdown
    from results_store.report.formats.terminal import print_findings

    store = open_workspace(workspace)
    view, study = store.view(), chosen_study(grid, overrides, store)
    doubts = told_doubts(view, study, is_recorded=not grid)
    found = finding(asked(view, study, first, second, *_known([metric or study.metrics[0]], study)))
    found = replace(found, caveats=[*doubts, *found.caveats])
    if as_json or form == "json":
        show(json_format.as_json(json_format.finding_data(found)))
    elif form == "terminal":
        print_findings([found], METHOD, Console())
    else:
        print((tables_as_latex if form == "latex" else tables_as_markdown)([found.table]), end="")


def _known(metrics: list[str], study: "Study") -> list[str]:
    from orchestrator.grid.document import suggestion
    from results_store.scoring.registry import METRICS

    for metric in metrics:
        if metric not in (known := [*METRICS, *study.variants]):
            raise UsageError(f'--metric: no metric "{metric}"; {suggestion(metric, known)}')
    return metrics
