"""Whole trials an hour: fairseq's commands, one trial at a time, against `lexgrid launch` with several on the GPU.

Both make the same updates and greedy validations, keep checkpoints, and translate dev and test with the best weights.
Both start from prepared data, and each side's start-up counts.
"""

import re
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.cuda.study import AT_ONCE, shrunk_paper
from benchmarks.support import stock
from benchmarks.support.corpora import sentences_of
from benchmarks.support.measuring import LEXGRID, Bench, run_quietly, seconds
from benchmarks.support.without_ray import prepared
from orchestrator.execution.cluster import environment
from orchestrator.kinds.trial import PlannedTrial
from preprocess.tokens.sampling import subset
from results_store.storage.records import ModelRecord
from results_store.storage.runs import trial_log
from results_store.storage.step import Step
from results_store.storage.workspace import View, Workspace
from trainables.finished.trained import load_scratch_engine
from trainables.hardware.device import CPU
from trainables.stored import load_vocabulary

_TRAINING = {"max_updates": 800, "validate_every": 400}
_TUNING = {"max_updates": 500, "validate_every": 100}
_PARENT: dict[str, Any] = {
    **dict.fromkeys(["bilingual", "fewshot", "switching", "embeddings"]),
    "multilingual": {"grid": {"script": ["original"], "vocab": ["8k"], "temperature": [1.5]}},
}


def trainings(bench: Bench) -> None:
    """Whole multilingual trainings of 800 updates, against fairseq-train --fp16."""
    grid, workspace = shrunk_paper(bench, _TRAINING, _PARENT, seeds=AT_ONCE), Workspace(bench.scratch / "workspace")
    _compare(bench, grid, workspace, list(prepared(grid, workspace).trials), [])


def tunings(bench: Bench) -> None:
    """Whole fine-tunings of 500 updates on 500 examples, against fairseq-train --fp16."""
    rates = [f"{30 + number}e-6" for number in range(2 * AT_ONCE)]  # to tell the trials apart
    tuning = {"languages": ["mr"], "grid": {"examples": [500], "train.lr": rates}, "train": _TUNING}
    grid = shrunk_paper(bench, _TRAINING, _PARENT | {"fewshot": tuning}, seeds=1)
    parent, *children = prepared(grid, workspace := Workspace(bench.scratch / "workspace")).trials
    run_quietly([*LEXGRID, "launch", grid, "--only=multilingual", "--workspace", workspace.location])
    load_scratch_engine(workspace.view(), parent.model, CPU).export(
        "fairseq", parent.settings.decode, bench.scratch, as_pieces=False
    )
    _compare(bench, grid, workspace, children, ["--finetune-from-model", str(bench.scratch / "model.pt")])


def _compare(bench: Bench, grid: Path, workspace: Workspace, trials: list[PlannedTrial], start: list[str]) -> None:
    baseline = _by_fairseq(bench, workspace.view(), trials[0], start)
    elapsed = seconds(lambda: run_quietly([*LEXGRID, "launch", grid, "--workspace", workspace.location]))
    records = [workspace.view().get(trial.model).facts(ModelRecord) for trial in trials]
    if {record.updates for record in records} != {trials[0].training.train.max_updates}:
        raise RuntimeError("a trial stopped early, so the two sides did not do the same work")
    each, logs = elapsed / len(trials), "".join(trial_log(workspace, trial.name) for trial in trials)
    updating, validating = fmean(r.train_seconds for r in records), fmean(r.validation_seconds for r in records)
    print(
        f"lexgrid: {3600 / each:.0f} an hour, {baseline / each:.1f}x. {len(trials)} in {elapsed:.0f} s, "
        f"{AT_ONCE} at a time, in {records[0].machine.precision}. Each spent {updating:.0f} s on updates and "
        f"{validating:.0f} s on validations, and took {_memory(logs)}",
        flush=True,
    )


def _by_fairseq(bench: Bench, view: View, trial: PlannedTrial, start: list[str]) -> float:
    """Return the seconds of one trial, with the flags that make fairseq fastest."""
    data, step, said = _binarised(bench.scratch / "stock", view, trial), trial.training, []
    hardware, saves = ["--cpu" if bench.rehearsal else "--fp16"], bench.scratch / "checkpoints"
    flags = [*stock.training_flags(step.model, step.train), *stock.whole_trial_flags(step.train), *hardware, *start]
    with environment({"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}):  # for the checkpoints that it has just written itself
        training = seconds(
            lambda: said.append(run_quietly([*stock.fairseq("train"), data, *flags, "--save-dir", saves]))
        )
        best, decoding = saves / "checkpoint_best.pt", [*hardware, "--max-tokens", "16384"]
        testing = seconds(lambda: stock.generate(data, best, trial.settings.decode, decoding))
    validations = said[0].count("begin validation")
    if validations < step.train.max_updates // int(step.train.validate_every):
        raise RuntimeError(f"fairseq validated {validations} times, so the two sides did not do the same work")
    print(
        f"fairseq: {3600 / (training + testing):.0f} an hour. Training with {validations} validations took "
        f"{training:.0f} s and {_memory(said[0])}, and translating {testing:.0f} s",
        flush=True,
    )
    return training + testing


def _binarised(folder: Path, view: View, trial: PlannedTrial) -> Path:
    step, vocabulary = trial.training, load_vocabulary(view.get(trial.training.vocabulary))
    splits: dict[str, list[Step]] = {
        "train": [pair.train for pair in step.pairs],
        "valid": [pair.dev for pair in step.pairs if pair.dev],
        "test": [each.held_out for each in trial.evaluations],
    }
    for split, corpora in splits.items():
        sources, targets = sentences_of(view, corpora)
        if split == "train":
            chosen = subset(len(sources), step.examples, step.seed)
            sources, targets = [sources[n] for n in chosen], [targets[n] for n in chosen]
        data = stock.binarise(folder, vocabulary, split, sources, targets)
    return data


def _memory(log: str) -> str:
    return f"at most {max(map(float, re.findall(r'at most ([0-9.]+) GB', log))):.1f} GB"
