"""A study's results: one for each trial, language and test set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import BleuSettings, Scorer
from results_store.scoring.scores import score, sentence_statistics
from results_store.storage.artifact import Artifact
from results_store.storage.records import REFERENCES, EvaluationRecord, LeakRecord, ModelSummary, ScoreRecord
from results_store.storage.workspace import View
from results_store.studies.study import Evaluation, Study, Trial


@dataclass(frozen=True)
class Evidence:
    """The stored records behind a result."""

    model: ModelSummary
    stored_model: Artifact
    evaluation: EvaluationRecord
    translation: Artifact
    leaks: Mapping[str, int]
    """By training language: the test sentences that share a side with its training pairs."""
    statistics: Callable[[str], NDArray[np.int32]]
    """Of each test sentence."""
    target: str = "en"
    """The language of the references."""
    punctuation: bool = True
    """Whether the model learnt Moses's punctuation."""

    @property
    def reference_checksums(self) -> tuple[str, ...]:
        return tuple(self.translation.manifest.files[name].sha256 for name in self.translation.names(REFERENCES))


@dataclass(frozen=True, kw_only=True)
class Result:
    """A trial that has not finished has no scores, and still counts among its cell's seeds."""

    experiment: str
    kind: str
    trial: str
    language: str
    test_set: str
    axes: Mapping[str, Any]
    seed: int | None
    bleu: BleuSettings
    trains: bool = True
    test: Mapping[str, ScoreRecord] = field(default_factory=dict)
    dev: Mapping[str, ScoreRecord] = field(default_factory=dict)
    evidence: Evidence | None = None
    scorers: Mapping[str, Scorer] = field(default_factory=dict)
    outward: bool = False
    """Whether it is of translating out of `target`, into `language`."""
    target: str = ""
    """The study's, where that is known."""

    @property
    def sides(self) -> tuple[str, str]:
        """The language that is read, and the one that is written."""
        return (self.target, self.language) if self.outward else (self.language, self.target)

    @property
    def pair_text(self) -> str:
        """How a sentence names it: the language alone, unless it is translated out of the target."""
        return "→".join(self.sides) if self.outward else self.language

    @property
    def scope(self) -> str:
        """Its test set and way of translating, as a title says them. Scores of two scopes cannot be compared."""
        return f"{self.test_set}, from {self.target}" if self.outward else self.test_set

    @property
    def stem(self) -> str:
        """What the names of its experiment's tables and figures start with."""
        return f"{self.experiment}/{self.test_set}" + (f"/from-{self.target}" if self.outward else "")

    def scorer(self, metric: str) -> Scorer:
        return self.scorers.get(metric) or Scorer.of(metric if metric in METRICS else "bleu", self.bleu, "en")


def collect_results(view: View, study: Study, metrics: Sequence[str]) -> list[Result]:
    return [result for trial in study.trials for result in _trial_results(view, trial, metrics)]


def _trial_results(view: View, trial: Trial, metrics: Sequence[str]) -> list[Result]:
    model = None if trial.first_missing(view) else view.get(trial.model)

    def result(evaluation: Evaluation) -> Result:
        test, dev = (
            {metric: score(view, trial.scoring(step, metric), keep=False) for metric in metrics if model}
            for step in (evaluation.test, evaluation.dev)
        )
        return Result(
            experiment=trial.experiment,
            kind=trial.kind,
            trial=trial.name,
            language=evaluation.language,
            test_set=evaluation.test_set,
            axes=trial.axes,
            seed=trial.seed,
            bleu=evaluation.bleu or trial.bleu,
            trains=trial.trains,
            test=test,
            dev=dev,
            evidence=_evidence(view, model, evaluation, trial) if model else None,
            scorers={metric: trial.scoring(evaluation.test, metric).scorer for metric in metrics},
            outward=evaluation.outward,
            target=trial.target,
        )

    return [*map(result, trial.evaluations)]


def _evidence(view: View, model: Artifact, evaluation: Evaluation, trial: Trial) -> Evidence:
    translation, held_out = view.get(evaluation.test), view.get(evaluation.held_out).digest
    counted = {language: view.find(step) for language, step in evaluation.leaks.items()}
    leaks = {language: found.facts(LeakRecord).shared[held_out] for language, found in counted.items() if found}
    return Evidence(
        model.facts(ModelSummary),
        model,
        translation.facts(EvaluationRecord),
        translation,
        leaks,
        lambda metric: sentence_statistics(view, trial.scoring(evaluation.test, metric)),
        evaluation.language if evaluation.outward else trial.target,
        evaluation.held_out.settings()["punctuation"],
    )
