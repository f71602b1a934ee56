"""A resolved grid: its trials, and the steps whose artifacts are their results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from results_store.published import Published
from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import BleuSettings, MetricVariant
from results_store.scoring.scores import Scoring
from results_store.storage.runs import RunRecord
from results_store.storage.step import Step, closure, members
from results_store.storage.workspace import View

Keep = Literal["results", "best", "resumable"]
State = Literal["pending", "running", "done", "failed", "blocked"]


class Standing(NamedTuple):
    state: State
    run: RunRecord | None = None
    """Of a trial that is running or has failed."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """One test set of one language, and that language's dev set, as a trial translates them."""

    language: str
    test_set: str
    test: Step
    dev: Step | None
    """Another system's translations may lack it."""
    held_out: Step
    """The test set in its own script, by whose digest `leaks` count."""
    leaks: Mapping[str, Step]
    """By each language that the model was trained on."""
    outward: bool = False
    """Whether it is translated out of the study's target, into `language`."""
    bleu: BleuSettings | None = None
    """If it is: the trial's settings, with the tokeniser for that language."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    name: str
    experiment: str
    kind: str
    languages: tuple[str, ...]
    axes: Mapping[str, Any]
    seed: int | None
    """None for another system's translations."""
    parent: str | None
    bleu: BleuSettings
    model: Step
    """For another system's translations, the first of their files."""
    trains: bool = True
    """False where the model is the parent's."""
    evaluations: tuple[Evaluation, ...] = ()
    analysis: Step | None = None
    keep: Keep = "best"
    token_counts: Mapping[str, Step] = field(default_factory=dict)
    """By language, under the model's vocabulary."""
    target: str = "en"
    variants: Mapping[str, MetricVariant] = field(default_factory=dict)
    """Like `target`, the study's."""

    @property
    def has_model(self) -> bool:
        return self.model.kind == "model"

    @property
    def first_model(self) -> Step:
        """The model that it descends from, and that was trained from scratch."""
        model = self.model
        while parents := members(model.inputs().get("parent", ())):
            model = parents[0]
        return model

    @property
    def starting_model(self) -> Step:
        """The parent's model, or the trial's own if it has no parent."""
        return members(self.model.inputs().get("parent", self.model))[0] if self.trains else self.model

    def translations(self) -> list[Step]:
        return list(dict.fromkeys(step for each in self.evaluations for step in (each.dev, each.test) if step))

    def result_steps(self) -> list[Step]:
        """What must be stored for the trial to be done."""
        return [self.model, *self.translations(), *([self.analysis] if self.analysis else [])]

    def scoring(self, translation: Step, name: str) -> Scoring:
        """Under a metric or a variant."""
        variant = self.variants.get(name)
        outward = next(
            (each for each in self.evaluations if each.outward and translation in (each.dev, each.test)), None
        )
        bleu, language = (outward.bleu or self.bleu, outward.language) if outward else (self.bleu, self.target)
        return Scoring(translation, variant.metric if variant else name, bleu, language, variant)

    def scorings(self, metrics: Sequence[str]) -> list[Scoring]:
        return [self.scoring(step, name) for step in self.translations() for name in metrics]

    def first_missing(self, view: View) -> Step | None:
        """What the trial has to make next. Scores do not count: anyone can compute them from stored text."""
        return next((step for step in self.result_steps() if not view.find(step)), None)

    def standing(self, view: View, runs: Mapping[str, RunRecord], *, parent_has_ended: bool) -> Standing:
        """Its state, for `plan`, `status` and the scheduler alike. A parent that has ended makes no model any more."""
        if not (missing := self.first_missing(view)):
            return Standing("done")
        if self.parent and not view.find(self.starting_model):
            return Standing("blocked" if parent_has_ended else "pending")
        if run := runs.get(view.fingerprint(missing) or ""):
            return Standing("failed" if run.failure else "running", run)
        return Standing("pending")


@dataclass(frozen=True, kw_only=True)
class CorpusSplit:
    """A language's training corpus, dev set or one test set, in its own script."""

    language: str
    name: str
    """`train`, `dev`, or the test set's."""
    cleaned: Step
    sources: Mapping[str, Step]
    """As they were read, by name."""


class TableRow(BaseModel, frozen=True):
    label: str
    trials: tuple[str, ...]
    """By name, among the study's own and its guests."""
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
    """As written, after `extends` and `--set`."""
    published: Published | None = None
    variants: Mapping[str, MetricVariant] = field(default_factory=dict)
    origin: str | None = None
    """The grid's file, or a shipped grid's name. Some records lack it."""
    overrides: Sequence[str] = ()
    """What `--set` gave."""
    only: Sequence[str] = ()
    """The experiments that a launch was confined to."""
    tables: Sequence[MainTable] = ()
    guests: Sequence[Trial] = ()
    """The trials of other grids that its tables show. They are never run from here."""

    @property
    def shown_trials(self) -> list[Trial]:
        """Its own, and its guests."""
        return [*self.trials, *self.guests]

    def finished_trials(self, view: View) -> list[Trial]:
        """Of those that it shows."""
        return [trial for trial in self.shown_trials if not trial.first_missing(view)]

    def reading_steps(self) -> list[Step]:
        """Those that read its corpora, and other systems' translations."""
        outputs = (step for trial in self.trials if not trial.has_model for step in trial.translations())
        return closure([*(split.cleaned for split in self.corpora), *outputs])

    def selected(self) -> set[str]:
        """The names of the trials of `only`, or of all if that is empty, with those that they descend from."""
        chosen: set[str] = set()
        for trial in reversed(self.trials):
            if not self.only or trial.experiment in self.only or trial.name in chosen:
                chosen |= {trial.name, trial.parent or trial.name}
        return chosen

    @property
    def stored_metrics(self) -> tuple[str, ...]:
        """Those that lexgrid computes. The result rows always have BLEU and chrF."""
        return tuple(
            each for each in dict.fromkeys(("bleu", "chrf", *self.shown_metrics)) if not self.is_imported(each)
        )

    @property
    def shown_metrics(self) -> tuple[str, ...]:
        """The grid's, and its tables'."""
        return tuple(dict.fromkeys((*self.metrics, *(metric for table in self.tables for metric in table.metrics))))

    def is_imported(self, metric: str) -> bool:
        return metric not in METRICS and metric not in self.variants

    def standings(self, view: View, runs: Mapping[str, RunRecord]) -> dict[str, Standing]:
        found: dict[str, Standing] = {}
        for trial in self.trials:
            has_failed = trial.parent is not None and found[trial.parent].state in ("failed", "blocked")
            found[trial.name] = trial.standing(view, runs, parent_has_ended=has_failed)
        return found

    def states(self, view: View, runs: Mapping[str, RunRecord]) -> dict[str, State]:
        return {name: standing.state for name, standing in self.standings(view, runs).items()}

    def runs_by_trial(self, view: View, runs: Mapping[str, RunRecord]) -> dict[str, RunRecord]:
        """Of the trials that are running or have failed."""
        return {name: standing.run for name, standing in self.standings(view, runs).items() if standing.run}
