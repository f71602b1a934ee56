"""A finished study with real data steps, and invented models and translations in place of trained ones."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from orchestrator.kinds.trial import PlannedTrial
from results_store.analysis.bootstrap import corpus_scores
from results_store.scoring.registry import METRIC_BY_NAME
from results_store.scoring.scorer import BleuSettings, Scorer
from results_store.scoring.scores import store_score
from results_store.storage import records
from results_store.storage.artifact import Artifact
from results_store.storage.step import Step, digest_of, members
from results_store.storage.workspace import View
from trainables.stored import Sentences, load_sentences

_MACHINE = records.Machine(device="invented", threads=1, precision="fp32", versions={})
_VERSIONS, _VALIDATIONS = 8, 100
_WRONG_WORDS = 0.55


def invent_results(view: View, trials: Sequence[PlannedTrial], metrics: Sequence[str] = ("bleu", "chrf")) -> None:
    """No two translations are alike, nor their statistics, so that a bundle finds nothing to leave out.

    To save scoring them all, each sentence's statistics are those of one of a few other such translations.
    """

    @cache
    def sentences(corpus: Step) -> Sentences:
        return load_sentences(view.get(corpus))

    @cache
    def versions(corpus: Step, metric: str) -> tuple[str, NDArray[np.int32]]:
        references = sentences(corpus).references[:1]
        garbled = (_garbled(references[0], np.random.default_rng(number)) for number in range(_VERSIONS))
        scorer = Scorer.of(metric, BleuSettings(), "en")
        scores, statistics = zip(*(scorer.measure(each, references) for each in garbled), strict=True)
        return scores[0].signature, np.array(statistics)

    for trial in trials:
        chance = np.random.default_rng(int(digest_of(trial.name), 16))
        if trial.trains:
            with view.attempt(trial.model) as attempt:
                attempt.commit(digest_of(trial.name), _model(trial))
        for step in trial.translations():
            (corpus,) = members(step.inputs()["sentences"])
            sources, (references, *_) = sentences(corpus)
            _translation(view, step, sources, references, _garbled(references, chance))
            for metric in metrics:
                signature, every = versions(corpus, metric)
                statistics = every[chance.integers(_VERSIONS, size=len(sources)), np.arange(len(sources))]
                (score,) = corpus_scores(METRIC_BY_NAME[metric], statistics.sum(0, keepdims=True).astype(float))
                record = records.ScoreRecord(score=score, signature=signature)
                store_score(view, trial.scoring(step, metric).as_stored(view), record, statistics)


def _garbled(references: Sequence[str], chance: np.random.Generator) -> list[str]:
    """With a share of their words replaced by any others of the set."""
    lines = [line.split() for line in references]
    words = np.array([word for line in lines for word in line], dtype=object)
    mixed = iter(np.where(chance.random(len(words)) < _WRONG_WORDS, chance.choice(words, len(words)), words))
    return [" ".join(islice(mixed, len(line))) for line in lines]


def _model(trial: PlannedTrial) -> records.ModelRecord:
    shares, chance = dict.fromkeys(trial.languages, 1 / len(trial.languages)), random.Random(trial.name)
    curve = [
        records.Validation(updates=2500 * n, loss=9 / n, bleu=n**0.5 + chance.random(), by_language=shares)
        for n in range(1, _VALIDATIONS + 1)
    ]
    spent = dict.fromkeys(("updates", "best_update", "train_tokens", "train_seconds", "validation_seconds"), 250_000)
    known = {
        "settings": trial.settings.model_dump() | {"temperature": trial.training.temperature},
        "seed": trial.seed,
        "machine": _MACHINE,
        "shares": shares,
        "chosen_by": "bleu",
    }
    rest = {"parameters": 1, "overlong_pairs": 0, "dev_signature": "", "curve": curve, "stopped_by": "patience"}
    return records.ModelRecord.model_validate(known | spent | rest)


def _translation(view: View, step: Step, sources: list[str], references: list[str], hypotheses: list[str]) -> Artifact:
    none = dict.fromkeys(("truncated_sources", "unfinished_hypotheses", "unknown_characters", "seconds"), 0)
    record = records.EvaluationRecord(settings=dict(step.settings()), machine=_MACHINE, sentences=len(sources), **none)
    with view.attempt(step) as attempt:
        attempt.write_lines(records.SOURCES, sources)
        attempt.write_lines(f"{records.REFERENCES}.1.txt", references)
        attempt.write_lines(records.HYPOTHESES, hypotheses)
        return attempt.commit(digest_of(view.fingerprint(step)), record)
