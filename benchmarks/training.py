"""Bare updates of the paper's model on news sentences, against fairseq-train."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from benchmarks.support import stock
from benchmarks.support.corpora import news, sentences_of, write_grid
from benchmarks.support.measuring import CORES, Bench, seconds
from benchmarks.support.without_ray import prepared
from results_store.storage.workspace import Workspace
from trainables.engines.choice import open_engine
from trainables.engines.engine import Blueprint
from trainables.engines.pairs import SOURCE_MARKS, Pair, target_tokens
from trainables.hardware.device import Device, open_device
from trainables.hardware.matmul import matmul
from trainables.hardware.node import has_native_bf16
from trainables.settings import Precision
from trainables.stored import load_token_ids, load_vocabulary
from trainables.training.loss_scale import LossScale
from trainables.training.sampler import Sampler
from trainables.training.updater import Updater

_UPDATES = 4


def _news_grid(bench: Bench) -> Path:
    """Write a grid with the paper's model and recipe, on about 4,000 news sentences in three languages."""
    held_out = {"dev": 300, "test": 300}
    corpora = {code: {"train": news(bench, code), "holdout": held_out} for code in ("gu", "hi", "ne")}
    experiments = {"news": {"kind": "multilingual", "languages": list(corpora), "grid": {"vocab": ["8k"]}}}
    return write_grid(bench.scratch, {"corpora": corpora, "experiments": experiments})


class BareUpdates:
    """Times lexgrid's updates and fairseq's, with the same model, vocabulary and sentences."""

    def __init__(self, bench: Bench, overrides: Sequence[str]) -> None:
        self._scratch = bench.scratch
        self.workspace = Workspace(bench.scratch / "workspace")
        (self.trial,) = prepared(_news_grid(bench), self.workspace, overrides).trials
        self._view, self._step = self.workspace.view(), self.trial.training
        self._vocabulary = load_vocabulary(self._view.get(self._step.vocabulary))
        self.operations_per_token = 0.0
        """The cost of the weights' matmuls, forward and backward, without padding."""

    def binarised(self, copies: int) -> Path:
        """fairseq gets the corpus `copies` times over, so that no epoch ends while it is timed."""
        sources, targets = (side * copies for side in sentences_of(self._view, (p.train for p in self._step.pairs)))
        return stock.binarise(self._scratch / "stock", self._vocabulary, "train", sources, targets)

    def stock_rate(self, data: Path, flags: Sequence[str], every: int, intervals: int) -> stock.Rate:
        recipe = stock.training_flags(self._step.model, self._step.train)
        return stock.training_rate(data, [*recipe, *flags], every, intervals)

    def _start(self, device: Device) -> Callable[[int], list[list[Pair]]]:
        """Return a function that makes the update of a number, and returns its batches."""
        step = self._step
        corpora = [load_token_ids(self._view.get(pair.token_ids)) for pair in step.pairs]
        sampler = Sampler(corpora, step.temperature, step.train.batch_tokens, step.seed, None, None)
        engine = open_engine(Blueprint(step.model, self._vocabulary), device, step.seed, print)
        updater = Updater(engine, step.train, step.seed, LossScale())

        def update(number: int) -> list[list[Pair]]:
            batches = [sampler.next_batch() for _ in range(step.train.accumulate)]
            updater.update(batches, number)
            return batches

        return update

    def own_rate(self, device: Device, warm_up: int, updates: int) -> stock.Rate:
        update = self._start(device)
        for number in range(warm_up + updates):
            if number <= warm_up:
                _synchronise(device)
                started, sources, targets = time.perf_counter(), 0, 0
            batches = update(number)
            sources += sum(len(pair[0]) + SOURCE_MARKS for pairs in batches for pair in pairs)
            targets += sum(map(target_tokens, batches))
        _synchronise(device)
        elapsed, model = time.perf_counter() - started, self._step.model
        per_layer = 6 * model.dim**2 + 2 * model.dim * model.ffn  # the same for a source and a target token
        weights = model.layers * per_layer * (sources + targets) / targets + model.dim * len(self._vocabulary.pieces)
        self.operations_per_token = 6 * weights
        return stock.Rate(targets / elapsed, updates / elapsed)

    def own_tokens(self, device: Device, warm_up: int, updates: int) -> float:
        return self.own_rate(device, warm_up, updates).tokens

    def print_share(self, device: Device, tokens_per_second: float) -> None:
        reached, most = tokens_per_second * self.operations_per_token, _matmul_rate(device)
        print(f"{device.precision}: {reached / 1e9:,.0f} GFLOP/s, {reached / most:.0%} of {most / 1e9:,.0f} measured")


def _synchronise(device: Device) -> None:
    if device.is_cuda:
        torch.cuda.synchronize()


def _matmul_rate(device: Device) -> float:
    size, dtype = 8192 if device.is_cuda else 2048, device.dtype
    matrix = torch.randn(size, size, device=device.torch).to(dtype)

    def multiply() -> None:
        for _ in range(4):
            matmul(matrix, matrix)
        _synchronise(device)

    return 4 * 2 * size**3 / min(seconds(multiply) for _ in range(5))


def run(bench: Bench) -> None:
    updates, cpu = BareUpdates(bench, []), open_device(gpu=0, threads=CORES)
    data = updates.binarised(copies=1)
    precisions: list[Precision] = ["fp32", "bf16"] if has_native_bf16(cuda=False) else ["fp32"]
    sides = {"fairseq-train": lambda: updates.stock_rate(data, ["--cpu"], 1, _UPDATES).tokens}
    if "bf16" in precisions:  # fairseq has no such side: its --bf16 demands a TPU
        sides["lexgrid bf16"] = lambda: updates.own_tokens(Device(cpu, "bf16"), 1, _UPDATES)
    sides["lexgrid fp32"] = lambda: updates.own_tokens(Device(cpu, "fp32"), 1, _UPDATES)
    medians = bench.compare("target tokens/s", sides, lower_is_better=False)
    for precision in precisions:
        updates.print_share(Device(cpu, precision), medians[f"lexgrid {precision}"])
