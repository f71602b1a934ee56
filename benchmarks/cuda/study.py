"""The `paper` grid, shrunk: its model, batches and experiments, on 2,000 news sentences in each language."""

from pathlib import Path
from typing import Any

from benchmarks.support.corpora import held_out_news, news, write_grid
from benchmarks.support.measuring import Bench

AT_ONCE = 4
"""The number of trials that share the GPU."""
TINY: dict[str, Any] = {
    "model": {"layers": 1, "dim": 16, "ffn": 16, "heads": 2},
    "train": {"batch_tokens": 256},
    "decode": {"beam": 2, "max_length_ratio": 0},
}
"""The settings of a rehearsal."""
_LANGUAGES = ("gu", "hi", "ne", "mr", "bn")
QUICK = {"lr": 5e-4, "warmup": 200}  # they change no cost, and give a model whose sentences end


def shrunk_paper(bench: Bench, train: dict[str, Any], experiments: dict[str, Any], seeds: int) -> Path:
    grid: dict[str, Any] = {
        "extends": "paper",
        "published": None,
        "corpora": {code: {"train": [news(bench, code)], **held_out_news(bench, code)} for code in _LANGUAGES},
        "seeds": [*range(1, seeds + 1)],
        "resources": {"gpu": 0, "cpu": 2 / AT_ONCE} if bench.rehearsal else {"gpu": 1 / AT_ONCE},
        "experiments": experiments,
        **(TINY if bench.rehearsal else {}),
    }
    grid["train"] = grid.get("train", {}) | QUICK | train
    return write_grid(bench.scratch, grid)
