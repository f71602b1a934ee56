"""The `paper` grid, shrunk: its model, batches and experiments, on NTREX and with FLORES as dev and test."""

import json
from pathlib import Path
from typing import Any

from benchmarks.support.corpora import ntrex
from benchmarks.support.measuring import Bench

AT_ONCE = 4
"""Trials on the GPU."""
TINY = {
    "model": {"layers": 1, "dim": 16, "ffn": 16, "heads": 2},
    "train": {"batch_tokens": 256},
    "decode": {"beam": 2, "max_length_ratio": 0},
}
"""For a rehearsal."""
_CODES = {
    "gu": ("guj", "guj_Gujr"),
    "hi": ("hin", "hin_Deva"),
    "ne": ("nep", "npi_Deva"),
    "mr": ("mar", "mar_Deva"),
    "bn": ("ben", "ben_Beng"),
}
QUICK = {"lr": 5e-4, "warmup": 200}  # they change no cost, and give a model whose sentences end


def shrunk_paper(bench: Bench, train: dict[str, Any], experiments: dict[str, Any], seeds: int) -> Path:
    grid: dict[str, Any] = {
        "extends": "paper",
        "published": None,
        "corpora": {language: _corpus(bench, *codes) for language, codes in _CODES.items()},
        "seeds": [*range(1, seeds + 1)],
        "resources": {"gpu": 0, "cpu": 2 / AT_ONCE} if bench.rehearsal else {"gpu": 1 / AT_ONCE},
        "experiments": experiments,
        **(TINY if bench.rehearsal else {}),
    }
    grid["train"] = grid.get("train", {}) | QUICK | train
    (path := bench.scratch / "grid.yaml").write_text(json.dumps(grid))
    return path


def _corpus(bench: Bench, news: str, flores: str) -> dict[str, Any]:
    corpus: dict[str, Any] = {"train": [ntrex(bench.shared, news)]}
    for name, split in (("dev", "dev"), ("test", "devtest")):
        folder = bench.shared / "data/flores200" / split
        corpus[name] = {"source": f"{folder}/{flores}.{split}", "target": f"{folder}/eng_Latn.{split}"}
    return corpus
