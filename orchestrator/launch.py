"""A launch: plan the grid, subtract what the store holds, and run the rest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from orchestrator.data.prepare import make_steps, prepare, ready_steps, sources_of
from orchestrator.data.raw_files import RawFiles
from orchestrator.execution.agenda import Outcome
from orchestrator.execution.cluster import ray_cluster
from orchestrator.execution.damage import Repairs
from orchestrator.execution.display import Display
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.staging import staged_plan
from orchestrator.execution.weights import WeightDropper
from orchestrator.grid.document import GridDocument
from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.data_summary import all_data
from orchestrator.planning.needs import check_dev_sets, needed_by
from orchestrator.planning.plan import Plan
from orchestrator.planning.selection import confined
from results_store.errors import DamagedError
from results_store.scoring.scores import score
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import record_launch
from results_store.studies.study import Study, Trial

if TYPE_CHECKING:
    from orchestrator.execution.scheduling import Scheduler


def launch(
    document: GridDocument, workspace: Workspace, display: Display, options: LaunchOptions
) -> tuple[Study, list[Outcome]]:
    """The study, and the trials that failed or were blocked.

    Each turn of the loop asks the store what can be made now. What proves damaged is removed, and then is missing.
    """
    # Plan.
    plan, trials = _plan(document, workspace, display, options)
    outside = plan.outside(options.only)
    outcomes: dict[str, Outcome] = {}
    repairs = Repairs(workspace, trials, plan.study.stored_metrics, display, options, outside)
    with _cluster(plan, trials, workspace, display, options) as scheduler:
        while True:
            view = repairs.view.look_again()
            try:
                search = plan.study.search(
                    view, failed=[name for name, each in outcomes.items() if each.state != "done"]
                )
                search.store()
                skipped = search.skipped
                live = [trial for trial in trials if trial.name not in skipped]
                wanted = needed_by(live, outside, search.rungs)
                untried = [
                    trial for trial in live if trial.name not in outcomes or outcomes[trial.name].state == "done"
                ]
                # Prepare.
                check_dev_sets(view, live, plan.study.contests)
                if unread := [source for source in sources_of(wanted(view)) if not view.find(source)]:
                    RawFiles(workspace, plan.data.grid.mirror, display.stage).stage(unread)
                elif repairs.remove_unusable(outcomes.values(), skipped):
                    outcomes.clear()
                elif steps := ready_steps(view, wanted):
                    runner = scheduler().run_jobs if any(step.needs_workers for step in steps) else list
                    make_steps(view, steps, runner, display.stage)
                # Schedule.
                elif any(map(search.is_ready, untried)):
                    outcomes |= scheduler().run_trials([*filter(search.is_unfinished, untried)])
                # Report.
                else:
                    if not outcomes:  # else the scheduler has done this
                        record_launch(workspace, plan.study)
                        display.count(len(live) + len(outside), len(trials) + len(outside), len(trials) - len(live))
                    _store_scores(view, plan.study, [*live, *outside, *plan.study.guests])
                    WeightDropper(workspace, trials).now()
                    return plan.study, [outcome for outcome in outcomes.values() if outcome.state != "done"]
            except DamagedError as error:
                repairs.remove([error])
                outcomes.clear()


def _plan(
    document: GridDocument, workspace: Workspace, display: Display, options: LaunchOptions
) -> tuple[Plan, Sequence[PlannedTrial]]:
    only = options.only
    plan = staged_plan(
        document,
        workspace,
        display,
        lambda plan: needed_by(plan.select(only), plan.outside(only)),
        verify=options.verify,
    )
    if not (trials := plan.select(only)) and not plan.outside(only):
        raise document.error(("experiments",), "this grid has no trial to run; add an experiment")
    return replace(plan, study=confined(plan.study, only)), trials


@contextmanager
def _cluster(
    plan: Plan, trials: Sequence[PlannedTrial], workspace: Workspace, display: Display, options: LaunchOptions
) -> Iterator[Callable[[], "Scheduler"]]:
    """Ray starts when its scheduler is first asked for, so a launch with nothing to make starts none."""
    with ExitStack() as stack:

        @cache
        def scheduler() -> "Scheduler":
            display.stage("starting Ray")
            display.say(stack.enter_context(ray_cluster(options.address)).how_to_get_in())
            from orchestrator.execution.scheduling import Scheduler

            return Scheduler(plan, trials, workspace, display, options)

        yield scheduler


def _store_scores(view: View, study: Study, trials: Sequence[Trial]) -> None:
    """A trial stores its own, but knows nothing of a metric that was added after it."""
    for trial in trials:
        for scoring in [] if trial.first_missing(view) else trial.scorings(study.stored_metrics):
            score(view, scoring, keep=True)


def prepare_only(document: GridDocument, workspace: Workspace, display: Display, address: str | None = None) -> Plan:
    plan = staged_plan(document, workspace, display, all_data)
    if ready_steps(workspace.view(), all_data(plan)):
        display.stage("starting Ray")
        with ray_cluster(address, trials=False):
            from orchestrator.execution.preflight import check_nodes
            from preprocess.ray_data import run_on_ray

            if address:
                check_nodes(workspace)
            prepare(workspace, all_data(plan), run_on_ray, display.stage)
    return plan
