"""A launch's own loop, with its work done in this process, for tests that are not about Ray."""

import io
from contextlib import redirect_stdout
from dataclasses import replace

from rich.console import Console

from benchmarks.support.without_ray import assignment_of
from orchestrator.data.prepare import make_steps, ready_text_steps
from orchestrator.data.raw_files import KnownDigests
from orchestrator.execution.display import Display
from orchestrator.execution.loop import Loop, Returned, Taken, TextMade
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.staging import read_sources
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from trainables.trial import run_trial


def run_jobs(jobs):
    return [job.run() for job in jobs]


def needed(plan):
    return [step for trial in plan.study.trials for step in trial.needed_steps()]


def staged(grid, workspace, overrides=(), said=None, wanted=needed):
    """The plan, with only its sources read."""
    plan = make_plan(read_grid(str(grid), overrides), digests := KnownDigests(workspace))
    read_sources(plan, wanted(plan), digests, Display(Console(file=said or io.StringIO())), verify=False)
    return plan


def make_text(workspace, wanted, runner=run_jobs):
    view = workspace.view()
    while steps := ready_text_steps(view.look_again(), view.missing(wanted)):
        make_steps(view, steps, runner)


def prepared(grid, workspace, overrides=(), wanted=needed):
    plan = staged(grid, workspace, overrides, wanted=wanted)
    make_text(workspace, wanted(plan))
    return plan


def records_of(task, workspace, metrics):
    with redirect_stdout(io.StringIO()):
        assignment = assignment_of(task.trial, workspace, metrics)
        return list(run_trial(replace(assignment, name=task.name, shards=task.shards, rung=task.rung)))


class _Workers:
    def __init__(self, workspace, metrics, post):
        self._workspace, self._metrics, self._post = workspace, metrics, post

    run_jobs = staticmethod(run_jobs)

    def start_text(self, steps):
        make_steps(self._workspace.view(), steps, run_jobs)
        self._post(TextMade())

    def start_task(self, task, launch):
        records = records_of(task, self._workspace, self._metrics)
        for event in (Taken(), *records, Returned(task.name, None)):
            self._post(event)

    def places(self, trial):
        return 2

    def has_trials(self):
        return False

    def watch(self):
        pass

    def stop(self):
        pass


def workers_of(plan, workspace):
    """What a `Loop` starts in place of Ray."""
    return lambda post: _Workers(workspace, plan.study.stored_metrics, post)


def launched(grid, workspace, overrides=()):
    plan, display = staged(grid, workspace, overrides), Display(Console(file=io.StringIO()))
    loop = Loop(plan, workspace, display, LaunchOptions(), workers_of(plan, workspace))
    assert loop.run() == []
    return plan
