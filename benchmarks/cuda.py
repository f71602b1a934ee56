"""the study's model on news sentences on one GPU, without Ray."""

import time

import torch

from benchmarks.decoding import compare_decoding
from benchmarks.measuring import Bench
from benchmarks.training import News
from trainables.device import Device, open_device
from trainables.trial import run_trial

_EVERY = 2500


def run(bench: Bench) -> None:
    gpu = open_device(cuda=True, threads=1)
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    # The learning rate changes no cost, and gives a model whose sentences end.
    news = News(bench, [f"train={{max_updates: {2 * _EVERY}, lr: 3e-4}}"], copies=4)
    graphs, tokens = Device(gpu, "bf16", graphs=True), []

    def own(device: Device, updates: int) -> float:
        rate = news.own_rate(device, updates // 2, updates)
        tokens.append(rate.tokens)
        return rate.updates

    sides = {
        "fairseq-train": lambda: news.stock_rate([], 15, 2).updates,
        "fairseq-train --fp16": lambda: news.stock_rate(["--fp16", "--fp16-init-scale", "4"], 15, 2).updates,
        "lexgrid bf16, no graphs": lambda: own(Device(gpu, "bf16"), 20),
        "lexgrid fp32": lambda: own(Device(gpu, "fp32", graphs=True), 100),
        "lexgrid bf16": lambda: own(graphs, 300),
    }
    medians = bench.compare("updates/s", sides, lower_is_better=False)
    news.print_share(graphs, tokens[-1])

    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    started, updates = time.perf_counter(), 2 * _EVERY
    for record in run_trial(news.trial.assignment(news.workspace, ["bleu"], True, "bf16")):
        if record.failure:
            raise RuntimeError(record.failure)
    rate = updates / (time.perf_counter() - started)
    print(
        f"a whole trial of {updates} updates, with its start, validations, checkpoint and tests: {3600 * rate:,.0f} "
        f"updates an hour, {rate / medians['fairseq-train']:.2f}x fairseq-train's bare updates; "
        f"{torch.cuda.max_memory_reserved() / 1e9:.1f} GB of GPU memory"
    )
    compare_decoding(bench, news.workspace.view(), news.trial, gpu)
