"""Back-translation: a launch's translating against the bare translator, and 100,000 lines against a million."""

import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import torch

from benchmarks.support.corpora import held_out_news, news, shuffled_grid, write_grid
from benchmarks.support.measuring import CORES, LEXGRID, Bench, seconds, time_and_memory
from benchmarks.support.without_ray import launched, prepared
from orchestrator.planning.teaching import corpora_of
from results_store.storage.records import SyntheticRecord
from results_store.storage.workspace import Workspace
from results_store.studies.sentences import corpus_columns
from trainables.decoding.engine_translator import EngineTranslator
from trainables.finished.synthesis import translations_of
from trainables.finished.trained import load_engine

_TRANSLATED, _SIZES = 100_000, (100_000, 1_000_000)
_TINY = {
    "model": {"layers": 1, "dim": 32, "ffn": 32},
    "decode": {"beam": 1, "max_length_ratio": 0},
    "synthetic": {"decode": "sample"},  # so weak a teacher's greedy translations would all be dropped as loops
}


def run(bench: Bench) -> None:
    _against_bare(bench)
    _scaling(bench)


def _taught(bench: Bench, folder: Path, lines: int, vocab: str, **settings: Any) -> tuple[Path, Workspace]:
    """Write a grid with so many lines of English, and train its teacher for 500 updates. Its student makes 10."""
    shuffled_grid(bench, folder, {"hi": lines}, 1)
    teacher = {"kind": "bilingual", "languages": ["hi"], "grid": {"vocab": [vocab], "direction": ["from-en"]}}
    student = {"kind": "back_translation", "parent": "teacher", "train": {"max_updates": 10}}
    student["decode"] = {"beam": 1, "max_length_ratio": 0}
    grid = {
        "extends": "low-resource",
        "corpora": {"hi": {"train": news(bench, "hi"), **held_out_news(bench, "hi")}},
        "monolingual": {"en": "train.hi-en.en"},
        "train": {"max_updates": 500, "warmup": 50},
        "experiments": {"teacher": teacher, "student": student},
    }
    file, workspace = write_grid(folder, grid | settings), Workspace(folder / "workspace")
    launched(file, workspace, ["experiments.student=null"])
    return file, workspace


def _against_bare(bench: Bench) -> None:
    """The bare translator has all cores and all the text at once. The launch's workers start and store each shard."""
    file, workspace = _taught(bench, folder := bench.scratch / "bare", _TRANSLATED, "4k")
    (corpus,), view = corpora_of(prepared(file, workspace).trials[1]), workspace.view()
    shard = corpus.derived_inputs(view)[0]
    (sentences,) = corpus_columns(view.get(shard.whole.sentences))
    torch.set_num_threads(CORES)
    engine = load_engine(view, shard.whole.model, torch.device("cpu"))
    translator = EngineTranslator(engine, [shard.whole.output], lambda: None)

    def in_a_launch() -> float:
        shutil.rmtree(folder / "copy", ignore_errors=True)
        command = [*LEXGRID, "launch", str(file), "--workspace", shutil.copytree(workspace.location, f"{folder}/copy")]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as launch:
            times = [time.perf_counter() for line in launch.stderr or () if "has translated" in line]
        if launch.returncode:
            raise RuntimeError(f"the launch ended with {launch.returncode}")
        return times[-1] - times[0]

    sides = {
        "bare translator": lambda: seconds(lambda: translations_of(sentences, shard, shard.whole.decode, translator))
    }
    bench.compare(f"s for {len(sentences):,} lines", sides | {"launch": in_a_launch}, lower_is_better=True)


def _scaling(bench: Bench) -> None:
    """A whole launch, from the raw text to the student's scores, with a tiny teacher that writes up to 10 tokens."""
    for lines in _SIZES:
        file, workspace = _taught(bench, folder := bench.scratch / str(lines), lines, "1k", **_TINY)
        elapsed, peak = time_and_memory([*LEXGRID, "launch", file, "--workspace", workspace.location])
        (corpus,) = corpora_of(prepared(file, workspace).trials[1])
        made = workspace.view().facts(corpus, SyntheticRecord)
        print(
            f"{lines:,} lines, {made.kept:,} pairs: {elapsed:.0f} s, or {elapsed / lines * 1e3:.2f} ms a line, "
            f"and {peak:.2f} GB with Ray; the shards took {sum(made.seconds.values()):.0f} s of a core",
            flush=True,
        )
        shutil.rmtree(folder)
