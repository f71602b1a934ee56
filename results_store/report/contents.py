"""What a report holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from results_store.analysis.overlap import Overlap, overlaps
from results_store.analysis.results import Result, collect_results
from results_store.analysis.seed_groups import SeedGroup, seed_groups, varying
from results_store.errors import StoreError
from results_store.grouping import grouped
from results_store.published import Published
from results_store.report.caveats import method
from results_store.report.conclusions.findings import UNTESTED, Finding, finding
from results_store.report.conclusions.standings import Standings, summary
from results_store.report.kinds import questions
from results_store.report.methods.text import Methods, methods
from results_store.report.results_file import ResultsFile
from results_store.report.table import Table
from results_store.report.tables.corpora import sizes_table
from results_store.report.tables.main import main_table
from results_store.report.tables.published import beside_cosines, beside_scores, beside_sizes, unmatched_scores
from results_store.report.tables.scores import score_table
from results_store.report.tables.search import search_tables, skipped_note
from results_store.report.tables.sharing import analyses, analysis_label, cosine_table, overlap_tables
from results_store.report.wording import Aside, listed, quoted
from results_store.scoring.imported import definitions
from results_store.scoring.registry import METRICS
from results_store.storage.workspace import View
from results_store.studies.anonymity import FolderNames
from results_store.studies.search import Search
from results_store.studies.staleness import awaited_scores
from results_store.studies.study import Study


@dataclass(frozen=True)
class Stored:
    view: View
    folders: FolderNames

    @cached_property
    def study(self) -> Study:
        return self.folders.study()

    @cached_property
    def search(self) -> Search:
        return self.study.search(self.view)

    @cached_property
    def counted(self) -> Study:
        """The study without the trials that a search left out."""
        return self.study.without_skipped(self.view)


@dataclass(frozen=True)
class Report:
    name: str
    results: Sequence[Result]
    metrics: Sequence[str]
    """Findings and figures use the first."""
    stored: Stored | None = None
    """None where the results come from a file."""
    notes: Sequence[str] = ()
    """The notes that stand under every table of scores."""
    is_metric_chosen: bool = False
    """Whether `metrics` were asked for, and so replace a table's own."""
    prefix: str = ""
    """What its files' names and its labels start with, so that it can share a folder and a paper with another."""

    @property
    def is_on_dev(self) -> bool:
        """Whether all its scores are dev scores."""
        return bool(self.results) and all(result.is_dev for result in self.results)

    @cached_property
    def _tabled(self) -> list[list[SeedGroup]]:
        """The settings of each table of scores. Scores under different BLEU settings never share a table."""
        by_table = grouped(self.results, lambda result: (result.experiment, result.scope, result.bleu)).values()
        return [seed_groups(own, metric) for metric in self.metrics for own in by_table]

    @cached_property
    def groups(self) -> list[list[SeedGroup]]:
        """The finished settings of each experiment and test set, under the first metric."""
        every = (group for group in self._tabled if group[0].metric == self.metrics[0])
        return [done for group in every if (done := [setting for setting in group if setting.finished])]

    @cached_property
    def findings(self) -> list[Finding]:
        settings = [setting for group in self.groups for setting in group]
        has_several = len({each.first.experiment for each in settings}) > 1
        return [finding(question, named=has_several) for question in questions(settings)]

    @property
    def leading(self) -> list[Finding]:
        """The findings, with those that matter most first."""
        return sorted(self.findings, key=lambda each: each.weight, reverse=True)

    @property
    def method(self) -> str:
        return method(self.results) if self.stored else UNTESTED

    @cached_property
    def methods(self) -> Methods:
        """The section on methods. It is empty for a results file, and until a trial has finished."""
        if not self.stored or not self.groups:
            return {}
        scored = [(self.results, self.metrics), *((each.results, each.metrics) for each in self.standings)]
        return methods(self.stored.view, self.stored.study, scored, self.stored.search.skipped)

    @cached_property
    def overlaps(self) -> list[Overlap]:
        return overlaps(self.stored.view, self.stored.counted) if self.stored else []

    @cached_property
    def standings(self) -> list[Standings]:
        """The standings of each of the grid's `tables`, or else of one with a row for each experiment."""
        if not self.stored:
            return []
        view, study, found = self.stored.view, self.stored.study, []
        for table in study.tables or [summary(study)]:
            metrics = (
                self.metrics if self.is_metric_chosen else available_metrics(view, study, table.metrics or self.metrics)
            )
            names = {name for row in table.rows for name in row.trials}
            is_collected = set(metrics) <= set(self.metrics)
            shown = self.stored.counted.guests if is_collected else self.stored.counted.shown_trials
            trials = [each for each in shown if each.name in names]
            results = collect_results(view, replace(study, trials=trials), metrics)
            found.append(Standings(table, metrics, [*(self.results if is_collected else ()), *results]))
        return found

    @cached_property
    def main_tables(self) -> list[Table]:
        tables = [table.with_notes(self.notes) for standings in self.standings for table in main_table(standings)]
        return [*map(_titled_dev, tables)] if self.is_on_dev else tables

    @cached_property
    def shown_tables(self) -> list[Table]:
        """The tables for people, which leave out a table of one line if a main table has the same numbers."""

        def cell(setting: SeedGroup) -> tuple[str, ...]:
            first = setting.first
            return setting.metric, first.scope, first.language, *(each.trial for each in setting.results)

        entries = (entry for standings in self.standings for own in standings.rows.values() for entry in own.values())
        covered = {cell(setting) for entry in entries for setting in entry.by_metric.values()}
        repeated = {
            f"{group[0].first.stem}/{group[0].metric}"
            for group in self._tabled
            if not varying(group) and covered.issuperset(map(cell, group))
        }
        return [table for table in self.tables if table.name not in repeated]

    @cached_property
    def tables(self) -> list[Table]:
        if not self.stored:
            return [score_table(group, "").with_notes(self.notes) for group in self._tabled]
        stored = self._stored_tables(self.stored)
        return [*self.main_tables, *stored, *overlap_tables(self.overlaps, self.stored.study.labels)]

    def _stored_tables(self, stored: Stored) -> Iterator[Table]:
        view, study, published, skipped = stored.view, stored.study, stored.study.published, stored.search.skipped
        variants = [*study.variants, *filter(study.is_imported, (*study.metrics, *self.metrics))]
        file = ResultsFile(published.scores, published.source, variants) if published else None
        for table in sizes_table(view, study):
            yield from (table, *(beside_sizes(table, published) if published else ()))
        for group in self._tabled:
            table = score_table(group, study.target)
            yield table.with_notes(self.notes, skipped_note(group[0].first.experiment, study, skipped))
            yield from beside_scores(table, group, file) if file else ()
        yield from search_tables(view, study, stored.search)
        yield from unmatched_scores([*chain(*self._tabled)], file) if file and not self.is_on_dev else ()
        for trials in analyses(view, stored.counted):
            table = cosine_table(view, trials, analysis_label(trials[0], study))
            yield from (table, *(beside_cosines(table, published) if published else ()))


