"""Ten tiny trials from raw text to scores, against a shell script of the stock tools on the same two cores."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.support import stock
from benchmarks.support.corpora import messages, messages_folder, write_grid
from benchmarks.support.measuring import LEXGRID, Bench, run_quietly, seconds
from trainables.settings import ModelSettings, TrainSettings

# whole_grid.sh takes the model and the recipe from here, and repeats the rest.
_LANGUAGES = ("gu", "hi", "ne")
_AXES = {"script": ["original", "devanagari"], "vocab": [1000]}
_GRID = {
    "seeds": [1, 2],
    "resources": {"cpu": 1},
    "clean": {"max_words": 50},
    "model": {
        "layers": 1,
        "dim": 64,
        "ffn": 128,
        "heads": 4,
        "dropout": 0.1,
        "attention_dropout": 0.0,
        "share_embeddings": True,
    },
    "train": {
        "max_updates": 200,
        "validate_every": 100,
        "patience": 3,
        "batch_tokens": 1024,
        "accumulate": 1,
        "lr": 0.008,
        "warmup": 40,
        "label_smoothing": 0.1,
    },
    "decode": {"beam": 1},
    "experiments": {
        "bilingual": {"kind": "bilingual", "languages": ["gu", "hi"], "grid": _AXES},
        "multilingual": {"kind": "multilingual", "languages": _LANGUAGES, "grid": _AXES | {"temperature": [1.5]}},
    },
}


def run(bench: Bench) -> None:
    grid = write_grid(bench.scratch, _GRID | {"corpora": {code: messages(bench, code) for code in _LANGUAGES}})
    model, train = ModelSettings.model_validate(_GRID["model"]), TrainSettings.model_validate(_GRID["train"])
    # fairseq's own checkpoints hold objects that torch no longer loads by default.
    environment = [
        "env",
        f"PATH={Path(sys.executable).parent}:{os.environ['PATH']}",
        "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1",
    ]
    script = ["bash", Path(__file__).with_suffix(".sh"), messages_folder(bench), *stock.training_flags(model, train)]
    cores = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]

    def timed(*command: object) -> float:
        return seconds(lambda: run_quietly([*cores, *command], Path(tempfile.mkdtemp(dir=bench.scratch))))

    sides = {
        "shell script": lambda: timed(*environment, *script),
        "lexgrid launch": lambda: timed(*LEXGRID, "launch", grid),
    }
    bench.compare("s", sides, lower_is_better=True)
