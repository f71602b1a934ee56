"""Training one model to its stopping point, from its last checkpoint if it has one."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import replace
from statistics import fmean

import torch

from results_store.scoring.scorer import Scorer
from results_store.storage.checkpoints import Checkpoints
from results_store.storage.records import WEIGHTS, ModelRecord, Validation
from results_store.storage.runs import WARNING, Progress
from results_store.storage.workspace import View
from trainables.decoding.translator import GREEDY, Translator
from trainables.errors import Stopped, TrialError
from trainables.hardware.device import Device
from trainables.hardware.node import has_native_bf16
from trainables.network.batch import target_tokens
from trainables.network.model import (
    Weights,
    build_model,
    copy_weights,
    deserialise,
    serialise,
    set_weights,
    weights_digest,
)
from trainables.steps import Training
from trainables.stopping import Check, never_stop
from trainables.stored import load_sentences, load_token_ids, load_vocabulary, load_weights
from trainables.training.checkpointing import CheckpointWriter
from trainables.training.history import History
from trainables.training.sampler import Position, Sampler
from trainables.training.updater import Updater

SHORTEST_EPOCH = 100
"""In updates, for `validate_every: epoch`."""
REPORT_SECONDS = 1.0


class Trainer:
    def __init__(
        self,
        step: Training,
        view: View,
        device: Device,
        log: Callable[[str], None],
        resumable: bool = False,
        check: Check = never_stop,
        was_lost: bool = False,
    ) -> None:
        """If `resumable`, a training that reaches its cap leaves a checkpoint there."""
        self._check = check
        self._step, self._view, self._log, self._resumable = step, view, log, resumable
        self._checkpoints = Checkpoints(view.workspace, view.required_recipe(step))
        saved = self._checkpoints.latest()
        for damage in self._checkpoints.damage:
            log(f"{damage}; leaving that checkpoint out")
        state = deserialise(saved) if saved else None
        self._history = History.model_validate_json(state["history"]) if state else History(precision=device.precision)
        self._device = replace(device, precision=self._history.precision)
        self._saved = self._history.updates
        if self._device.precision == "bf16" and not has_native_bf16(device.is_cuda):
            remedy = "continue it on a node that has it" if state else "set train.precision to fp32"
            why = ", as its checkpoint does" if state else ""
            log(f"{WARNING}it trains in bf16{why}, which this node emulates many times more slowly; {remedy}")

        vocabulary = load_vocabulary(view.get(step.vocabulary))
        corpora = [load_token_ids(view.get(pair.token_ids)) for pair in step.pairs]
        self._dev = {pair.language: load_sentences(view.get(pair.dev)) for pair in step.pairs}
        self._sampler = Sampler(corpora, step.temperature, step.train.batch_tokens, step.seed, step.examples)
        epoch = max(SHORTEST_EPOCH, math.ceil(self._sampler.epoch_batches / step.train.accumulate))
        self._every = epoch if step.train.validate_every == "epoch" else step.train.validate_every
        self._model = build_model(step.model, vocabulary, step.seed).to(device.torch)
        self._updater = Updater(self._model, step.train, self._device, step.seed, log)
        self._translator = Translator(self._model, vocabulary, self._device, check)
        self._loss = torch.zeros((), dtype=torch.float64, device=device.torch)
        self._best: Weights = {}
        if state:
            set_weights(self._model, state["weights"])
            for moments, stored in zip(self._updater.moments, state["moments"], strict=True):
                for moment, value in zip(moments, stored, strict=True):
                    moment.copy_(value)
            self._sampler.seek(Position(*self._history.position))
            self._loss += state["loss"].item()
            self._best = state["best"]
            log(f"continuing from the checkpoint at update {self._history.updates}")
        elif step.parent:
            set_weights(self._model, load_weights(view.get(step.parent)))
        self._writer = CheckpointWriter(self._checkpoints, eager=was_lost)

    @property
    def curve(self) -> list[Validation]:
        return self._history.curve

    def run(self) -> Generator[Progress, None, None]:
        """Train and commit, pausing about once a second. Stopped or closed early, it leaves a checkpoint."""
        try:
            yield from self._train()
        except (GeneratorExit, Stopped):
            self._save()
            self._writer.wait()
            if self._saved:
                self._log(f"saved a checkpoint at update {self._saved}")
            raise
        self._commit()
        yield self._progress()

    def _train(self) -> Generator[Progress, None, None]:
        history, settings = self._history, self._step.train
        while self._awaits_validation() or not history.stopped_by(settings, self._every):
            yield self._progress()
            self._check()
            if not self._awaits_validation():
                self._train_briefly(min((history.updates // self._every + 1) * self._every, settings.max_updates))
            if validates := self._awaits_validation():
                self._validate()
            stopped_by = history.stopped_by(settings, self._every)
            is_due = (validates and self._writer.is_rested) or self._writer.is_overdue
            if (is_due and not stopped_by) or (stopped_by == "max_updates" and self._resumable):
                self._save()
        # A cap between two validations gets an extra one. No checkpoint holds it, as a higher cap would skip it.
        if not self._is_validated():
            self._validate()

    def _is_validated(self) -> bool:
        return self._history.updates == (self.curve[-1].updates if self.curve else 0)

    def _awaits_validation(self) -> bool:
        """So does a checkpoint that was saved during one."""
        return self._history.updates % self._every == 0 and not self._is_validated()

    def _train_briefly(self, until: int) -> None:
        history, started = self._history, time.perf_counter()
        while history.updates < until:
            batches = [self._sampler.next_batch() for _ in range(self._step.train.accumulate)]
            self._loss += self._updater.update(batches, history.updates)
            history.updates += 1
            history.tokens += sum(map(target_tokens, batches))
            if time.perf_counter() - started > REPORT_SECONDS:
                break
        if not math.isfinite(self._loss.item()):
            raise TrialError(f"the loss diverged by update {history.updates}; lower train.lr or raise train.warmup")
        history.train_seconds += time.perf_counter() - started

    def _validate(self) -> None:
        history, started = self._history, time.perf_counter()
        # All languages in one go, which fills the batches better.
        sources = [source for dev in self._dev.values() for source in dev.sources]
        hypotheses = iter(self._translator.translate(sources, GREEDY).hypotheses)
        scorer = Scorer.of("bleu", self._step.bleu, self._step.target)
        scores = {
            language: scorer.measure([next(hypotheses) for _ in dev.sources], dev.references)[0]
            for language, dev in self._dev.items()
        }
        point = Validation(
            updates=history.updates,
            loss=self._loss.item() / (history.tokens - history.tokens_at_validation),
            bleu=fmean(score.score for score in scores.values()),
            by_language={language: score.score for language, score in scores.items()},
            tokens_per_second=history.tokens / history.train_seconds,
        )
        history.curve.append(point)
        history.dev_signature = next(iter(scores.values())).signature
        history.tokens_at_validation = history.tokens
        self._loss.zero_()
        if history.best is point:
            self._best = copy_weights(self._model)
        history.validation_seconds += time.perf_counter() - started
        self._log(f"update {point.updates}: loss {point.loss:.3f}, {self._progress().scores()}")

    def _progress(self) -> Progress:
        history, best = self._history, self._history.best
        return Progress(
            activity="training",
            updates=history.updates,
            max_updates=self._step.train.max_updates,
            validations=len(history.curve),
            loss=history.curve[-1].loss if history.curve else None,
            dev_bleu=history.curve[-1].bleu if history.curve else None,
            best_bleu=best.bleu if best else None,
            patience_left=history.patience_left(self._step.train, self._every),
            tokens_per_second=history.tokens / history.train_seconds if history.train_seconds else None,
            seconds_per_update=(history.train_seconds + history.validation_seconds) / max(history.updates, 1),
        )

    def _save(self) -> None:
        history = self._history
        if self._saved == history.updates:
            return
        self._saved, history.position = history.updates, self._sampler.position
        is_best = history.best and history.best.updates == history.updates
        state = {
            "history": history.model_dump_json(),
            "weights": self._best if is_best else copy_weights(self._model),  # the same tensors are written once
            "best": self._best,
            "moments": [[moment.to("cpu", copy=True) for moment in moments] for moments in self._updater.moments],
            "loss": self._loss.to("cpu", copy=True),
        }
        self._writer.write(history.updates, state)

    def _commit(self) -> None:
        step, history = self._step, self._history
        stopped_by, best = history.stopped_by(step.train, self._every), history.best
        assert stopped_by and best
        settings = {"model": step.model, "train": step.train, "bleu": step.bleu}
        record = ModelRecord(
            settings={**step.settings(), **{name: part.model_dump(mode="json") for name, part in settings.items()}},
            seed=step.seed,
            machine=self._device.describe(),
            parameters=sum(weight.numel() for weight in self._best.values()),
            shares=dict(zip(self._dev, self._sampler.shares, strict=True)),
            overlong_pairs=self._sampler.overlong_pairs,
            dev_signature=history.dev_signature,
            curve=history.curve,
            stopped_by=stopped_by,
            updates=history.updates,
            best_update=best.updates,
            train_tokens=history.tokens,
            train_seconds=history.train_seconds,
            validation_seconds=history.validation_seconds,
        )
        self._writer.wait()
        with self._view.attempt(step, within_budget=stopped_by == "patience") as attempt:
            attempt.write(WEIGHTS, serialise(self._best))
            attempt.commit(weights_digest(self._best), record, spent=history.updates)
        if not (self._resumable and stopped_by == "max_updates"):
            self._checkpoints.clear()
        self._log(f"stopped by {stopped_by} at update {history.updates}; keeping update {best.updates}")
