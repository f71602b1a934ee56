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
from trainables.hardware.device import Device, open_device
from trainables.hardware.loss_scale import LossScale
from trainables.hardware.matmul import matmul
from trainables.hardware.node import has_native_bf16
from trainables.network.batch import SOURCE_MARKS, Pair, target_tokens
from trainables.network.model import build_model
from trainables.settings import Precision
from trainables.stored import load_token_ids, load_vocabulary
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

    def __init__(self, bench: Bench, overrides: Sequence[str], copies: int) -> None:
        """fairseq gets the corpus `copies` times over, so that no epoch ends while it is timed."""
        self.workspace = Workspace(bench.scratch / "workspace")
        (self.trial,) = prepared(_news_grid(bench), self.workspace, overrides).trials
        self._view, self._step = self.workspace.view(), self.trial.model
        self._vocabulary = load_vocabulary(self._view.get(self._step.vocabulary))
        sources, targets = (side * copies for side in sentences_of(self._view, (p.train for p in self._step.pairs)))
        self._data = stock.binarise(bench.scratch / "stock", self._vocabulary, "train", sources, targets)
        self.operations_per_token = 0.0
        """The cost of the weights' matmuls, forward and backward, without padding."""

    def stock_rate(self, flags: Sequence[str], every: int, intervals: int) -> stock.Rate:
        recipe = stock.training_flags(self._step.model, self._step.train)
        return stock.training_rate(self._data, [*recipe, *flags], every, intervals)

    def _start(self, device: Device) -> Callable[[int], list[list[Pair]]]:
        """Return a function that makes the update of a number, and returns its batches."""
        step = self._step
        corpora = [load_token_ids(self._view.get(pair.token_ids)) for pair in step.pairs]
        sampler = Sampler(corpora, step.temperature, step.train.batch_tokens, step.seed, None, None)
        model = build_model(step.model, self._vocabulary).to(device.torch)
        updater = Updater(model, step.train, device, step.seed, print, LossScale())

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

    def print_share(self, device: Device, tokens_per_second: float) -> None:
        reached, most = tokens_per_second * self.operations_per_token, _matmul_rate(device)
        print(f"{device.precision}: {reached / 1e9:,.0f} GFLOP/s, {reached / most:.0%} of {most / 1e9:,.0f} measured")


def _synchronise(device: Device) -> None:
    if device.is_cuda:
        torch.cuda.synchronize()


def _matmul_rate(device: Device) -> float:
    size, dtype = 8192 if device.is_cuda else 2048, torch.bfloat16 if device.precision == "bf16" else torch.float32
    matrix = torch.randn(size, size, device=device.torch).to(dtype)

    def multiply() -> None:
        for _ in range(4):
            matmul(matrix, matrix)
        _synchronise(device)

    return 4 * 2 * size**3 / min(seconds(multiply) for _ in range(5))


def run(bench: Bench) -> None:
    updates, cpu = BareUpdates(bench, [], copies=1), open_device(cuda=False, threads=CORES)
    precisions: list[Precision] = ["fp32", "bf16"] if has_native_bf16(cuda=False) else ["fp32"]
    sides = {"fairseq-train": lambda: updates.stock_rate(["--cpu"], 1, _UPDATES).tokens}
    if "bf16" in precisions:  # fairseq has no such side: its --bf16 demands a TPU
        sides["lexgrid bf16"] = lambda: updates.own_rate(Device(cpu, "bf16"), 1, _UPDATES).tokens
    sides["lexgrid fp32"] = lambda: updates.own_rate(Device(cpu, "fp32"), 1, _UPDATES).tokens
    medians = bench.compare("target tokens/s", sides, lower_is_better=False)
    for precision in precisions:
        updates.print_share(Device(cpu, precision), medians[f"lexgrid {precision}"])
