"""lexgrid's own plan, data steps and trials, run in this process."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from orchestrator.data.prepare import Wanted, prepare
from orchestrator.execution.display import Display
from orchestrator.execution.staging import staged_plan
from orchestrator.grid.document import read_grid
from orchestrator.planning.needs import check_dev_sets, needed_by
from orchestrator.planning.plan import Plan
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch
from trainables.assignment import Assignment
from trainables.trial import run_trial


def prepared(grid: Path, workspace: Workspace, overrides: Sequence[str] = ()) -> Plan:
    display = Display(Console(file=io.StringIO()))
    plan = staged_plan(read_grid(str(grid), overrides), workspace, display, _needed)
    prepare(workspace, _needed(plan), lambda jobs: [job.run() for job in jobs], display.stage)
    return plan


def _needed(plan: Plan) -> Wanted:
    return needed_by(plan.trials, plan.outside())


def launched(grid: Path, workspace: Workspace, overrides: Sequence[str] = ()) -> Plan:
    """On one core, a trial at a time."""
    plan = prepared(grid, workspace, overrides)
    check_dev_sets(workspace.view(), plan.trials, plan.study.contests)
    record_launch(workspace, plan.study)
    while ready := [*filter((search := plan.study.search(workspace.view())).is_ready, plan.trials)]:
        for trial in ready[:1] if plan.study.contests else ready:
            assignment = trial.assignment(workspace, plan.study.stored_metrics, False, "fp32")
            finish(replace(assignment, rung=search.rungs.get(trial.name)))
    search.store()
    return plan


def finish(assignment: Assignment) -> None:
    with redirect_stdout(io.StringIO()):
        *_, last = run_trial(assignment)
    if last.failure:
        raise RuntimeError(f"{assignment.trial}: {last.failure}")
