"""What a main table says: each row's best setting for each language pair, and how it fares against the baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from results_store.analysis.results import Result
from results_store.analysis.seed_groups import SeedGroup, best_of, best_on_dev, seed_groups
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Alternative, Comparison, are_paired, correct
from results_store.report.conclusions.effects import Effect
from results_store.studies.study import MainTable, Study, TableRow

SUMMARY = "summary"
Place = tuple[str, str]
"""A column of a main table: a `Result.scope` and a language."""


@dataclass(frozen=True)
class Entry:
    """A row's candidates for one column, and the setting that was chosen among them."""

    side: Alternative
    by_metric: Mapping[str, SeedGroup]
    """The setting that the first metric chose, under each metric."""

    @property
    def chosen(self) -> SeedGroup:
        return next(iter(self.by_metric.values()))

    @property
    def is_chosen_on_test(self) -> bool:
        return len(self.side.candidates) > 1 and not best_on_dev(self.side.candidates)


@dataclass(frozen=True)
class Standings:
    table: MainTable
    metrics: Sequence[str]
    results: Sequence[Result]

    @property
    def selected(self) -> list[Result]:
        """The results that a row could stand for."""
        wanted = {(name, language) for row in self.table.rows for name in row.trials for language in row.languages}
        return [result for result in self.results if (result.trial, result.language) in wanted]

    @cached_property
    def rows(self) -> dict[str, dict[Place, Entry]]:
        by_trial = grouped(self.results, lambda result: result.trial)
        return {row.label: dict(self._entries(row, by_trial)) for row in self.table.rows}

    @cached_property
    def places(self) -> dict[str, list[Place]]:
        """The places of each scope."""
        places = dict.fromkeys(place for entries in self.rows.values() for place in entries)
        return grouped(places, lambda place: place[0])

    def scored(self, label: str, place: Place, metric: str) -> SeedGroup | None:
        entry = self.rows[label].get(place)
        return entry.by_metric[metric] if entry and entry.by_metric[metric].finished else None

    def column(self, place: Place, metric: str) -> dict[str, SeedGroup]:
        """Return the setting of each row that has a score there."""
        return {label: found for label in self.rows if (found := self.scored(label, place, metric))}

    def are_comparable(self, place: Place, metric: str) -> bool:
        """Whether all rows were scored there in one way, on the same sentences."""
        settings = list(self.column(place, metric).values())
        return bool(settings) and all(are_paired(settings[0], other) for other in settings)

    def averaged(self, scope: str) -> list[Place]:
        """Return the places to average: the baseline's, if it has several, or else the several that most rows have."""
        own = {label: [each for each in self.places[scope] if each in entries] for label, entries in self.rows.items()}
        several = {label: places for label, places in own.items() if len(places) > 1}

        def merit(places: list[Place]) -> tuple[int, int]:
            return sum({*places} <= {*each} for each in several.values()), len(places)

        return several.get(str(self.table.baseline)) or max(several.values(), key=merit, default=[])

    def averageable(self, label: str, places: Sequence[Place], metric: str) -> list[SeedGroup]:
        """Return a row's settings at these places, or none unless it has them all under one tokeniser."""
        settings = [*filter(None, (self.scored(label, place, metric) for place in places))]
        is_alike = len(settings) == len(places) and len({each.scorer.tokenize for each in settings}) == 1
        return settings if is_alike else []

    def tests(self, metric: str) -> dict[tuple[str, Place], Comparison]:
        """Test each row against the baseline at each place, corrected together."""
        found = {
            (label, place): Comparison((first, second))
            for label, entries in self.rows.items()
            for place in entries
            if label != self.table.baseline
            and (first := self._testable(label, place, metric))
            and (second := self._testable(self.table.baseline, place, metric))
        }
        correct(found.values())
        return found

    def average_tests(self, metric: str, tests: dict[tuple[str, Place], Comparison]) -> dict[tuple[str, str], Effect]:
        """Test each row's average in each scope, if all of its `tests` there could be made."""
        found = {}
        for label, scope in product(self.rows, self.places):
            places = self.averaged(scope)
            own = [test for place in places if (test := tests.get((label, place))) and test.estimate]
            if len(own) == len(places) and self.averageable(label, places, metric):
                found[label, scope] = Effect(own[0].sides, [test.matches[0] for test in own])
        correct(found.values())
        return found

    def _testable(self, label: str | None, place: Place, metric: str) -> Alternative | None:
        if label is None or not (setting := self.scored(label, place, metric)):
            return None
        entry = self.rows[label][place]
        return None if entry.is_chosen_on_test else Alternative(entry.side.full_name(setting), [setting])

    def _entries(self, row: TableRow, by_trial: Mapping[str, list[Result]]) -> Iterator[tuple[Place, Entry]]:
        results = [each for name in row.trials for each in by_trial.get(name, ()) if each.language in row.languages]
        for place, own in grouped(results, lambda each: (each.scope, each.language)).items():
            # An imported first metric may not have reached this row.
            by_metric = ([each for each in seed_groups(own, metric) if each.finished] for metric in self.metrics)
            if settings := next(filter(None, by_metric), None):
                # The most lenient way of counting BLEU would always win.
                settings = [each for each in settings if each.scorer == settings[0].scorer]
                best = best_of(settings)
                under = {name: best if name == best.metric else SeedGroup(best.results, name) for name in self.metrics}
                yield place, Entry(Alternative(row.label, settings), {best.metric: best} | under)


def summary(study: Study) -> MainTable:
    """Make the default main table, with a row for each experiment and the first for its baseline."""
    experiments = grouped((trial for trial in study.trials if trial.evaluations), lambda trial: trial.experiment)
    order = list(study.grid.get("experiments", {}))
    rows = tuple(
        TableRow(
            label=name,
            trials=tuple(trial.name for trial in experiments[name]),
            languages=tuple({language for trial in experiments[name] for language in trial.languages}),
        )
        for name in dict.fromkeys([*order, *experiments])
        if name in experiments
    )
    return MainTable(name=SUMMARY, rows=rows, baseline=rows[0].label if rows else None)
