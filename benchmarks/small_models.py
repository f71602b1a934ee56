"""small models on Seed's sentences: against the first release, and `precision: auto` against fp32."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.support.corpora import magahi
from benchmarks.support.measuring import Bench, run_quietly

_FIRST_RELEASE = "e6e5fbb"
_ROOT = Path(__file__).parents[1]
_NARROW = {"layers": 2, "dim": 128, "heads": 4, "share_embeddings": True}
_MODELS = {
    "FFN 256, 1.5k pieces, attention dropout": (_NARROW | {"ffn": 256, "dropout": 0.15}, 1500),
    "FFN 512, 4k pieces, none": (_NARROW | {"ffn": 512, "dropout": 0.1, "attention_dropout": 0}, 4000),
}


def run(bench: Bench) -> None:
    (release := bench.scratch / "release").mkdir()
    archive = subprocess.check_output(["git", "archive", _FIRST_RELEASE], cwd=_ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
    for name, (model, vocab) in _MODELS.items():
        print(f"128 wide, {name}")
        rate = partial(_rate, bench, model, vocab, 200, "fp32")
        sides = {_FIRST_RELEASE: partial(rate, release), "this checkout": partial(rate, _ROOT)}
        bench.compare("target tokens/s", sides, lower_is_better=False)
    for dim in (64, 128, 256, 512):
        print(f"{dim} wide")
        rate = partial(_rate, bench, _NARROW | {"dim": dim, "ffn": 4 * dim}, 4000, 25_600 // dim, code=_ROOT)
        bench.compare(
            "target tokens/s", {each: partial(rate, each) for each in ("fp32", "auto")}, lower_is_better=False
        )


def _rate(bench: Bench, model: dict[str, Any], vocab: int, updates: int, precision: str, code: Path) -> float:
    """Of a trial on one core, from its first update on, as `lexgrid results` gives it."""
    train = {"lr": 3e-3, "warmup": 100, "accumulate": 1, "max_updates": updates, "precision": precision}
    experiments = {"magahi": {"kind": "bilingual", "languages": ["mag"], "grid": {"vocab": [vocab]}}}
    grid = {"corpora": magahi(bench.shared), "model": model, "train": train, "experiments": experiments}
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    (folder / "grid.yaml").write_text(json.dumps(grid | {"resources": {"gpu": 0}}))
    lexgrid = ["env", f"PYTHONPATH={code}", sys.executable, "-c", "from orchestrator.cli import main; main()"]
    run_quietly([*lexgrid, "launch", "grid.yaml"], folder)
    (row,) = json.loads(subprocess.check_output([*lexgrid, "results", "--format=json"], cwd=folder))
    return row["train_tokens"] / row["train_seconds"]
