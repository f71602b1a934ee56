"""smoke.yaml from raw text to scores, against a shell script of the stock tools on the same two cores."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.support import stock
from benchmarks.support.measuring import LEXGRID, Bench, run_quietly, seconds
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan


def run(bench: Bench) -> None:
    grid = bench.shared / "grids/smoke.yaml"
    settings = make_plan(read_grid(str(grid)), lambda source: []).trials[0].settings
    # fairseq's own checkpoints hold objects that torch no longer loads by default.
    environment = [
        "env",
        f"PATH={Path(sys.executable).parent}:{os.environ['PATH']}",
        "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1",
    ]
    script = ["bash", Path(__file__).with_name("smoke.sh"), bench.shared / "data/l10n"]
    cores = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]

    def timed(*command: object) -> float:
        return seconds(lambda: run_quietly([*cores, *command], Path(tempfile.mkdtemp(dir=bench.scratch))))

    sides = {
        "shell script": lambda: timed(*environment, *script, *stock.training_flags(settings.model, settings.train)),
        "lexgrid launch": lambda: timed(*LEXGRID, "launch", grid),
        "lexgrid launch --reuse-workers": lambda: timed(*LEXGRID, "launch", grid, "--reuse-workers"),
    }
    bench.compare("s", sides, lower_is_better=True)
