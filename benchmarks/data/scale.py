"""Preparation and a trial's memory from 1.3M to 13M pairs with one vocabulary, and planning 10,000 trials."""

import shutil
from statistics import median

from benchmarks.support.corpora import PAPER_SIZES, shuffled_grid
from benchmarks.support.measuring import LEXGRID, Bench, run_quietly, seconds, time_and_memory

# Pages of a mapped file are not the trial's own: the system takes them back at need.
_TRIAL = """
import sys
from pathlib import Path
from benchmarks.support.without_ray import assignment_of, prepared
from results_store.storage.workspace import Workspace
from trainables.trial import run_trial

workspace = Workspace(sys.argv[2])
(trial,) = prepared(Path(sys.argv[1]), workspace).trials
status = (Path("/proc/self/status").read_text() for _ in run_trial(assignment_of(trial, workspace, [])))
print(max(int(text.split("RssAnon:")[1].split()[0]) for text in status) / 1e6, file=sys.stderr)
"""


def run(bench: Bench) -> None:
    seeds = f"seeds={[*range(239)]}"
    plan = [*LEXGRID, "plan", "table2", "--set", seeds, "--workspace", bench.scratch / "none"]
    print(f"plan of {239 * 42:,} trials: {median(seconds(lambda: run_quietly(plan)) for _ in range(3)):.1f} s")
    settings = {"model": {"layers": 1, "dim": 32, "ffn": 32}, "train": {"max_updates": 20}, "decode": {"beam": 1}}
    experiments = {"one": {"kind": "multilingual", "languages": list(PAPER_SIZES), "grid": {"vocab": ["8k"]}}}
    times = []
    for factor in (1, 10):
        sizes, folder = {code: factor * size for code, size in PAPER_SIZES.items()}, bench.scratch / str(factor)
        grid = shuffled_grid(bench, folder, sizes, 100, experiments=experiments, **settings)
        elapsed, peak = time_and_memory([*LEXGRID, "prepare", grid, "--workspace", folder / "workspace"])
        trial = float(run_quietly([LEXGRID[0], "-c", _TRIAL, grid, folder / "workspace"]).split()[-1])
        times.append(elapsed)
        print(
            f"{sum(sizes.values()):,} pairs: {elapsed:.0f} s ({elapsed / times[0]:.1f}x), {peak:.2f} GB with Ray; "
            f"a trial holds {trial:.2f} GB",
            flush=True,
        )
        shutil.rmtree(folder)
