"""Measurements on a GPU, in stages, the most valuable first. Each but `seed` is sized for under eight minutes."""

import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from benchmarks.cuda import launching, parts, seed, whole_trials
from benchmarks.support.measuring import Bench
from trainables.hardware.node import cuda_problem


def _tests(bench: Bench) -> None:
    """The tests that hold the GPU's results to fairseq's."""
    command = [sys.executable, "-m", "pytest", "-q", "tests/trainables", "-k", "cpu" if bench.rehearsal else "cuda"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)


STAGES: dict[str, Callable[[Bench], None]] = {
    "tests": _tests,
    "launch": launching.run,
    "trainings": whole_trials.trainings,
    "seed": seed.whole_grid,
    "sharing": seed.sharing,
    "tunings": whole_trials.tunings,
    "parts": parts.run,
}


def run(bench: Bench, stages: Sequence[str] = ()) -> None:
    """A stage that fails does not keep the later ones from running."""
    os.environ["CUDA_VISIBLE_DEVICES"] = (
        "" if bench.rehearsal else os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    )
    if not bench.rehearsal and (problem := cuda_problem()):
        sys.exit(f"{problem}, or give --rehearse")
    print(
        "A rehearsal, whose figures mean nothing" if bench.rehearsal else torch.cuda.get_device_name(),
        torch.__version__,
    )
    failed = []
    for name in stages or STAGES:
        print(f"\n### {name}: {STAGES[name].__doc__}", flush=True)
        started = time.perf_counter()
        (scratch := bench.scratch / name).mkdir(parents=True)
        try:
            STAGES[name](replace(bench, scratch=scratch))
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(
            f"{name} {'FAILED' if name in failed else 'ended'} after {time.perf_counter() - started:.0f} s", flush=True
        )
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
