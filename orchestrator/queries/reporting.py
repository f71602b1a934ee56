"""What `results` and `report` find, and what a launch ends with."""

import math
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from orchestrator.errors import UsageError
from orchestrator.execution.agenda import Outcome
from orchestrator.execution.display import failure_lines, unfinished_note
from orchestrator.grid.document import suggestion
from orchestrator.messages import tell
from orchestrator.queries.studies import Query
from preprocess.addresses import without_secrets
from results_store.analysis.rows import Row, result_rows
from results_store.published import load_published
from results_store.report.contents import Report, dev_report, file_report, study_report
from results_store.report.formats.screen import print_screen
from results_store.report.formats.terminal import paragraph
from results_store.scoring.imported import definitions
from results_store.scoring.registry import METRICS
from results_store.studies.study import Study

_SCREEN_LINES = 23
"""With the prompt that follows, they fill the smallest usual terminal."""
_SPLITS = ("test", "dev")
_NOTHING_FINISHED = "No trial of this grid has finished; run `lexgrid launch`, or see `lexgrid status`."


def chosen_rows(query: Query) -> list[Row]:
    rows = result_rows(query.view, query.study)
    if not query.tell_doubts() and not rows:
        tell(_NOTHING_FINISHED)
    if rows and any(each.role == "dev" for trial in query.study.trials for each in trial.evaluations):
        tell("The rows whose test_set is dev have dev scores, on which settings and weights were chosen.")
    return rows


def chosen_report(query: Query, file: str | None, metric: str | None, split: str = "test") -> Report:
    if split not in _SPLITS:
        raise UsageError(f'no split "{split}"; {suggestion(str(split), _SPLITS)}')
    if file and split == "dev":
        raise UsageError("--from shows the scores that its file has; leave out --split")
    if file and (query.grid or query.overrides):
        raise UsageError("--from reports on a file alone; leave out the grid, or name the file as its `published`")
    if file:
        return file_report(load_published(file), [metric] if metric else [])
    metrics = [known_metric(query, metric)] if metric else []
    return (dev_report if split == "dev" else study_report)(query.view, query.study, metrics, query.tell_doubts())


def finish_report(report: Report, out: Path | None) -> None:
    """Write the report's files if they are wanted, and say if it is empty."""
    if out:
        from results_store.report.formats.files import write_report  # matplotlib is slow to import

        renamed, page = write_report(report, out), f"{report.prefix}index.html"
        tell(*(f"Kept your {out / name}; this report's is {own}." for name, own in renamed.items()))
        tell(f"Wrote {out / renamed.get(page, page)}, with the tables and figures beside it.")
    if not report.groups and not report.notes:
        tell(_NOTHING_FINISHED)


def print_ending(query: Query, study: Study, failures: Sequence[Outcome]) -> None:
    """End a launch with one screen: its results on standard output, and on standard error what to do next."""
    ending = [paragraph(without_secrets(line), "red") for line in failure_lines(failures)]
    ending += [paragraph(unfinished_note(failures), "red")] if failures else []
    if failures[1:]:
        ending += [paragraph(f"To list them: {query.command('status')}")]
    if blind := [trial for trial in study.selected_trials() for each in trial.evaluations if each.role == "blind"]:
        command = query.command("outputs", blind[-1].experiment, "outputs", grid_flag=True)
        ending += [paragraph(f"To write the blind sets' translations: {command}")]
    ending += [Text("Next, for every table, the figures and a web page:")]
    ending += [paragraph(f"  {query.command('report', '--out', 'report')}", "bold")]
    console = Console(stderr=True)
    taken = sum(math.ceil(line.cell_len / console.width) for line in ending)
    console.print()
    print_screen(study_report(query.view, study), Console(), _SCREEN_LINES - taken - 1)
    console.print("", *ending, sep="\n", soft_wrap=True)  # a command or a path stays one line, to be copied


def known_metric(query: Query, metric: str) -> str:
    if metric in (known := [*METRICS, *query.study.variants, *definitions(query.workspace)]):
        return metric
    advice = "import it with `lexgrid scores import`" if metric in query.study.metrics else suggestion(metric, known)
    raise UsageError(f'--metric: no metric "{metric}"; {advice}')
