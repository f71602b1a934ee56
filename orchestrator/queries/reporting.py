"""What `results`, `report` and `compare` find, for the commands and the Python interface alike."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.grid.document import suggestion
from orchestrator.messages import tell
from orchestrator.queries.comparing import asked
from orchestrator.queries.studies import chosen_study, told_doubts
from results_store.analysis.rows import Row, result_rows
from results_store.published import load_published
from results_store.report.conclusions.findings import Finding, finding
from results_store.report.contents import Report, file_report, study_report
from results_store.scoring.registry import METRICS
from results_store.storage.workspace import Workspace
from results_store.studies.study import Study

_NOTHING_FINISHED = "No trial of this grid has finished; run `lexgrid launch`, or see `lexgrid status`."


def chosen_rows(grid: str | None, overrides: Sequence[str] | None, workspace: str) -> list[Row]:
    store = Workspace(workspace)
    view, study = store.view(), chosen_study(grid, overrides, store)
    rows = result_rows(view, study)
    if not told_doubts(view, study, is_recorded=not grid) and not rows:
        tell(_NOTHING_FINISHED)
    return rows


def chosen_report(
    grid: str | None, overrides: Sequence[str] | None, workspace: str, file: str | None, metric: str | None
) -> Report:
    metrics = [metric] if metric else []
    if file and (grid or overrides):
        raise UsageError("--from reports on a file alone; leave out the grid, or name the file as its `published`")
    if file:
        return file_report(load_published(file), metrics)
    store = Workspace(workspace)
    view, study = store.view(), chosen_study(grid, overrides, store)
    return study_report(view, study, _known(metrics, study), told_doubts(view, study, is_recorded=not grid))


def finish_report(report: Report, out: Path | None) -> None:
    """Write its files if they are wanted, and say if it is empty."""
    if out:
        from results_store.report.formats.files import write_report  # matplotlib is slow to import

        write_report(report, out)
        tell(f"Wrote {out / 'index.html'}, with the tables and figures beside it.")
    if not report.groups and not report.notes:
        tell(_NOTHING_FINISHED)


def chosen_finding(
    first: str, second: str, grid: str | None, overrides: Sequence[str] | None, workspace: str, metric: str | None
) -> Finding:
    store = Workspace(workspace)
    view, study = store.view(), chosen_study(grid, overrides, store)
    doubts = told_doubts(view, study, is_recorded=not grid)
    found = finding(asked(view, study, first, second, *_known([metric or study.metrics[0]], study)))
    return replace(found, caveats=[*doubts, *found.caveats])


def _known(metrics: list[str], study: Study) -> list[str]:
    for metric in metrics:
        if metric not in (known := [*METRICS, *study.variants]):
            raise UsageError(f'--metric: no metric "{metric}"; {suggestion(metric, known)}')
    return metrics
