"""A stored model's translation of a dev or test set."""

import time
from collections.abc import Callable

import torch

from results_store.storage.records import HYPOTHESES, REFERENCES, SOURCES, EvaluationRecord
from results_store.storage.step import digest_of
from results_store.storage.workspace import View
from trainables.finished.trained import TrainedModel
from trainables.hardware.device import Device
from trainables.settings import MAX_POSITIONS
from trainables.steps import Training, Translating
from trainables.stopping import Check, never_stop
from trainables.stored import load_sentences


class Evaluator:
    def __init__(
        self, model: Training, view: View, device: torch.device, log: Callable[[str], None], check: Check = never_stop
    ) -> None:
        self._view, self._device, self._log = view, Device(device, "fp32"), log
        trained = TrainedModel(view, model)
        self._vocabulary = trained.vocabulary
        self._translator = trained.translator(device, check)

    def evaluate(self, step: Translating) -> None:
        sources, references = load_sentences(self._view.get(step.sentences))
        started = time.perf_counter()
        translation = self._translator.translate(sources, step.decode)
        record = EvaluationRecord(
            settings={**step.settings(), "decode": step.decode.model_dump(mode="json")},
            machine=self._device.describe(),
            sentences=len(sources),
            truncated_sources=translation.truncated_sources,
            unfinished_hypotheses=translation.unfinished_hypotheses,
            unknown_characters=self._vocabulary.unknown_share(sources),
            seconds=time.perf_counter() - started,
        )
        if record.truncated_sources:
            self._log(f"warning: {record.truncated_sources} sentences were cut to {MAX_POSITIONS} tokens")
        with self._view.attempt(step) as attempt:
            attempt.write_lines(SOURCES, sources)
            attempt.write_lines(HYPOTHESES, translation.hypotheses)
            for number, reference in enumerate(references, 1):
                attempt.write_lines(f"{REFERENCES}.{number}.txt", reference)
            attempt.commit(digest_of([translation.hypotheses, references]), record)
