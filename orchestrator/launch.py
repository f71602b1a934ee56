"""A launch: plan the grid, run what the store lacks, and record the scores that reports show."""

from contextlib import ExitStack
from dataclasses import replace

from orchestrator.data.prepare import make_steps, ready_text_steps, stage_name
from orchestrator.data.raw_files import KnownDigests
from orchestrator.execution.agenda import Outcome
from orchestrator.execution.cluster import ray_cluster
from orchestrator.execution.damage import Repairs
from orchestrator.execution.display import Display
from orchestrator.execution.loop import Loop, Post, Workers
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.staging import read_sources
from orchestrator.grid.document import GridDocument
from orchestrator.planning.data_summary import all_data
from orchestrator.planning.plan import Plan, make_plan
from orchestrator.planning.selection import confined
from results_store.errors import DamagedError
from results_store.scoring.scores import score
from results_store.storage.workspace import Workspace
from results_store.studies.study import Study


def launch(
    document: GridDocument, workspace: Workspace, display: Display, options: LaunchOptions
) -> tuple[Study, list[Outcome]]:
    """Give the study, and the trials that failed or were blocked."""
    # Plan.
    plan = make_plan(document, digests := KnownDigests(workspace))
    plan = replace(plan, study=confined(plan.study, options.only))
    if not (steps := [step for trial in plan.study.selected_trials() for step in trial.needed_steps()]):
        raise document.error(("experiments",), "this grid has no trial to run; add an experiment")
    read_sources(plan, steps, digests, display, verify=options.verify)

    def start_ray(post: Post) -> Workers:
        display.stage("starting Ray")
        display.say(stack.enter_context(ray_cluster(options.address)).how_to_get_in())
        from orchestrator.execution.scheduling import RayWorkers

        return RayWorkers(plan.study, workspace, display, options, post)

    loop, repairs = Loop(plan, workspace, display, options, start_ray), Repairs(workspace, display)
    with ExitStack() as stack:
        while True:
            try:
                # Run.
                failures = loop.run()
                # Report.
                _store_scores(workspace, plan.study)
                return plan.study, failures
            except* DamagedError as damage:
                repairs.remove(damage)


def _store_scores(workspace: Workspace, study: Study) -> None:
    """A trial stores its own scores, but knows nothing of a metric that was added after it."""
    view, selected = workspace.view(), study.selected()
    for trial in study.finished_trials(view):
        if trial.name in selected or trial in study.guests:
            for scoring in trial.scorings(study.stored_metrics):
                score(view, scoring, keep=True)


def prepare_only(document: GridDocument, workspace: Workspace, display: Display, address: str | None) -> Plan:
    """Make all the text that needs no model."""
    plan = make_plan(document, digests := KnownDigests(workspace))
    read_sources(plan, wanted := all_data(plan), digests, display, verify=False)
    view = workspace.view()
    if not ready_text_steps(view, view.missing(wanted)):
        return plan
    display.stage("starting Ray")
    with ray_cluster(address, trials=False):
        from orchestrator.execution.preflight import check_nodes
        from preprocess.ray_data import run_on_ray

        if address:
            check_nodes(workspace)
        while steps := ready_text_steps(view.look_again(), view.missing(wanted)):
            display.stage(stage_name(steps))
            make_steps(view, steps, lambda jobs: run_on_ray(jobs, beside_trials=False))
    return plan
