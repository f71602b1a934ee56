"""reports on a store of table4's 1,026 trials, with invented translations of 1,000 sentences a set."""

import json
from statistics import median

from benchmarks.invented_store import invent_results
from benchmarks.invented_text import write_grid
from benchmarks.measuring import LEXGRID, Bench, run_quietly, seconds, time_and_memory
from benchmarks.without_ray import prepared
from orchestrator.grid_file import read_grid
from results_store.launches import record_launch
from results_store.workspace import Workspace


def run(bench: Bench) -> None:
    paper = {key: read_grid("table4").data[key] for key in ("seeds", "experiments", "published")}
    workspace = Workspace(bench.workspace or bench.scratch / "workspace")
    grid = write_grid(bench.shared, bench.scratch, dict.fromkeys(("hi", "gu", "ne", "mr", "bn"), 11_000), **paper)
    plan = prepared(grid, workspace)
    invent_results(workspace.view(), [trial for trial in plan.trials if trial.first_missing(workspace.view())])
    record_launch(workspace, plan.study)
    report = [*LEXGRID, "report", "--workspace", workspace.location]
    rows = json.loads(run_quietly([*LEXGRID, "results", "--format=json", "--workspace", workspace.location]))
    print(f"{len({row['trial'] for row in rows}):,} trials")
    print(f"terminal: {median(seconds(lambda: run_quietly(report)) for _ in range(bench.rounds)):.1f} s")
    runs = [time_and_memory([*report, "--out", bench.scratch / "report"]) for _ in range(bench.rounds)]
    print(f"--out: {median(each for each, _ in runs):.1f} s, {max(peak for _, peak in runs):.2f} GB")
