"""Training one model to its stopping point, from its last checkpoint if it has one."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

import torch

from results_store.merit import Merit, rank
from results_store.scoring.scores import metric_label
from results_store.storage.checkpoints import Checkpoints
from results_store.storage.records import WEIGHTS, ModelRecord, Validation
from results_store.storage.rungs import Rung, RungRecord
from results_store.storage.runs import WARNING, Progress
from results_store.storage.step import digest_of
from results_store.storage.workspace import View
from trainables.decoding.engine_translator import EngineTranslator
from trainables.decoding.translator import Translator
from trainables.engines.pairs import target_tokens
from trainables.engines.weights import (
    Weights,
    copy_weights,
    deserialise,
    mean_weights,
    serialise,
    set_weights,
    weights_digest,
)
from trainables.errors import Stopped, TrialError
from trainables.hardware.device import Device
from trainables.hardware.node import has_native_bf16
from trainables.pretrained.steps import FineTuning
from trainables.steps import Training
from trainables.stopping import Check, never_stop
from trainables.training.checkpointing import CheckpointWriter
from trainables.training.history import History
from trainables.training.sampler import Position
from trainables.training.start import corpora_of, marks_of, sampler_of, starting_engine
from trainables.training.updater import Updater
from trainables.training.validation import Validator

SHORTEST_EPOCH = 100
"""The fewest updates between two validations under `validate_every: epoch`."""
REPORT_SECONDS = 1.0


class Trainer:
    def __init__(
        self,
        step: Training,
        view: View,
        device: Device,
        log: Callable[[str], None],
        resumable: bool,
        check: Check,
        was_lost: bool,
        rung: int | None,
    ) -> None:
        """The training pauses at `rung`, with a checkpoint. If `resumable`, it also leaves one at its cap."""
        self._check, self._until = check, min(rung or step.train.max_updates, step.train.max_updates)
        self._step, self._view, self._log, self._resumable = step, view, log, resumable
        self._checkpoints = Checkpoints(view.workspace, view.required_recipe(step))
        state = self._latest_state()
        fresh = History(precision=device.precision, counts_matches=True)
        self._history = History.model_validate_json(state["history"]) if state else fresh
        self._device = replace(device, precision=self._history.precision)
        self._saved = self._history.updates
        precision = self._device.precision
        is_native = {"fp32": True, "fp16": device.is_cuda, "bf16": has_native_bf16(device.is_cuda)}
        if not is_native[precision]:
            remedy = "continue it on a node that has it" if state else "set train.precision to fp32"
            why = ", as its checkpoint does" if state else ""
            log(f"{WARNING}it trains in {precision}{why}, which this node emulates many times more slowly; {remedy}")

        corpora = corpora_of(step, view)
        marks = marks_of(step, view, corpora)
        self._engine = starting_engine(step, view, marks, self._device, log, is_resumed=bool(state))
        self._sampler, self._validator = sampler_of(step, corpora, self._engine.tokens), Validator(step, view)
        epoch = max(SHORTEST_EPOCH, math.ceil(self._sampler.epoch_batches / step.train.accumulate))
        self._every = epoch if step.train.validate_every == "epoch" else step.train.validate_every
        self._model = self._engine.network
        self._updater = Updater(self._engine, step.train, step.seed, self._history.loss_scale)
        self._loss = torch.zeros((), dtype=torch.float64, device=device.torch)
        self._recent_loss: float | None = None
        self._leaders: list[Weights] = []
        """The weights of the best validations, as many as are to be averaged, best first."""
        if state:
            self._restore(state)
        self._writer = CheckpointWriter(self._checkpoints, eager=was_lost)

    def _latest_state(self) -> dict[str, Any] | None:
        """Load the checkpoint to continue from. One beyond the rung serves only if it has a validation at the rung."""
        if not (saved := self._checkpoints.latest(self._step.train.max_updates, self._log)):
            return None
        history = History.model_validate_json((state := deserialise(saved))["history"])
        if history.updates <= self._until or any(point.updates == self._until for point in history.curve):
            return state
        return deserialise(saved) if (saved := self._checkpoints.latest(self._until, self._log)) else None

    def _restore(self, state: dict[str, Any]) -> None:
        optimiser, history = self._updater.optimiser, self._history
        set_weights(self._model, state["weights"])
        for moments, stored in zip(optimiser.moments, state["moments"], strict=True):
            for moment, value in zip(moments, stored, strict=True):
                moment.copy_(value)
        optimiser.missed, history.engines = state.get("missed", optimiser.missed), history.engines or ["tuned"]
        self._sampler.seek(Position(*history.position))
        self._loss += state["loss"].item()
        self._leaders = [state["best"], *state.get("runners_up", [])] if state["best"] else []
        self._log(f"continuing from the checkpoint at update {history.updates}")

    @property
    def curve(self) -> list[Validation]:
        return self._history.curve

    def run(self) -> Generator[Progress, None, None]:
        """Train and commit, pausing about once a second. Stopped or closed early, it leaves a checkpoint."""
        self._log(f"training with {len(self._engine.tokens.pieces)} pieces, on the {self._engine.name} engine")
        try:
            yield from self._train()
        except (GeneratorExit, Stopped):
            self._save()
            self._writer.wait()
            if self._saved:
                self._log(f"saved a checkpoint at update {self._saved}")
            raise
        if self._history.stopped_by(self._step.train, self._every):
            self._commit()
        else:
            self._pause()
        yield self._progress()

    def _train(self) -> Generator[Progress, None, None]:
        history, settings = self._history, self._step.train
        while self._awaits_validation() or not (history.stopped_by(settings, self._every) or self._is_at_rung()):
            yield self._progress()
            self._check()
            if not self._awaits_validation():
                self._train_briefly(min((history.updates // self._every + 1) * self._every, self._until))
            if validates := self._awaits_validation():
                self._validate()
            stopped_by = history.stopped_by(settings, self._every)
            is_due = (validates and self._writer.is_rested) or self._writer.is_overdue or self._is_at_rung()
            if (is_due and not stopped_by) or (stopped_by == "max_updates" and self._resumable):
                self._save()
        # A cap between two validations gets an extra one. No checkpoint holds it, as a higher cap would skip it.
        if not self._is_validated():
            self._validate()

    def _is_at_rung(self) -> bool:
        return self._history.updates >= self._until

    def _is_validated(self) -> bool:
        return self._history.updates == (self.curve[-1].updates if self.curve else 0)

    def _awaits_validation(self) -> bool:
        """Whether a validation is due, as it also is after a checkpoint that was saved during one."""
        return self._history.updates % self._every == 0 and not self._is_validated()

    def _train_briefly(self, until: int) -> None:
        history, started = self._history, time.perf_counter()
        loss_before, tokens_before = self._loss.item(), history.tokens
        history.engines = [*dict.fromkeys([*history.engines, self._engine.name])]
        while history.updates < until:
            batches = [self._sampler.next_batch() for _ in range(self._step.train.accumulate)]
            if (loss := self._updater.update(batches, history.updates)) is None:
                continue
            self._loss += loss
            history.updates += 1
            history.tokens += sum(map(target_tokens, batches))
            if time.perf_counter() - started > REPORT_SECONDS:
                break
        self._recent_loss = (self._loss.item() - loss_before) / max(1, history.tokens - tokens_before)
        if not math.isfinite(self._recent_loss):
            raise TrialError(f"the loss diverged by update {history.updates}; lower train.lr or raise train.warmup")
        history.train_seconds += time.perf_counter() - started

    def _translator(self, check: Check) -> Translator:
        return EngineTranslator(self._engine, [pair.output for pair in self._step.pairs], check)

    def _validate(self) -> None:
        history, started = self._history, time.perf_counter()
        scores, history.dev_signature = self._validator.scores(self._translator(self._check))
        point = Validation(
            **dict(history.judged_alike(scores)),
            updates=history.updates,
            loss=self._loss.item() / (history.tokens - history.tokens_at_validation),
            tokens_per_second=history.tokens / history.train_seconds,
        )
        history.curve.append(point)
        history.tokens_at_validation = history.tokens
        self._loss.zero_()
        if point.updates in (leaders := history.leaders(self._step.train.average)):
            self._leaders.insert(leaders.index(point.updates), copy_weights(self._model))
            del self._leaders[len(leaders) :]
        history.validation_seconds += time.perf_counter() - started
        other = "" if point.stop_score is None else f"greedy dev BLEU {point.bleu:.2f}, "
        self._log(f"update {point.updates}: loss {point.loss:.3f}, {other}{self._progress().scores()}")

    def _progress(self) -> Progress:
        history, best, stop_on = self._history, self._history.best, self._step.train.stop_on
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
            stop_metric="BLEU" if stop_on == "bleu" else metric_label(stop_on, self._step.bleu),
            stop_score=history.curve[-1].stop_score if history.curve else None,
            best_stop_score=best.stop_score if best else None,
            recent_loss=self._recent_loss,
            dev_chrf=history.curve[-1].chrf if history.curve else None,
        )

    def _save(self) -> None:
        history, optimiser = self._history, self._updater.optimiser
        if self._saved == history.updates:
            return
        self._saved, history.position = history.updates, self._sampler.position
        is_best = history.best and history.best.updates == history.updates
        state = {
            "history": history.model_dump_json(),
            "weights": self._leaders[0] if is_best else copy_weights(self._model),  # shared tensors are written once
            "best": self._leaders[0] if self._leaders else {},
            "runners_up": self._leaders[1:],
            "missed": list(optimiser.missed),
            "moments": [[moment.to("cpu", copy=True) for moment in moments] for moments in optimiser.moments],
            "loss": self._loss.to("cpu", copy=True),
        }
        self._writer.write(history.updates, state)

    def _pause(self) -> None:
        history = self._history
        self._writer.wait()  # so that a rung that is stored has its checkpoint
        pace = self._progress().seconds_per_update or 0
        machine = self._device.describe(self._engine.name)
        record = RungRecord(curve=history.curve, device=machine.device, seconds_per_update=pace)
        with self._view.attempt(Rung(self._step, self._until)) as attempt:
            attempt.commit(digest_of([point.score for point in history.curve]), record)
        self._log(f"pausing at update {history.updates}, until the other settings have come as far")

    def _average(self) -> tuple[Weights, Merit | None]:
        """The mean of the leaders, and its dev score. It runs to its end, as no checkpoint can hold what it does."""
        if len(self._leaders) < 2:
            return self._leaders[0], None
        set_weights(self._model, mean := mean_weights(self._leaders))
        started = time.perf_counter()
        merit = self._history.judged_alike(self._validator.scores(self._translator(never_stop))[0]).merit
        self._history.validation_seconds += time.perf_counter() - started
        self._log(f"the mean of the {len(self._leaders)} best validations' weights scores {merit.score:.2f} on dev")
        return mean, merit

    def _commit(self) -> None:
        step, history = self._step, self._history
        stopped_by, best = history.stopped_by(step.train, self._every), history.best
        assert stopped_by and best
        mean, of_mean = self._average()
        merit = max(filter(None, [best.merit, of_mean]), key=lambda each: rank([each]))
        averaged = sorted(history.leaders(step.train.average)) if merit is of_mean else []
        weights = mean if averaged else self._leaders[0]
        settings = {"train": step.train, "bleu": step.bleu} | (
            {} if isinstance(step, FineTuning) else {"model": step.model}
        )
        record = ModelRecord(
            settings={**step.settings(), **{name: part.model_dump(mode="json") for name, part in settings.items()}},
            seed=step.seed,
            machine=self._device.describe("+".join(history.engines)),
            parameters=sum(weight.numel() for weight in weights.values()),
            shares={pair.name: share for pair, share in zip(step.pairs, self._sampler.shares, strict=True)},
            overlong_pairs=self._sampler.overlong_pairs,
            dev_signature=history.dev_signature,
            curve=history.curve,
            marks=list(self._engine.tokens.marks),
            stopped_by=stopped_by,
            updates=history.updates,
            best_update=best.updates,
            train_tokens=history.tokens,
            train_seconds=history.train_seconds,
            validation_seconds=history.validation_seconds,
            averaged=averaged,
            average_score=of_mean.score if of_mean else None,
            chosen_by="chrf" if merit.chrf else step.train.stop_on,
        )
        self._writer.wait()
        least_cap = step.train.least_cap(history.updates)
        serves_other_caps = stopped_by == "patience" and least_cap <= step.train.max_updates
        with self._view.attempt(step, within_budget=serves_other_caps) as attempt:
            attempt.write(WEIGHTS, serialise(weights))
            attempt.commit(weights_digest(weights), record, spent=least_cap if serves_other_caps else None)
        if not (self._resumable and stopped_by == "max_updates"):
            self._checkpoints.clear()
        kept = "that mean" if averaged else f"update {best.updates}"
        why = ", by its chrF" if merit.chrf else ""
        self._log(f"stopped by {stopped_by} at update {history.updates}; keeping {kept}{why}")