def study_report(view: View, study: Study, metrics: Sequence[str] = (), notes: Sequence[str] = ()) -> Report:
    """Report on a study under these metrics, or else under the grid's own."""
    shown = available_metrics(view, study, metrics or study.metrics)
    notes = [*map(Aside, [*notes, *([] if metrics else awaited_scores(view, study))])]
    stored = Stored(view, FolderNames(study))
    return Report(study.name, collect_results(view, stored.counted, shown), shown, stored, notes, bool(metrics))


def dev_report(view: View, study: Study, metrics: Sequence[str], notes: Sequence[str]) -> Report:
    """Make the same report of the dev sets."""
    lacking = (trial for trial in study.shown_trials if not all(each.dev for each in trial.evaluations))
    report, names = study_report(view, study.on_dev(), metrics, notes), listed(quoted(t.experiment) for t in lacking)
    left = [f"Where {names} has no translation of a dev set, it is left out."] if names else []
    return replace(report, name=f"{study.name}, on dev", prefix="dev-", notes=[*report.notes, *left])


def _titled_dev(table: Table) -> Table:
    return replace(table, title=f"{table.title} on dev", worded=table.worded and _titled_dev(table.worded))


def available_metrics(view: View, study: Study, metrics: Sequence[str]) -> Sequence[str]:
    """Return the metrics but for those that are yet to be imported, or BLEU if none is left."""
    return [name for name in metrics if not study.is_imported(name) or name in definitions(view.workspace)] or ["bleu"]


def file_report(file: Published, metrics: Sequence[str] = ()) -> Report:
    """Report on a results file under these metrics, or else under the first that it has."""
    read = ResultsFile(file.scores, file.source)
    read.refuse_unclear_scale()
    scored = dict.fromkeys(metric for result in read.results for metric in result.test)
    present = [metric for metric in dict.fromkeys([*METRICS, *scored]) if metric in scored]
    if absent := [metric for metric in metrics or present[:1] or ["bleu"] if metric not in present]:
        raise StoreError(f"{file.source} has no {absent[0]} score; it has: {', '.join(present) or 'none'}")
    notes = [f"From {file.source}. {note}" for note in read.notes]
    return Report(file.source, read.results, metrics or present[:1], notes=notes)
