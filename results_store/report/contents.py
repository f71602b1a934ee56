"""What a report holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from results_store.analysis.overlap import Overlap, overlaps
from results_store.analysis.results import Result, collect_results
from results_store.analysis.seed_groups import SeedGroup
from results_store.errors import StoreError
from results_store.published import Published
from results_store.report.conclusions.findings import METHOD, UNTESTED, Finding, finding
from results_store.report.kinds.registry import questions
from results_store.report.results_file import read_results
from results_store.report.table import Table
from results_store.report.tables.corpora import sizes_table
from results_store.report.tables.published import beside_cosines, beside_scores, beside_sizes, unmatched_scores
from results_store.report.tables.scores import score_table, table_groups
from results_store.report.tables.sharing import analyses, analysis_label, cosine_table, overlap_tables
from results_store.scoring.registry import METRICS
from results_store.storage.workspace import View
from results_store.studies.study import Study


@dataclass(frozen=True)
class Stored:
    view: View
    study: Study


@dataclass(frozen=True)
class Report:
    name: str
    results: Sequence[Result]
    metrics: Sequence[str]
    """Findings and figures use the first."""
    stored: Stored | None = None
    """None where the results come from a file."""
    notes: Sequence[str] = ()
    """They stand under every table of scores."""

    @cached_property
    def groups(self) -> list[list[SeedGroup]]:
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
        published, variants = study.published, tuple(study.variants)
        for table in sizes_table(view, study.corpora, study.target):
            yield from (table, *(beside_sizes(table, published) if published else ()))
        groups = [group for metric in self.metrics for group in table_groups(self.results, metric)]
        for group in groups:
            table = score_table(group, study.target)
            yield replace(table, notes=[*self.notes, *table.notes])
            yield from beside_scores(table, group[0], published, group, variants) if published else ()
        yield from unmatched_scores([*chain(*groups)], published, variants) if published else ()
        for trials in analyses(view, study):
            table = cosine_table(view, trials, analysis_label(trials[0], study))
            yield from (table, *(beside_cosines(table, published) if published else ()))


def study_report(view: View, study: Study, metrics: Sequence[str] = (), notes: Sequence[str] = ()) -> Report:
    """By default under the grid's own metrics."""
    metrics = metrics or study.metrics
    return Report(study.name, collect_results(view, study, metrics), metrics, Stored(view, study), notes)


def file_report(file: Published, metrics: Sequence[str] = ()) -> Report:
    """By default under the first metric that the file has."""
    results = read_results(file.scores, file.source)
    scored = dict.fromkeys(metric for result in results for metric in result.test)
    present = [metric for metric in dict.fromkeys([*METRICS, *scored]) if metric in scored]
    if absent := [metric for metric in metrics or present[:1] or ["bleu"] if metric not in present]:
        raise StoreError(f"{file.source} has no {absent[0]} score; it has: {', '.join(present) or 'none'}")
    return Report(file.source, results, metrics or present[:1])
