"""the study's model on news sentences on one GPU, without Ray."""

import gc

import torch

from benchmarks.decoding import compare_decoding
from benchmarks.support.measuring import Bench, seconds
from benchmarks.support.without_ray import finish
from benchmarks.training import News
from orchestrator.kinds.trial import PlannedTrial
from results_store.storage.records import ModelRecord
from results_store.storage.workspace import Workspace
from trainables.hardware.device import Device, open_device


def run(bench: Bench) -> None:
    gpu = open_device(cuda=True, threads=1)
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    # The learning rate changes no cost, and gives a model whose sentences end.
    news = News(bench, ["train={max_updates: 5000, lr: 3e-4}"], copies=4)
    graphs, tokens = Device(gpu, "bf16", graphs=True), []

    def own(device: Device, updates: int) -> float:
        rate = news.own_rate(device, updates // 2, updates)
        tokens.append(rate.tokens)
        return rate.updates

    sides = {
        "fairseq-train": lambda: news.stock_rate([], 25, 2).updates,
        "fairseq-train --fp16": lambda: news.stock_rate(["--fp16", "--fp16-init-scale", "4"], 25, 2).updates,
        "lexgrid bf16, no graphs": lambda: own(Device(gpu, "bf16"), 20),
        "lexgrid fp32": lambda: own(Device(gpu, "fp32", graphs=True), 100),
        "lexgrid bf16": lambda: own(graphs, 300),
    }
    medians = bench.compare("updates/s", sides, lower_is_better=False)
    news.print_share(graphs, tokens[-1])

    for name, trial in (("training", news.trial), ("fine-tuning", news.tuning)):
        rate = _whole_trial(name, trial, news.workspace)
        print(", ".join(f"{rate / medians[side]:.2f}x the bare updates of {side}" for side in [*sides][:2]), flush=True)
    compare_decoding(bench, news.workspace.view(), news.trial, gpu)


def _whole_trial(name: str, trial: PlannedTrial, workspace: Workspace) -> float:
    """Updates a second, counting the model's set-up, validations, checkpoints and tests."""
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    elapsed = seconds(lambda: finish(trial.assignment(workspace, ["bleu"], True, "bf16")))
    model = workspace.view().get(trial.model).facts(ModelRecord)
    print(
        f"a whole {name}: {model.updates} updates in {elapsed:.1f} s, of which {model.train_seconds:.1f} s training "
        f"and {model.validation_seconds:.1f} s for {len(model.curve)} validations; "
        f"{3600 * model.updates / elapsed:,.0f} updates an hour; {torch.cuda.max_memory_reserved() / 1e9:.1f} GB"
    )
    return model.updates / elapsed
