"""Run the named stages."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.cuda import STAGES, run
from benchmarks.support.measuring import Bench, hardware

parser = argparse.ArgumentParser(prog="python -m benchmarks.cuda")
parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"{', '.join(STAGES)}; by default, all")
parser.add_argument("--shared", type=Path, default=os.environ.get("SHARED"), help="a folder with real corpora")
parser.add_argument("--rounds", type=int, default=1, help="how often each side of `parts` runs")
parser.add_argument("--rehearse", action="store_true", help="on the CPU, with a tiny model")
parser.add_argument("--scratch", type=Path, help="a new folder in which to keep the workspaces and their logs")
options = parser.parse_args()
if unknown := set(options.stages) - STAGES.keys():
    parser.error(f"no stage {', '.join(unknown)}")

shared = options.shared and options.shared.resolve()
print(f"{hardware()}; {'real' if shared else 'generated'} text")
with tempfile.TemporaryDirectory(prefix="lexgrid-bench-") as scratch:
    run(
        Bench(Path(options.scratch or scratch).resolve(), shared, options.rounds, rehearsal=options.rehearse),
        options.stages,
    )
