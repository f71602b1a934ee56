"""Alternating runs, medians, and memory."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

CORES = len(os.sched_getaffinity(0))
LEXGRID = (sys.executable, "-c", "from orchestrator.entry import main; main()")


@dataclass(frozen=True)
class Bench:
    scratch: Path
    shared: Path | None
    """The folder that has real corpora in `data`. Without it, text is generated."""
    rounds: int
    workspace: Path | None = None
    rehearsal: bool = False
    """Whether the GPU's stages run on the CPU, with a tiny model."""

    def compare(
        self, unit: str, sides: Mapping[str, Callable[[], float]], *, lower_is_better: bool
    ) -> dict[str, float]:
        """Run the sides in turn, and print each one's median against the first's."""
        runs: dict[str, list[float]] = {name: [] for name in sides}
        for _ in range(self.rounds):
            for name, side in sides.items():
                runs[name].append(side())
                print(f"  {name}: {runs[name][-1]:,.2f}", file=sys.stderr, flush=True)
        medians = {name: median(values) for name, values in runs.items()}
        base = next(iter(medians.values()))
        for name, value in medians.items():
            ratio = base / value if lower_is_better else value / base
            spread = f"{min(runs[name]):,.2f} to {max(runs[name]):,.2f}"
            print(f"{name:36} {value:12,.2f} {unit}  {ratio:5.2f}x  ({spread})", flush=True)
        return medians


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def processor_seconds(work: Callable[[], object]) -> float:
    """For work on one core. Other programs on the machine hardly change it."""
    started = time.process_time()
    work()
    return time.process_time() - started


def run_quietly(command: Sequence[object], folder: Path | None = None) -> str:
    done = subprocess.run([*map(str, command)], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
    return done.stdout + done.stderr


def memory_samples(command: Sequence[object], *, family: bool) -> Iterator[float]:
    """Run a command, yielding its memory in GB twice a second. Pages that processes share count once."""
    with tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                others = process.children(recursive=True) if family else []
                yield sum(each.memory_full_info().pss for each in (process, *others)) / 1e9
            time.sleep(0.5)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read()[-3000:]}")


def time_and_memory(command: Sequence[object]) -> tuple[float, float]:
    started = time.perf_counter()
    peak = max(memory_samples(command, family=True))
    return time.perf_counter() - started, peak


def hardware() -> str:
    cpu = Path("/proc/cpuinfo")
    names = [line.partition(": ")[2] for line in cpu.read_text().splitlines() if "model name" in line]
    return f"{names[0] if names else platform.machine()}, {CORES} cores, Python {platform.python_version()}"
