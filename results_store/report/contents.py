"""What a report holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from results_store.errors import StoreError
from results_store.overlap import Overlap, overlaps
from results_store.published import Published
from results_store.report.analysis_tables import analyses, cosine_table, overlap_tables
from results_store.report.cells import Setting
from results_store.report.data_tables import sizes_table
from results_store.report.findings import METHOD, UNTESTED, Finding, finding
from results_store.report.published_tables import beside_cosines, beside_scores, beside_sizes
from results_store.report.questions import questions
from results_store.report.score_tables import score_table, table_groups
from results_store.report.table import Table
from results_store.results import Result, collect_results
from results_store.results_file import read_results
from results_store.scores import MetricName
from results_store.study import Study
from results_store.workspace import View


@dataclass(frozen=True)
class Stored:
    view: View
    study: Study


@dataclass(frozen=True)
class Report:
    name: str
    results: Sequence[Result]
    metrics: Sequence[MetricName]
    """Findings and figures use the first."""
    stored: Stored | None = None
    """None where the results come from a file."""

    @cached_property
    def groups(self) -> list[list[Setting]]:
        """The finished settings of each experiment and test set, under the first metric."""
        every = table_groups(self.results, self.metrics[0])
        return [done for group in every if (done := [setting for setting in group if setting.finished])]

    @cached_property
    def findings(self) -> list[Finding]:
        return [*map(finding, questions([setting for group in self.groups for setting in group]))]

    @property
    def method(self) -> str:
        return METHOD if self.stored else UNTESTED

    @cached_property
    def overlaps(self) -> list[Overlap]:
        return overlaps(self.stored.view, self.stored.study) if self.stored else []

    @cached_property
    def tables(self) -> list[Table]:
        if not self.stored:
            return [score_table(group, "") for metric in self.metrics for group in table_groups(self.results, metric)]
        return [*self._stored_tables(self.stored.view, self.stored.study), *overlap_tables(self.overlaps)]

    def _stored_tables(self, view: View, study: Study) -> Iterator[Table]:
        published = study.published
        for table in sizes_table(view, study.corpora, study.target):
            yield from (table, *(beside_sizes(table, published) if published else ()))
        for group in (group for metric in self.metrics for group in table_groups(self.results, metric)):
            table = score_table(group, study.target)
            yield from (table, *(beside_scores(table, group[0], published) if published else ()))
        for table in (cosine_table(view, trials) for trials in analyses(view, study)):
            yield from (table, *(beside_cosines(table, published) if published else ()))


def study_report(view: View, study: Study, metrics: Sequence[MetricName] = ()) -> Report:
    """By default under the grid's own metrics."""
    metrics = metrics or study.metrics
    return Report(study.name, collect_results(view, study, metrics), metrics, Stored(view, study))


def file_report(file: Published, metrics: Sequence[MetricName] = ()) -> Report:
    """By default under the first metric that the file has."""
    results = read_results(file.scores, file.source)
    present = [metric for metric in get_args(MetricName) if any(metric in result.test for result in results)]
    if absent := [metric for metric in metrics or present[:1] or ["bleu"] if metric not in present]:
        raise StoreError(f"{file.source} has no {absent[0]} score; it has: {', '.join(present) or 'none'}")
    return Report(file.source, results, metrics or present[:1])
