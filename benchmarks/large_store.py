"""`plan` and `status` on a store of 10,800 finished trials, with invented models and translations."""

from benchmarks.support.corpora import shuffled_grid
from benchmarks.support.invented_store import invent_results
from benchmarks.support.measuring import LEXGRID, Bench, time_and_memory
from benchmarks.support.without_ray import prepared
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch

_SEEDS = 1800
_GRID = {"script": ["original", "devanagari"], "vocab": ["char"], "temperature": [1.2, 1.5, 1.8]}


def run(bench: Bench) -> None:
    sizes = dict.fromkeys(("hi", "gu", "ne"), 200)
    experiments = {"many": {"kind": "multilingual", "languages": list(sizes), "grid": _GRID}}
    folder = bench.workspace or bench.scratch
    grid = shuffled_grid(bench, folder, sizes, 2, experiments=experiments, seeds=[*range(_SEEDS)])
    plan = prepared(grid, workspace := Workspace(folder / "workspace"))
    for start in range(0, len(plan.trials), 100):
        view = workspace.view()
        invent_results(view, [trial for trial in plan.trials[start : start + 100] if trial.first_missing(view)], ())
    record_launch(workspace, plan.study)
    print(f"{len(plan.trials):,} trials, each with 100 validations and six translations")
    commands: dict[str, list[object]] = {
        "plan of an empty workspace": ["plan", grid, "--workspace", bench.scratch / "none"],
        "plan": ["plan", grid],
        "plan with every trial changed": ["plan", grid, "--set=train.lr=1e-3"],
        "status": ["status"],
    }
    baseline = None
    for name, command in commands.items():
        place = [] if "--workspace" in command else ["--workspace", workspace.location]
        elapsed, peak = time_and_memory([*LEXGRID, *command, *place])
        baseline = baseline or (elapsed, peak)
        print(
            f"{name:32} {elapsed:5.1f} s ({elapsed / baseline[0]:.1f}x)  {peak:.2f} GB ({peak / baseline[1]:.1f}x)",
            flush=True,
        )
