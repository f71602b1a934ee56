"""What `results`, `report` and `compare` find, for the commands and the Python interface alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.grid.document import suggestion
from orchestrator.messages import tell
from orchestrator.queries.comparing import asked
from orchestrator.queries.studies import chosen_study, opened_study, told_doubts
from results_store.analysis.frequencies import Frequencies
from results_store.analysis.rows import Row, result_rows
from results_store.published import load_published
from results_store.report.conclusions.comparisons import Comparison, are_paired, compare_all
from results_store.report.conclusions.findings import Finding, finding
from results_store.report.contents import Report, available_metrics, file_report, study_report
from results_store.report.tables.differences import BREAKDOWNS, Differences, differences
from results_store.scoring.imported import definitions
from results_store.scoring.registry import METRICS
from results_store.storage.workspace import View, Workspace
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
    return study_report(view, study, _known(metrics, view, study), told_doubts(view, study, is_recorded=not grid))


def finish_report(report: Report, out: Path | None) -> None:
    """Write its files if they are wanted, and say if it is empty."""
    if out:
        from results_store.report.formats.files import write_report  # matplotlib is slow to import

        renamed = write_report(report, out)
        tell(*(f"Kept your {out / name}; this report's is {own}." for name, own in renamed.items()))
        tell(f"Wrote {out / renamed.get('index.html', 'index.html')}, with the tables and figures beside it.")
    if not report.groups and not report.notes:
        tell(_NOTHING_FINISHED)


def chosen_finding(
    first: str, second: str, grid: str | None, overrides: Sequence[str] | None, workspace: str, metric: str | None
) -> Finding:
    return chosen_comparison(first, second, grid, overrides, workspace, metric)[0]


def chosen_comparison(
    first: str,
    second: str,
    grid: str | None,
    overrides: Sequence[str] | None,
    workspace: str,
    metric: str | None,
    pooled: bool = False,
    by: Sequence[str] = (),
    examples: int = 0,
) -> tuple[Finding, list[Differences]]:
    """The test, and where the best settings of the two sides differ."""
    wanted = [word.strip() for each in by for word in each.split(",")]
    for word in wanted:
        if word not in BREAKDOWNS:
            raise UsageError(f'--by: no breakdown by "{word}"; {suggestion(word, BREAKDOWNS)}')
    if examples < 0:
        raise UsageError(f"examples is {examples}; give 1 or more, or leave it out")
    view, study, doubts = opened_study(grid, overrides, workspace)
    (metric,) = _known([metric or available_metrics(view, study, study.metrics)[0]], view, study)
    question = asked(view, study, first, second, metric)
    found = finding(question, best=not pooled, pooled=pooled)
    if pooled and not found.pooled:
        raise UsageError(
            f'"{first}" and "{second}" have no setting in common that was scored alike; narrow them, or leave out '
            "--pooled"
        )
    details: list[Differences] = []
    if wanted or examples:
        best = compare_all(question.contrasts) if pooled else found.comparisons
        details += _differences(best, Frequencies(view, study), wanted, examples)
    return replace(found, caveats=[*doubts, *found.caveats]), details


def _differences(
    comparisons: Sequence[Comparison], frequencies: Frequencies, by: Sequence[str], examples: int
) -> Iterator[Differences]:
    for comparison in comparisons:
        place = comparison.contrast.place
        if not are_paired(*comparison.pair):
            tell(
                f"warning: {place} is not broken down, as its sides were scored on different sentences or in "
                "different ways"
            )
            continue
        yield (found := differences(comparison, frequencies, by, examples))
        if "frequency" in by and not found.frequencies:
            tell(
                f"warning: {place} has no training text to count words in; give it a `train` source if it lacks one, "
                "and run `lexgrid prepare`"
            )


def _known(metrics: list[str], view: View, study: Study) -> list[str]:
    for metric in metrics:
        if metric not in (known := [*METRICS, *study.variants, *definitions(view.workspace)]):
            advice = "import it with `lexgrid scores import`" if metric in study.metrics else suggestion(metric, known)
            raise UsageError(f'--metric: no metric "{metric}"; {advice}')
    return metrics
