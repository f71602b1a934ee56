"""A launch: plan the grid, subtract what the store holds, and run the rest."""

from collections.abc import Callable, Sequence
from typing import Any

from orchestrator.agenda import Agenda, Outcome
from orchestrator.cluster import ray_cluster
from orchestrator.data.prepare import Wanted, check_examples, needed_by, prepare, ready_steps, sources_of
from orchestrator.data.raw_files import RawFiles, remembered
from orchestrator.data.summary import all_data
from orchestrator.display import Display
from orchestrator.grid_file import GridDocument
from orchestrator.kinds.base import PlannedTrial
from orchestrator.plan import Plan, make_plan
from results_store.launches import record_launch
from results_store.scores import score
from results_store.study import Study
from results_store.workspace import Workspace
from trainables.assignment import Assignment
from trainables.steps import Translating


def launch(
    document: GridDocument, workspace: Workspace, display: Display, address: str | None = None, only: Sequence[str] = ()
) -> tuple[Study, list[Outcome]]:
    """The study, and the trials that failed or were blocked."""
    plan = _staged_plan(document, workspace, display, lambda plan: needed_by(plan.select(only)))
    if not (trials := plan.select(only)):
        raise document.error(("experiments",), "this grid has no trial to run; add an experiment")
    outcomes: list[Outcome] = []
    if ready_steps(workspace.view(), needed_by(trials)) or _unfinished(workspace, trials):
        display.stage("starting Ray")
        with ray_cluster(address) as cluster:
            display.say(cluster.how_to_get_in())
            outcomes = _run_on_ray(plan, trials, workspace, display)
    else:
        display.count(len(trials), len(trials))
        record_launch(workspace, plan.study)
    view = workspace.view()
    for trial in trials:
        for scoring in [] if trial.first_missing(view) else trial.scorings(plan.study.stored_metrics):
            score(view, scoring, keep=True)
    return plan.study, [outcome for outcome in outcomes if outcome.state != "done"]


def prepare_only(document: GridDocument, workspace: Workspace, display: Display, address: str | None = None) -> Plan:
    plan = _staged_plan(document, workspace, display, all_data)
    if ready_steps(workspace.view(), all_data(plan)):
        display.stage("starting Ray")
        with ray_cluster(address):
            from preprocess.ray_data import run_on_ray

            prepare(workspace, all_data(plan), run_on_ray, display.stage)
    return plan


def _staged_plan(
    document: GridDocument, workspace: Workspace, display: Display, wanted: Callable[[Plan], Wanted]
) -> Plan:
    """The plan, once the sources that it wants are in the workspace."""
    plan = make_plan(document, remembered(workspace))
    files, sources = (
        RawFiles(workspace, plan.data.grid.mirror, display.stage),
        sources_of(wanted(plan)(workspace.view())),
    )
    workspace.create()
    if any(None in source.files for source in sources):
        files.learn(sources)
        plan = make_plan(document, remembered(workspace))
        sources = sources_of(wanted(plan)(workspace.view()))
    files.stage(sources)
    return plan


def _run_on_ray(plan: Plan, trials: Sequence[PlannedTrial], workspace: Workspace, display: Display) -> list[Outcome]:
    # These import Ray, which must wait until `ray_cluster` has set it up.
    from orchestrator.placement import Placement
    from orchestrator.tuning import run_agenda
    from preprocess.ray_data import run_on_ray
    from trainables.tune_adapter import trial_config

    placement = Placement(_unfinished(workspace, trials))
    prepare(workspace, needed_by(trials), run_on_ray, display.stage)
    check_examples(workspace.view(), trials)
    record_launch(workspace, plan.study)
    missing = _unfinished(workspace, trials)
    display.count(len(trials) - len(missing), len(trials))

    def configure(trial: PlannedTrial) -> dict[str, Any]:
        request = placement.request(trial.settings.resources)
        assignment = Assignment(
            trial=trial.name,
            workspace=workspace.location,
            model=trial.model,
            evaluations=tuple(step for step in trial.translations() if isinstance(step, Translating)),
            scores=tuple(trial.scorings(plan.study.stored_metrics)),
            cuda=request.cuda,
            threads=max(1, int(request.cpu)),
            precision=placement.precision(trial) if trial.trains else "fp32",
            analysis=trial.analysis,
            cuda_graphs=trial.settings.resources.cuda_graphs,
        )
        return trial_config(assignment, request.cpu, request.gpu)

    agenda = Agenda(workspace, missing, display)
    if missing:
        display.stage("training")
        run_agenda(agenda, configure, display.stage)
    return list(agenda.outcomes.values())


def _unfinished(workspace: Workspace, trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    view = workspace.view()
    return [trial for trial in trials if trial.first_missing(view)]
