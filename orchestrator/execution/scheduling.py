"""The part of a launch that needs Ray. Import it only once `cluster.ray_cluster` has set Ray up."""

import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from orchestrator.data.prepare import prepare
from orchestrator.execution.agenda import Agenda, Outcome
from orchestrator.execution.display import Display
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.placement import Placement
from orchestrator.execution.preflight import check_nodes
from orchestrator.execution.ray_tune import run_agenda
from orchestrator.execution.weights import WeightDropper, restore_weights
from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.needs import check_examples, needed_by
from orchestrator.planning.plan import Plan
from preprocess.ray_data import run_on_ray
from preprocess.work import Job
from results_store.storage.artifact import new_id
from results_store.storage.runs import StopRequest
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch
from trainables.tune_adapter import trial_config


def run_on_cluster(
    plan: Plan, trials: Sequence[PlannedTrial], workspace: Workspace, display: Display, options: LaunchOptions
) -> list[Outcome]:
    wait = display.stage if options.wait_for_nodes else None
    check = partial(check_nodes, workspace) if options.address else lambda nodes: None
    placement = Placement(unfinished(workspace, trials), wait, display.warn, check, display.say)

    def run_jobs(jobs: Sequence[Job]) -> list[Any]:
        placement.watch()
        return run_on_ray(jobs)

    prepare(workspace, needed_by(trials), run_jobs, display.stage)
    check_examples(workspace.view(), trials)
    restore_weights(workspace, trials, display.say, retrain=options.retrain)  # new data may show new needs
    prepare(workspace, needed_by(trials), run_jobs, display.stage)
    record_launch(workspace, plan.study)
    missing = unfinished(workspace, trials)
    display.count(len(trials) - len(missing), len(trials))
    if not missing:
        return []
    agenda, launch = Agenda(workspace, missing, display), new_id()

    def configure(trial: PlannedTrial) -> dict[str, Any]:
        request = placement.request(trial.settings.resources)
        precision = placement.precision(trial) if trial.trains else "fp32"
        assignment = trial.assignment(workspace, plan.study.stored_metrics, request.cuda, precision)
        driver, was_lost = (socket.gethostname(), os.getpid()), agenda.was_lost(trial.name)
        return trial_config(
            replace(assignment, launch=launch, driver=driver, was_lost=was_lost), request.cpu, request.gpu
        )

    display.stage("training")
    stop, after_trial = StopRequest(workspace, launch), WeightDropper(workspace, trials).now_and_then
    try:
        run_agenda(
            agenda,
            configure,
            display.stage,
            after_trial,
            reuse_workers=options.reuse_workers,
            ask_to_stop=stop.make,
            watch=placement.watch,
        )
    finally:
        with suppress(OSError):  # the error that stopped the launch is the one to tell
            for name, saved in agenda.what_is_saved().items():
                display.say(f"{name}: {saved}")
            stop.withdraw()
    return list(agenda.outcomes.values())


def unfinished(workspace: Workspace, trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    view = workspace.view(brief=True)
    return [trial for trial in trials if trial.first_missing(view)]
