"""Reports and a bundle of a store of table4's 1,026 trials, with invented translations of 1,000 sentences a set."""

import json
import subprocess
import time
from statistics import median

from benchmarks.support.corpora import shuffled_grid
from benchmarks.support.invented_store import invent_results
from benchmarks.support.measuring import LEXGRID, Bench, run_quietly, time_and_memory
from benchmarks.support.without_ray import prepared
from orchestrator.grid.document import read_grid
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch


def run(bench: Bench) -> None:
    paper = {key: read_grid("table4").data[key] for key in ("seeds", "experiments", "published")}
    workspace = Workspace(bench.workspace or bench.scratch / "workspace")
    grid = shuffled_grid(bench, bench.scratch, dict.fromkeys(("hi", "gu", "ne", "mr", "bn"), 11_000), **paper)
    plan = prepared(grid, workspace)
    invent_results(workspace.view(), [trial for trial in plan.trials if trial.first_missing(workspace.view())])
    record_launch(workspace, plan.study)
    report = [*LEXGRID, "report", "--workspace", workspace.location]
    rows = json.loads(run_quietly([*LEXGRID, "results", "--format=json", "--workspace", workspace.location]))
    print(f"{len({row['trial'] for row in rows}):,} trials")
    tables, whole = map(median, zip(*(_terminal_seconds(report) for _ in range(bench.rounds)), strict=True))
    print(f"terminal: the main table stands after {tables:.1f} s, and it ends with the findings after {whole:.1f} s")
    bundle = bench.scratch / "study.tar.xz"
    took, peak = time_and_memory([*LEXGRID, "bundle", bundle, "--workspace", workspace.location])
    size, whole_size = bundle.stat().st_size, sum(workspace.root.sizes().values())
    print(
        f"bundle: {size / 1e6:.0f} MB, {size / whole_size:.0%} of a workspace that has no weights; {took:.0f} s, "
        f"{peak:.2f} GB"
    )
    baseline = None
    for name, place in {"workspace": workspace.location, "bundle": bundle}.items():
        command = [*LEXGRID, "report", "--workspace", place, "--out", bench.scratch / f"from-{name}"]
        times, peaks = zip(*(time_and_memory(command) for _ in range(bench.rounds)), strict=True)
        baseline = baseline or median(times)
        print(f"--out from the {name}: {median(times):.1f} s ({median(times) / baseline:.1f}x), {max(peaks):.2f} GB")
    reports = [(bench.scratch / f"from-{name}/report.json").read_bytes() for name in ("workspace", "bundle")]
    if reports[0] != reports[1]:
        raise RuntimeError("the bundle gave another report than its workspace")


def _terminal_seconds(report: list[str]) -> tuple[float, float]:
    """Return the seconds until the main table's last line, two above the first finding, and until the exit."""
    started = time.perf_counter()
    with subprocess.Popen(report, stdout=subprocess.PIPE, encoding="utf-8") as process:
        lines = [(time.perf_counter() - started, line) for line in process.stdout or ()]
    first_sentence = next(number for number, (_, line) in enumerate(lines) if line.startswith("- "))
    return lines[first_sentence - 2][0], time.perf_counter() - started
