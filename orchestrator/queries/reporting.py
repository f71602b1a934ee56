"""What `results` and `report` find, for the commands and the Python interface alike."""

from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.grid.document import suggestion
from orchestrator.messages import tell
from orchestrator.queries.studies import Query
from results_store.analysis.rows import Row, result_rows
from results_store.published import load_published
from results_store.report.contents import Report, dev_report, file_report, study_report
from results_store.scoring.imported import definitions
from results_store.scoring.registry import METRICS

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


def known_metric(query: Query, metric: str) -> str:
    if metric in (known := [*METRICS, *query.study.variants, *definitions(query.workspace)]):
        return metric
    advice = "import it with `lexgrid scores import`" if metric in query.study.metrics else suggestion(metric, known)
    raise UsageError(f'--metric: no metric "{metric}"; {advice}')
