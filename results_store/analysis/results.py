"""A study's results: one for each trial, language and test set."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from preprocess.text.language_names import Labels
from preprocess.text.typography import Typography
from results_store.analysis.imported_scores import ImportedScore, imported_score, imported_statistics
from results_store.direction import Direction
from results_store.merit import Merit
from results_store.scoring.imported import Definition, definitions
from results_store.scoring.metric import Statistics
from results_store.scoring.registry import METRICS
from results_store.scoring.respelling import delivered, dev_typography
from results_store.scoring.scorer import BleuSettings, Scorer
from results_store.scoring.scores import dev_merit, score, sentence_statistics
from results_store.storage.artifact import Artifact
from results_store.storage.evaluations import reference_checksums
from results_store.storage.records import EvaluationRecord, LeakRecord, ModelSummary, ScoreRecord
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.sentences import given_set
from results_store.studies.study import Evaluation, Study, Trial


@dataclass(frozen=True)
class Evidence:
    """The stored records behind a result."""

    model: ModelSummary | None
    """None for another system's translations."""
    stored_model: Artifact
    evaluation: EvaluationRecord
    translation: Artifact
    leaks: Mapping[str, int]
    """By training language: the test sentences that share a side with its training pairs."""
    statistics: Callable[[str], Statistics]
    """Of each test sentence."""
    target: str = "en"
    """The language of the references."""
    punctuation: bool = True
    """Whether the model learnt Moses's punctuation."""
    origin: str = ""
    """The digest of the model that it descends from, which may be its own."""
    given: Artifact | None = None
    """The test set as it was given."""
    dev: Artifact | None = None
    """The translation of the dev set, if that has given this one its spelling."""
    dev_merit: Callable[[str], Merit] | None = None

    @property
    def reference_checksums(self) -> tuple[str, ...]:
        return reference_checksums(self.translation)

    @property
    def typography(self) -> Typography:
        return dev_typography(self.dev, self.target, self.punctuation) if self.dev else {}


@dataclass(frozen=True, kw_only=True)
class Result:
    """A trial that has not finished has no scores, and still counts among its cell's seeds."""

    experiment: str
    kind: str
    trial: str
    direction: Direction
    """A results file may leave the grid's target empty."""
    test_set: str
    axes: Mapping[str, Any]
    seed: int | None
    bleu: BleuSettings
    trains: bool = True
    test: Mapping[str, ScoreRecord] = field(default_factory=dict)
    dev: Mapping[str, ScoreRecord] = field(default_factory=dict)
    evidence: Evidence | None = None
    scorers: Mapping[str, Scorer] = field(default_factory=dict)
    labels: Labels = field(default_factory=Labels)

    @property
    def language(self) -> str:
        return self.direction.language

    @property
    def sides(self) -> tuple[str, str]:
        """The language that is read, and the one that is written."""
        return self.direction.source, self.direction.target

    def direction_for(self, language: str) -> Direction:
        """The same way of translating, for another language."""
        direction = self.direction
        return replace(direction, target=language) if direction.is_reversed else replace(direction, source=language)

    @property
    def pair_text(self) -> str:
        """How a sentence names it: the language alone, unless it is translated out of the target."""
        return "→".join(map(self.labels.code, self.sides if self.direction.is_reversed else [self.language]))

    @property
    def scope(self) -> str:
        """Its test set and way of translating, as a title says them. Scores of two scopes cannot be compared."""
        return f"{self.test_set}, from {self.direction.source}" if self.direction.is_reversed else self.test_set

    @property
    def stem(self) -> str:
        """What the names of its experiment's tables and figures start with."""
        stem = f"{self.experiment}/{self.test_set}"
        return f"{stem}/from-{self.direction.source}" if self.direction.is_reversed else stem

    @property
    def is_outside(self) -> bool:
        """Whether it is of another system's translations, which have no seeds."""
        return self.evidence is not None and self.evidence.model is None

    def scorer(self, metric: str) -> Scorer:
        return self.scorers.get(metric) or Scorer.of(metric if metric in METRICS else "bleu", self.bleu, "en")


def collect_results(view: View, study: Study, metrics: Sequence[str]) -> list[Result]:
    """A result lacks an imported score that was never imported for it."""
    known = definitions(view.workspace) if any(map(study.is_imported, metrics)) else {}
    imported = {name: known.get(name) or Definition(name=name) for name in metrics if study.is_imported(name)}
    return [result for trial in study.trials for result in _trial_results(view, trial, metrics, imported, study.labels)]


def _trial_results(
    view: View, trial: Trial, metrics: Sequence[str], imported: Mapping[str, Definition], labels: Labels
) -> list[Result]:
    model = None if trial.first_missing(view) else view.get(trial.model)

    def scores(translation: Step | None, names: Iterable[str]) -> Iterator[tuple[str, ScoreRecord]]:
        if not (model and translation and view.get(translation).facts(EvaluationRecord).sentences):
            return
        for name in names:
            if name not in imported:
                yield name, score(view, trial.scoring(translation, name), keep=False)
            elif view.find(step := ImportedScore(name, delivered(view, trial.written(translation)))):
                yield name, imported_score(view, step)

    def scorer(evaluation: Evaluation, name: str) -> Scorer:
        return (
            Scorer(name, imported=imported[name]) if name in imported else trial.scoring(evaluation.test, name).scorer
        )

    def result(evaluation: Evaluation) -> Result:
        return Result(
            experiment=trial.experiment,
            kind=trial.kind,
            trial=trial.name,
            direction=evaluation.direction,
            test_set=evaluation.test_set,
            axes=trial.axes,
            seed=trial.seed,
            bleu=evaluation.bleu or trial.bleu,
            trains=trial.trains,
            test=dict(scores(evaluation.test, metrics)),
            # BLEU chooses among settings where an imported metric has scored only the test sets.
            dev=dict(scores(evaluation.dev, [*metrics, "bleu"] if imported else metrics)),
            evidence=_evidence(view, model, evaluation, trial, imported) if model else None,
            scorers={metric: scorer(evaluation, metric) for metric in metrics},
            labels=labels,
        )

    return [*map(result, trial.evaluations)]


def _evidence(view: View, model: Artifact, evaluation: Evaluation, trial: Trial, imported: Collection[str]) -> Evidence:
    written, dev = delivered(view, trial.written(evaluation.test)), evaluation.dev
    translation, held_out = view.get(written), view.get(evaluation.held_out).digest
    counted = {language: view.find(step) for language, step in evaluation.leaks.items()}
    leaks = {language: found.facts(LeakRecord).shared[held_out] for language, found in counted.items() if found}

    def statistics(metric: str) -> Statistics:
        if metric in imported:
            return imported_statistics(view, ImportedScore(metric, written))
        return sentence_statistics(view, trial.scoring(evaluation.test, metric))

    return Evidence(
        model.facts(ModelSummary) if trial.has_model else None,
        model,
        translation.facts(EvaluationRecord),
        translation,
        leaks,
        statistics,
        evaluation.direction.target,
        evaluation.held_out.settings()["punctuation"],
        view.get(trial.first_model).digest,
        view.get(given_set(evaluation.test)),
        view.get(delivered(view, trial.written(dev))) if dev and written is not evaluation.test else None,
        (lambda metric: dev_merit(view, [trial.scoring(dev, metric)])) if dev and trial.edition > 1 else None,
    )
