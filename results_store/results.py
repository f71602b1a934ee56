"""A study's results: one for each trial, language and test set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from results_store.artifact import Artifact
from results_store.records import EvaluationRecord, LeakRecord, ModelSummary, ScoreRecord
from results_store.scores import BleuSettings, MetricName, Scoring, score, sentence_statistics
from results_store.study import Evaluation, Study, Trial
from results_store.workspace import View


@dataclass(frozen=True)
class Evidence:
    """The stored records behind a result."""

    model: ModelSummary
    stored_model: Artifact
    evaluation: EvaluationRecord
    translation: Artifact
    leaks: Mapping[str, int]
    """By training language: the test sentences that share a side with its training pairs."""
    statistics: Callable[[MetricName], NDArray[np.int32]]
    """Of each test sentence."""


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
    test: Mapping[MetricName, ScoreRecord] = field(default_factory=dict)
    dev: Mapping[MetricName, ScoreRecord] = field(default_factory=dict)
    evidence: Evidence | None = None


def collect_results(view: View, study: Study, metrics: Sequence[MetricName]) -> list[Result]:
    return [result for trial in study.trials for result in _trial_results(view, trial, metrics)]


def _trial_results(view: View, trial: Trial, metrics: Sequence[MetricName]) -> list[Result]:
    model = None if trial.first_missing(view) else view.get(trial.model)

    def result(evaluation: Evaluation) -> Result:
        test, dev = (
            {metric: score(view, Scoring(step, metric, trial.bleu), keep=False) for metric in metrics if model}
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
            bleu=trial.bleu,
            trains=trial.trains,
            test=test,
            dev=dev,
            evidence=_evidence(view, model, evaluation, trial.bleu) if model else None,
        )

    return [*map(result, trial.evaluations)]


def _evidence(view: View, model: Artifact, evaluation: Evaluation, bleu: BleuSettings) -> Evidence:
    translation, held_out = view.get(evaluation.test), view.get(evaluation.held_out).digest
    counted = {language: view.find(step) for language, step in evaluation.leaks.items()}
    leaks = {language: found.facts(LeakRecord).shared[held_out] for language, found in counted.items() if found}
    return Evidence(
        model.facts(ModelSummary),
        model,
        translation.facts(EvaluationRecord),
        translation,
        leaks,
        lambda metric: sentence_statistics(view, Scoring(evaluation.test, metric, bleu)),
    )
