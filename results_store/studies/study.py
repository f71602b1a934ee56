"""A resolved grid: its trials, its tables and its contests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from preprocess.text.language_names import Labels
from results_store.published import Published
from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import MetricVariant
from results_store.storage.runs import RunRecord, current_runs
from results_store.storage.step import Step, closure
from results_store.storage.workspace import View
from results_store.studies.contests import Contest
from results_store.studies.search import Search, Standing, State
from results_store.studies.trial import EDITION, Lineage, Trial

MONOLINGUAL = "monolingual"


@dataclass(frozen=True, kw_only=True)
class CorpusSplit:
    """A language's training corpus, dev set, one test set or monolingual text, in its own script."""

    language: str
    name: str
    """The name is `train`, `dev`, `monolingual`, or that of the test set."""
    cleaned: Step
    sources: Mapping[str, Step]
    """The steps that read its sources, by name."""

    @property
    def is_monolingual(self) -> bool:
        """Its name does not tell, as a test set may have any."""
        return MONOLINGUAL in self.cleaned.settings()


class TableRow(BaseModel, frozen=True):
    label: str
    trials: tuple[str, ...]
    """The names of its trials, which are the study's own or its guests."""
    languages: tuple[str, ...]


class MainTable(BaseModel, frozen=True):
    """One of a grid's `tables`, with its selections resolved."""

    name: str
    rows: tuple[TableRow, ...]
    baseline: str | None
    metrics: tuple[str, ...] = ()
    caption: str | None = None


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    target: str
    metrics: tuple[str, ...]
    """Each is the name of a metric, of one of `variants`, or of an imported score."""
    trials: Sequence[Trial]
    """Parents come before their children."""
    corpora: Sequence[CorpusSplit]
    grid: Mapping[str, Any]
    """The grid as it was written, after `extends` and `--set`."""
    published: Published | None = None
    variants: Mapping[str, MetricVariant] = field(default_factory=dict)
    origin: str | None = None
    """The grid's file, or a shipped grid's name. Some records lack it."""
    overrides: Sequence[str] = ()
    """The arguments of `--set`."""
    only: Sequence[str] = ()
    """The experiments that a launch was confined to."""
    tables: Sequence[MainTable] = ()
    guests: Sequence[Trial] = ()
    """The trials of other grids that its tables show. They are never run from here."""
    contests: Sequence[Contest] = ()
    rivals: Sequence[Trial] = ()
    """The trials of those other grids that have contests, which say whether a guest is skipped."""
    guest_contests: Sequence[Contest] = ()
    edition: int = EDITION

    @cached_property
    def labels(self) -> Labels:
        return Labels.of(self.grid)

    @property
    def shown_trials(self) -> list[Trial]:
        """Its own trials, and its guests."""
        return [*self.trials, *self.guests]

    def on_dev(self) -> "Study":
        """The study with its dev sets in place of its test sets."""
        trials, guests = ([each.on_dev() for each in own] for own in (self.trials, self.guests))
        return replace(self, trials=trials, guests=guests)

    def finished_trials(self, view: View) -> list[Trial]:
        """The finished ones among `shown_trials`."""
        return [trial for trial in self.without_skipped(view).shown_trials if not trial.first_missing(view)]

    def without_skipped(self, view: View) -> "Study":
        """Leave out the skipped trials, even if another launch has left results for them."""
        skipped = self.search(view).skipped | self.guest_search(view).skipped
        trials, guests = ([each for each in own if each.name not in skipped] for own in (self.trials, self.guests))
        return replace(self, trials=trials, guests=guests, contests=(), guest_contests=())

    def guest_search(self, view: View) -> Search:
        runs = current_runs(view.workspace) if self.guest_contests else {}
        return Search(view, self.rivals, self.guest_contests).update(runs)

    def reading_steps(self) -> list[Step]:
        """The steps that read its corpora, and other systems' translations."""
        outputs = (step for trial in self.trials if not trial.has_model for step in trial.translations())
        blind = (each.held_out for trial in self.trials for each in trial.evaluations if each.role == "blind")
        return closure([*(split.cleaned for split in self.corpora), *blind, *outputs])

    def selected(self) -> set[str]:
        """The names of the trials of `only`, or of all if that is empty, with their ancestors and rivals."""
        chosen = {trial.name for trial in self.trials if not self.only or trial.experiment in self.only}
        lineage = Lineage(self.trials if self.only else ())
        for contest in (None, *reversed(self.contests)):
            if contest and any(chosen.intersection(entrant.at_stake) for entrant in contest.entrants):
                chosen |= contest.trials
            for trial in reversed(self.trials if self.only else ()):
                if trial.name in chosen:
                    chosen |= lineage.parents(trial)
        return chosen

    def selected_trials(self) -> list[Trial]:
        names = self.selected()
        return [trial for trial in self.trials if trial.name in names]

    @property
    def stored_metrics(self) -> tuple[str, ...]:
        """The metrics that lexgrid computes itself. The result rows always have BLEU and chrF."""
        return tuple(
            each for each in dict.fromkeys(("bleu", "chrf", *self.shown_metrics)) if not self.is_imported(each)
        )

    @property
    def shown_metrics(self) -> tuple[str, ...]:
        """The metrics of the grid and of its tables."""
        return tuple(dict.fromkeys((*self.metrics, *(metric for table in self.tables for metric in table.metrics))))

    def is_imported(self, metric: str) -> bool:
        return metric not in METRICS and metric not in self.variants

    def search(self, view: View, runs: Mapping[str, RunRecord] | None = None) -> Search:
        """How far its contests have come."""
        if runs is None:
            runs = current_runs(view.workspace) if self.contests else {}
        return Search(view, self.trials, self.contests).update(runs)

    def standings(self, view: View, runs: Mapping[str, RunRecord]) -> dict[str, Standing]:
        search = self.search(view, runs)
        return {trial.name: search.standing(trial) for trial in self.trials}

    def states(self, view: View, runs: Mapping[str, RunRecord]) -> dict[str, State]:
        return {name: standing.state for name, standing in self.standings(view, runs).items()}

    def runs_by_trial(self, view: View, runs: Mapping[str, RunRecord]) -> dict[str, RunRecord]:
        """The records of the trials that are running or have failed."""
        return {name: standing.run for name, standing in self.standings(view, runs).items() if standing.run}
