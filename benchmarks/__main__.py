"""Run the named benchmarks."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.support.measuring import Bench, hardware

ON_CPU = ("training", "decoding", "preparation", "whole_grid", "scale", "reporting")
OTHERS = ("cuda", "decoding_large", "romanisation", "sampling", "soak", "many_trials", "large_store")

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(ON_CPU)} (the default); {', '.join(OTHERS)}")
parser.add_argument("--shared", type=Path, default=Path("../shared"), help="holds data/ and grids/")
parser.add_argument("--rounds", type=int, default=3, help="how often each side runs")
parser.add_argument("--workspace", type=Path, help="keeps what `decoding*`, `reporting` or `large_store` sets up")
options = parser.parse_args()
if unknown := set(options.names) - {*ON_CPU, *OTHERS}:
    parser.error(f"no benchmark {', '.join(unknown)}")

print(hardware())
for name in options.names or ON_CPU:
    module = import_module(f"benchmarks.{name}")
    print(f"\n## {name}: {module.__doc__}", flush=True)
    with tempfile.TemporaryDirectory(prefix="lexgrid-bench-") as scratch:
        module.run(Bench(Path(scratch), options.shared.resolve(), options.rounds, options.workspace))
