"""A whole launch through Ray, which is stopped and resumed."""

import subprocess
import time
from collections import Counter

from benchmarks.cuda.study import AT_ONCE, shrunk_paper
from benchmarks.support.measuring import LEXGRID, Bench, run_quietly, seconds
from results_store.analysis.rows import result_rows
from results_store.storage.runs import current_runs, trial_log
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch

_EXPERIMENTS = {
    "bilingual": {"languages": ["gu"], "grid": {"script": ["original"], "vocab": ["4k"]}},
    "multilingual": {"grid": {"vocab": ["8k"], "temperature": [1.5]}},
    "fewshot": {"grid": {"examples": [0, 500]}, "train": {"max_updates": 200}},
    "switching": {"where": {"vocab": "8k"}, "grid": {"share": [0.5]}},
    "embeddings": {"where": {"vocab": "8k"}},
}


def run(bench: Bench) -> None:
    """`lexgrid launch` of the shrunk paper, with four trials on the GPU, a SIGTERM and a second launch."""
    grid = shrunk_paper(bench, {"max_updates": 600, "validate_every": 200}, _EXPERIMENTS, seeds=2)
    workspace = Workspace(bench.scratch / "workspace")
    command = [*LEXGRID, "launch", str(grid), "--workspace", workspace.location]
    saved = _interrupted(command, workspace)
    print(f"SIGTERM with {AT_ONCE} trials running: {len(saved)} saved a checkpoint", flush=True)
    elapsed, study = seconds(lambda: run_quietly(command)), last_launch(workspace)
    if lost := [
        name for name, at in saved.items() if f"checkpoint at update {at}\n" not in _after_stop(workspace, name)
    ]:
        raise RuntimeError(f"{lost} did not continue from their checkpoints")
    rows = result_rows(workspace.view(), study)
    machines = Counter(f"{row['precision']} on {row['device']}" for row in rows)
    if not machines or any(("on cpu" in machine) != bench.rehearsal for machine in machines):
        raise RuntimeError(f"the results come from {machines}")
    print(f"the second launch continued them and finished all {len(study.trials)} trials in {elapsed:.0f} s")
    print(f"results: {dict(machines)}")


def _after_stop(workspace: Workspace, trial: str) -> str:
    return trial_log(workspace, trial).partition("continuing from")[2]


def _interrupted(command: list[str], workspace: Workspace) -> dict[str, int]:
    """Stop a launch once the GPU is full and a trial has made updates. Return the update at which each was saved."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as launch:
        while launch.poll() is None:
            runs = current_runs(workspace).values()
            if len(runs) == AT_ONCE and any(run.progress.updates for run in runs):
                break
            time.sleep(0.2)
        launch.terminate()
        said = launch.communicate()[1].splitlines(keepends=True)
    parts = (line.partition(": saved at update ") for line in said)
    saved = {name: int(rest.partition(";")[0]) for name, found, rest in parts if found}
    if launch.returncode != 130 or not saved:
        raise RuntimeError(f"the launch ended with {launch.returncode}:\n{''.join(said)}")
    return saved
