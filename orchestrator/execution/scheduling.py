"""The part of a launch that needs Ray. Import it only once `cluster.ray_cluster` has set Ray up."""

import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from orchestrator.execution.agenda import Agenda, Outcome
from orchestrator.execution.display import Display
from orchestrator.execution.forecast import trainings_of
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.placement import Placement
from orchestrator.execution.preflight import check_nodes
from orchestrator.execution.ray_tune import run_agenda
from orchestrator.execution.weights import WeightDropper
from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.needs import check_examples
from orchestrator.planning.plan import Plan
from preprocess.ray_data import run_on_ray
from preprocess.work import Job
from results_store.storage.artifact import new_id
from results_store.storage.runs import StopRequest
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch
from trainables.tune_adapter import trial_config


class Scheduler:
    """Refuses, on construction, a cluster that cannot run the launch's trials."""

    def __init__(
        self, plan: Plan, trials: Sequence[PlannedTrial], workspace: Workspace, display: Display, options: LaunchOptions
    ) -> None:
        self._study, self._trials, self._workspace = plan.study, trials, workspace
        self._display, self._options = display, options
        self._total = len(trials) + len(plan.outside(options.only))
        wait = display.stage if options.wait_for_nodes else None
        check = partial(check_nodes, workspace) if options.address else lambda nodes: None
        self._placement = Placement(unfinished(workspace, trials), wait, display.warn, check, display.say)

    def run_jobs(self, jobs: Sequence[Job]) -> list[Any]:
        """Those of data steps, with Ray Data."""
        self._placement.watch()
        return run_on_ray(jobs)

    def run_trials(self, waiting: Sequence[PlannedTrial]) -> dict[str, Outcome]:
        """With Ray Tune. The launch is recorded first, so that its results can be read after a kill."""
        workspace, display, launch = self._workspace, self._display, new_id()
        check_examples(workspace.view(), waiting)
        self._placement.admit(waiting)
        record_launch(workspace, self._study)
        skipped = self._study.search(workspace.view(brief=True)).skipped.keys() & {each.name for each in self._trials}
        display.count(self._total - len(waiting) - len(skipped), self._total, len(skipped))
        if not waiting:
            return {}
        agenda, stop = Agenda(workspace, waiting, display, self._study), StopRequest(workspace, launch)
        display.expect(trainings_of(workspace.view(brief=True), [each for each in waiting if each.name not in skipped]))
        display.stage("training")
        try:
            run_agenda(
                agenda,
                lambda trial: self._config(trial, launch, agenda.was_lost(trial.name), agenda.rung(trial.name)),
                display.stage,
                WeightDropper(workspace, self._trials).now_and_then,
                reuse_workers=self._options.reuse_workers,
                ask_to_stop=stop.make,
                watch=self._placement.watch,
                is_private=not (self._options.address or self._options.wait_for_nodes),
            )
        finally:
            with suppress(OSError):  # the error that stopped the launch is the one to tell
                for name, saved in agenda.what_is_saved().items():
                    display.say(f"{name}: {saved}")
                stop.withdraw()
        return {name: outcome for name, outcome in agenda.outcomes.items() if outcome.state != "skipped"}

    def _config(self, trial: PlannedTrial, launch: str, was_lost: bool, rung: int | None) -> dict[str, Any]:
        request = self._placement.request(trial.settings.resources)
        precision = self._placement.precision(trial) if trial.trains else "fp32"
        assignment = trial.assignment(self._workspace, self._study.stored_metrics, request.cuda, precision)
        driver = (socket.gethostname(), os.getpid())
        assignment = replace(assignment, launch=launch, driver=driver, was_lost=was_lost, rung=rung)
        return trial_config(assignment, request.cpu, request.gpu)


def unfinished(workspace: Workspace, trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    view = workspace.view(brief=True)
    return [trial for trial in trials if trial.first_missing(view)]
