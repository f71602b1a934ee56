"""Many tiny trials: the driver's memory, and what Ray adds to each."""

import time
from statistics import median

from benchmarks.support.corpora import shuffled_grid
from benchmarks.support.measuring import CORES, LEXGRID, Bench, memory_samples, seconds
from benchmarks.support.without_ray import launched
from results_store.storage.workspace import Workspace

TINY = {
    "model": {"layers": 1, "dim": 16, "ffn": 16, "heads": 2},
    "train": {"batch_tokens": 256, "accumulate": 1, "max_updates": 2, "precision": "fp32"},
    "decode": {"beam": 1, "max_length_ratio": 0, "max_length_extra": 5},
}
_LAUNCHES = {200: [], 1000: ["--reuse-workers"]}
"""The flags of each launch, by its number of trials."""


def run(bench: Bench) -> None:
    experiments = {"tiny": {"kind": "bilingual", "languages": ["gu"], "grid": {"vocab": ["char"]}}}
    grid = shuffled_grid(bench, bench.scratch, {"gu": 200}, 2, experiments=experiments, **TINY)
    workspace = Workspace(bench.scratch / "workspace")
    launched(grid, workspace)
    own = seconds(lambda: launched(grid, workspace, [f"seeds={[*range(2, 22)]}"])) / 20
    print(f"a trial's own work: {own:.2f} s")
    for trials, flags in _LAUNCHES.items():
        seeds, started = [*range(100 * trials, 101 * trials)], time.perf_counter()
        command = [*LEXGRID, "launch", grid, f"--set=seeds={seeds}", "--workspace", workspace.location, *flags]
        memory = list(memory_samples(command, family=False))
        each, tenth = (time.perf_counter() - started) * CORES / trials, len(memory) // 10
        driver = ", ".join(f"{1000 * median(memory[n * tenth : (n + 1) * tenth]):.0f}" for n in range(10))
        print(f"{trials:,} trials {' '.join(flags)}: {each - own:.2f} core-seconds more each; driver MB: {driver}")
