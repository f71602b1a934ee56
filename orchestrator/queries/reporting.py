"""What `results`, `report` and `compare` find, for the commands and the Python interface alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.grid.document import suggestion
from orchestrator.messages import tell
from orchestrator.queries.comparing import asked
from orchestrator.queries.studies import Query
from results_store.analysis.frequencies import Frequencies
from results_store.analysis.rows import Row, result_rows
from results_store.published import load_published
from results_store.report.conclusions.comparisons import Comparison, are_paired, compare_all
from results_store.report.conclusions.findings import Finding, finding
from results_store.report.contents import Report, available_metrics, file_report, study_report
from results_store.report.tables.differences import BREAKDOWNS, Differences, differences
from results_store.scoring.imported import definitions
from results_store.scoring.registry import METRICS

_NOTHING_FINISHED = "No trial of this grid has finished; run `lexgrid launch`, or see `lexgrid status`."


def chosen_rows(query: Query) -> list[Row]:
    rows = result_rows(query.view, query.study)
    if not query.tell_doubts() and not rows:
        tell(_NOTHING_FINISHED)
    return rows


def chosen_report(query: Query, file: str | None, metric: str | None) -> Report:
    if file and (query.grid or query.overrides):
        raise UsageError("--from reports on a file alone; leave out the grid, or name the file as its `published`")
    if file:
        return file_report(load_published(file), [metric] if metric else [])
    return study_report(query.view, query.study, [_known(query, metric)] if metric else [], query.tell_doubts())


def finish_report(report: Report, out: Path | None) -> None:
    """Write its files if they are wanted, and say if it is empty."""
    if out:
        from results_store.report.formats.files import write_report  # matplotlib is slow to import

        renamed = write_report(report, out)
        tell(*(f"Kept your {out / name}; this report's is {own}." for name, own in renamed.items()))
        tell(f"Wrote {out / renamed.get('index.html', 'index.html')}, with the tables and figures beside it.")
    if not report.groups and not report.notes:
        tell(_NOTHING_FINISHED)


def chosen_comparison(
    query: Query, first: str, second: str, metric: str | None, pooled: bool, by: Sequence[str], examples: int
) -> tuple[Finding, list[Differences]]:
    """Test one selection against the other, and show where the best settings of the two differ."""
    wanted = [word.strip() for each in by for word in each.split(",")]
    for word in wanted:
        if word not in BREAKDOWNS:
            raise UsageError(f'--by: no breakdown by "{word}"; {suggestion(word, BREAKDOWNS)}')
    if examples < 0:
        raise UsageError(f"examples is {examples}; give 1 or more, or leave it out")
    view, study, doubts = query.view, query.study, query.tell_doubts()
    metric = _known(query, metric or available_metrics(view, study, study.metrics)[0])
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


def _known(query: Query, metric: str) -> str:
    if metric in (known := [*METRICS, *query.study.variants, *definitions(query.workspace)]):
        return metric
    advice = "import it with `lexgrid scores import`" if metric in query.study.metrics else suggestion(metric, known)
    raise UsageError(f'--metric: no metric "{metric}"; {advice}')
