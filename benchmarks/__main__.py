"""Run benchmarks by name. docs/performance.md explains them; `python -m benchmarks.cuda` has a GPU's."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.support.measuring import Bench, hardware

HEADLINES = ["whole_grid", "training"]
MODULES = {
    path.stem: ".".join(["benchmarks", *below, path.stem])
    for below in ([], ["data"])
    for path in Path(__file__).parent.joinpath(*below).glob("[!_]*.py")
}
NAMES = sorted(MODULES)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default, {' and '.join(HEADLINES)}"
)
parser.add_argument(
    "--shared", type=Path, help="a folder with real corpora in data/, to read instead of generated text"
)
parser.add_argument("--rounds", type=int, default=3, help="how often each side runs")
parser.add_argument("--workspace", type=Path, help="keeps what `decoding*`, `reporting` or `large_store` sets up")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"no benchmark {', '.join(unknown)}; choose from {', '.join(NAMES)}")

shared = options.shared and options.shared.resolve()
print(f"{hardware()}; {'real' if shared else 'generated'} text")
for name in options.names or HEADLINES:
    module = import_module(MODULES[name])
    print(f"\n## {name}: {module.__doc__}", flush=True)
    with tempfile.TemporaryDirectory(prefix="lexgrid-bench-") as scratch:
        module.run(Bench(Path(scratch), shared, options.rounds, options.workspace))
