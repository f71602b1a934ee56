"""The part of a launch that needs Ray. Import it only once `cluster.ray_cluster` has set Ray up."""

from collections.abc import Sequence
from typing import Any

from orchestrator.agenda import Agenda, Outcome
from orchestrator.data.prepare import check_examples, needed_by, prepare
from orchestrator.display import Display
from orchestrator.kinds.base import PlannedTrial
from orchestrator.launch_options import LaunchOptions
from orchestrator.placement import Placement
from orchestrator.plan import Plan
from orchestrator.preflight import check_nodes
from orchestrator.tuning import run_agenda
from orchestrator.upkeep import WeightDropper, restore_weights
from preprocess.ray_data import run_on_ray
from results_store.launches import record_launch
from results_store.workspace import Workspace
from trainables.tune_adapter import trial_config


def run_on_cluster(
    plan: Plan, trials: Sequence[PlannedTrial], workspace: Workspace, display: Display, options: LaunchOptions
) -> list[Outcome]:
    placement = Placement(unfinished(workspace, trials), display.stage if options.wait_for_nodes else None)
    if options.address:
        check_nodes(workspace)
    prepare(workspace, needed_by(trials), run_on_ray, display.stage)
    check_examples(workspace.view(), trials)
    restore_weights(workspace, trials, display.say, retrain=options.retrain)  # new data may show new needs
    prepare(workspace, needed_by(trials), run_on_ray, display.stage)
    record_launch(workspace, plan.study)
    missing = unfinished(workspace, trials)
    display.count(len(trials) - len(missing), len(trials))

    def configure(trial: PlannedTrial) -> dict[str, Any]:
        request = placement.request(trial.settings.resources)
        precision = placement.precision(trial) if trial.trains else "fp32"
        assignment = trial.assignment(workspace, plan.study.stored_metrics, request.cuda, precision)
        return trial_config(assignment, request.cpu, request.gpu)

    agenda = Agenda(workspace, missing, display)
    if missing:
        display.stage("training")
        after_trial = WeightDropper(workspace, trials).now_and_then
        run_agenda(agenda, configure, display.stage, after_trial, reuse_workers=options.reuse_workers)
    return list(agenda.outcomes.values())


def unfinished(workspace: Workspace, trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    view = workspace.view()
    return [trial for trial in trials if trial.first_missing(view)]
