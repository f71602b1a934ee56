"""A stored model's translation of a dev or test set."""

import time
from collections.abc import Callable

import torch

from preprocess.text.normalisation import normalise
from preprocess.text.scripts import ORIGINAL
from preprocess.text.spelling import respelt
from results_store.storage.evaluations import commit_translation
from results_store.storage.records import AS_WRITTEN, ROUND_TRIP, EvaluationRecord
from results_store.storage.workspace import View
from trainables.finished.trained import TrainedModel
from trainables.settings import MAX_POSITIONS, Engine
from trainables.steps import Training, Translating
from trainables.stopping import Check
from trainables.stored import load_sentences


class Evaluator:
    def __init__(
        self,
        model: Training,
        view: View,
        device: torch.device,
        log: Callable[[str], None],
        check: Check,
        engine: Engine,
    ) -> None:
        self._view, self._log = view, log
        self._translator = TrainedModel(view, model).translator(device, check, engine)

    def evaluate(self, step: Translating) -> None:
        sources, references = load_sentences(self._view.get(step.sentences))
        started, output = time.perf_counter(), step.output
        translation = self._translator.translate(sources, step.decode, output.tag if output else 0)
        hypotheses, corpus_side, further = translation.hypotheses, sources, {}
        if output:
            normal = normalise(references[0], output.language, punctuation=output.punctuation)
            hypotheses, corpus_side = output.restored(hypotheses), respelt(normal, output.language, output.script)
            if output.script != ORIGINAL:
                further = {AS_WRITTEN: translation.hypotheses, ROUND_TRIP: output.restored(corpus_side)}
        record = EvaluationRecord(
            settings={**step.settings(), "decode": step.decode.model_dump(mode="json")},
            machine=self._translator.device.describe(self._translator.engine),
            sentences=len(sources),
            truncated_sources=translation.truncated_sources,
            unfinished_hypotheses=translation.unfinished_hypotheses,
            unknown_characters=self._translator.vocabulary.unknown_share(corpus_side),
            seconds=time.perf_counter() - started,
        )
        if record.truncated_sources:
            self._log(f"warning: {record.truncated_sources} sentences were cut to {MAX_POSITIONS} tokens")
        with self._view.attempt(step) as attempt:
            for name, lines in further.items():
                attempt.write_lines(name, lines)
            commit_translation(attempt, sources, hypotheses, references, record)
