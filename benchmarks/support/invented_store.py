"""A finished study with real data steps, and invented models and translations in place of trained ones."""

import io
import random
from collections.abc import Sequence
from functools import cache

import numpy as np

from orchestrator.kinds.trial import PlannedTrial
from results_store.scoring.registry import MetricName
from results_store.scoring.scorer import BleuSettings
from results_store.scoring.scores import STATISTICS, measure
from results_store.storage import records
from results_store.storage.artifact import Artifact
from results_store.storage.step import Step, digest_of, members
from results_store.storage.workspace import View
from trainables.stored import load_sentences

_MACHINE = records.Machine(device="invented", threads=1, precision="fp32", versions={})
_VERSIONS, _VALIDATIONS = 8, 100


def invent_results(
    view: View, trials: Sequence[PlannedTrial], metrics: Sequence[MetricName] = ("bleu", "chrf")
) -> None:
    @cache
    def texts(corpus: Step, version: int) -> tuple[list[str], list[str], list[str]]:
        sentences, chance = load_sentences(view.get(corpus)), random.Random(version)
        kept = [" ".join(w for w in line.split() if chance.random() > 0.4) for line in sentences.references[0]]
        return sentences.sources, sentences.references[0], kept

    @cache
    def scored(corpus: Step, version: int, metric: MetricName) -> tuple[records.ScoreRecord, bytes]:
        _, references, hypotheses = texts(corpus, version)
        record, statistics = measure(metric, BleuSettings(), hypotheses, [references])
        np.save(content := io.BytesIO(), statistics)
        return record, content.getvalue()

    for number, trial in enumerate(trials):
        if trial.trains:
            with view.attempt(trial.model) as attempt:
                attempt.commit(digest_of(trial.name), _model(trial))
        for step in trial.translations():
            (corpus,) = members(step.inputs()["sentences"])
            _translation(view, step, *texts(corpus, number % _VERSIONS))
            for metric in metrics:
                record, statistics = scored(corpus, number % _VERSIONS, metric)
                with view.attempt(trial.scoring(step, metric)) as attempt:
                    attempt.write(STATISTICS, statistics)
                    attempt.commit(digest_of(record.score), record)


def _model(trial: PlannedTrial) -> records.ModelRecord:
    shares, chance = dict.fromkeys(trial.languages, 1 / len(trial.languages)), random.Random(trial.name)
    curve = [
        records.Validation(updates=2500 * n, loss=9 / n, bleu=n**0.5 + chance.random(), by_language=shares)
        for n in range(1, _VALIDATIONS + 1)
    ]
    spent = dict.fromkeys(("updates", "best_update", "train_tokens", "train_seconds", "validation_seconds"), 250_000)
    known = {"settings": trial.settings.model_dump(), "seed": trial.seed, "machine": _MACHINE, "shares": shares}
    rest = {"parameters": 1, "overlong_pairs": 0, "dev_signature": "", "curve": curve, "stopped_by": "patience"}
    return records.ModelRecord.model_validate(known | spent | rest)


def _translation(view: View, step: Step, sources: list[str], references: list[str], hypotheses: list[str]) -> Artifact:
    none = dict.fromkeys(("truncated_sources", "unfinished_hypotheses", "unknown_characters", "seconds"), 0)
    record = records.EvaluationRecord(settings={}, machine=_MACHINE, sentences=len(sources), **none)
    with view.attempt(step) as attempt:
        attempt.write_lines(records.SOURCES, sources)
        attempt.write_lines(f"{records.REFERENCES}.1.txt", references)
        attempt.write_lines(records.HYPOTHESES, hypotheses)
        return attempt.commit(digest_of(view.fingerprint(step)), record)
