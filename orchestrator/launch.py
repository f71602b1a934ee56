"""A launch: plan the grid, subtract what the store holds, and run the rest."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache

from orchestrator.data.prepare import Wanted, prepare, ready_steps, sources_of
from orchestrator.data.raw_files import RawFiles, remembered
from orchestrator.errors import UsageError
from orchestrator.execution.agenda import Outcome
from orchestrator.execution.cluster import ray_cluster
from orchestrator.execution.damage import find_damage
from orchestrator.execution.display import Display
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.weights import WeightDropper, restore_weights
from orchestrator.grid.document import GridDocument
from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.data_summary import all_data
from orchestrator.planning.needs import needed_by
from orchestrator.planning.plan import Plan, make_plan
from orchestrator.planning.selection import confined
from orchestrator.planning.warnings import data_warnings
from preprocess.errors import EditedError
from results_store.errors import DamagedError, StoreError
from results_store.scoring.scores import score
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch
from results_store.studies.study import Study

_MOST_REPAIRS = 4
_MOST_EDITS = 2


def launch(
    document: GridDocument, workspace: Workspace, display: Display, options: LaunchOptions
) -> tuple[Study, list[Outcome]]:
    """The study, and the trials that failed or were blocked. What proves damaged is removed, and then is missing."""
    with ExitStack() as stack:

        @cache
        def start_ray() -> None:
            display.stage("starting Ray")
            display.say(stack.enter_context(ray_cluster(options.address)).how_to_get_in())

        for _ in range(_MOST_REPAIRS):
            plan = staged_plan(
                document, workspace, display, lambda plan: needed_by(plan.select(options.only)), verify=options.verify
            )
            plan = replace(plan, study=confined(plan.study, options.only))
            if not (trials := plan.select(options.only)):
                raise document.error(("experiments",), "this grid has no trial to run; add an experiment")
            if not (damage := find_damage(workspace, trials, plan.study.stored_metrics, thoroughly=options.verify)):
                try:
                    failures = _run_missing(plan, trials, workspace, display, options, start_ray)
                except DamagedError as error:
                    damage = [error]
                else:
                    if not (damage := [DamagedError(each.cause, each.damaged) for each in failures if each.damaged]):
                        return plan.study, failures
            for folder, what in {error.folder: error.what for error in damage}.items():
                display.say(f"{what}; rebuilding it", "yellow")
                workspace.discard(folder)
    raise StoreError(f"files in {workspace.location} keep changing; check its disk, and launch again")


def _run_missing(
    plan: Plan,
    trials: Sequence[PlannedTrial],
    workspace: Workspace,
    display: Display,
    options: LaunchOptions,
    start_ray: Callable[[], None],
) -> list[Outcome]:
    restore_weights(workspace, trials, display.say, retrain=options.retrain)
    view, outcomes = workspace.view(), []
    if ready_steps(view, needed_by(trials)) or any(trial.first_missing(view) for trial in trials):
        start_ray()
        from orchestrator.execution.scheduling import run_on_cluster

        outcomes = run_on_cluster(plan, trials, workspace, display, options)
    else:
        display.count(len(trials), len(trials))
        record_launch(workspace, plan.study)
    view.look_again()
    for trial in trials:
        for scoring in [] if trial.first_missing(view) else trial.scorings(plan.study.stored_metrics):
            score(view, scoring, keep=True)
    WeightDropper(workspace, trials).now()
    return [outcome for outcome in outcomes if outcome.state != "done"]


def prepare_only(document: GridDocument, workspace: Workspace, display: Display, address: str | None = None) -> Plan:
    plan = staged_plan(document, workspace, display, all_data)
    if ready_steps(workspace.view(), all_data(plan)):
        display.stage("starting Ray")
        with ray_cluster(address):
            from orchestrator.execution.preflight import check_nodes
            from preprocess.ray_data import run_on_ray

            if address:
                check_nodes(workspace)
            prepare(workspace, all_data(plan), run_on_ray, display.stage)
    return plan


def staged_plan(
    document: GridDocument,
    workspace: Workspace,
    display: Display,
    wanted: Callable[[Plan], Wanted],
    *,
    verify: bool = False,
) -> Plan:
    """The plan, once the sources that it wants are in the workspace."""
    for _ in range(_MOST_EDITS):
        with suppress(EditedError):
            return _staged_plan(document, workspace, display, wanted, verify)
        verify = True  # which learns its new digest, and those of any others
    return _staged_plan(document, workspace, display, wanted, verify)


def _staged_plan(
    document: GridDocument, workspace: Workspace, display: Display, wanted: Callable[[Plan], Wanted], verify: bool
) -> Plan:
    plan = make_plan(document, remembered(workspace))
    if "/runtime_resources/working_dir_files/" in workspace.location:
        raise UsageError(f"{workspace.location} is in a Ray job's folder, which Ray deletes; give another --workspace")
    for warning in plan.data.warnings:
        display.warn(warning)
    files = RawFiles(workspace, plan.data.grid.mirror, display.stage)
    sources = sources_of(wanted(plan)(workspace.view()))
    workspace.create()
    if verify or any(None in source.files for source in sources):
        files.verify(sources if verify else ())
        files.learn(sources)
        plan = make_plan(document, remembered(workspace))
        sources = sources_of(wanted(plan)(workspace.view()))
    files.stage(sources)
    for warning in data_warnings(workspace.view(), sources, plan.trials):
        display.warn(warning)
    return plan
