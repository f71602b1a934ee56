"""lexgrid's own plan, data steps and trials, run in this process."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from rich.console import Console

from orchestrator.data.prepare import make_steps, ready_text_steps
from orchestrator.data.raw_files import KnownDigests
from orchestrator.execution.display import Display
from orchestrator.execution.staging import read_sources
from orchestrator.grid.document import read_grid
from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.plan import Plan, make_plan
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch
from trainables.assignment import Assignment
from trainables.trial import run_trial


def prepared(grid: Path, workspace: Workspace, overrides: Sequence[str] = ()) -> Plan:
    plan = make_plan(read_grid(str(grid), overrides), digests := KnownDigests(workspace))
    wanted = [step for trial in plan.study.trials for step in trial.needed_steps()]
    read_sources(plan, wanted, digests, Display(Console(file=io.StringIO())), verify=False)
    view = workspace.view()
    while steps := ready_text_steps(view.look_again(), view.missing(wanted)):
        make_steps(view, steps, lambda jobs: [job.run() for job in jobs])
    return plan


def launched(grid: Path, workspace: Workspace, overrides: Sequence[str] = ()) -> Plan:
    """Run the trials one after another, on one core. The grid may have no `best` or `halving`."""
    plan = prepared(grid, workspace, overrides)
    record_launch(workspace, plan.study)
    for trial in plan.trials:
        finish(assignment_of(trial, workspace, plan.study.stored_metrics))
    return plan


def assignment_of(trial: PlannedTrial, workspace: Workspace, metrics: Sequence[str]) -> Assignment:
    """What a launch would hand a worker on a CPU, in fp32."""
    return Assignment(
        trial=trial,
        name=trial.name,
        shards=(),
        workspace=workspace.location,
        metrics=metrics,
        resources=trial.settings.resources,
        gpu=0,
        precision="fp32",
        launch=None,
        rung=None,
        was_lost=False,
        delay=0,
    )


def finish(assignment: Assignment) -> None:
    with redirect_stdout(io.StringIO()):
        failures = [record.failure for record in run_trial(assignment) if record.failure]
    if failures:
        raise RuntimeError(f"{assignment.trial.name}: {failures[0]}")
