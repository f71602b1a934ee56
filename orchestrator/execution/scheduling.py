"""A launch's workers on Ray. Import this only once `cluster.ray_cluster` has set Ray up."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from orchestrator.data.prepare import make_steps
from orchestrator.data.step import DataStep
from orchestrator.execution.agenda import Task
from orchestrator.execution.display import Display
from orchestrator.execution.loop import Event, Post, TextMade
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.placement import Placement
from orchestrator.execution.ray_tune import Tuning
from orchestrator.kinds.trial import PlannedTrial, with_models
from preprocess.errors import LexgridError
from preprocess.ray_data import run_on_ray
from preprocess.work import Job
from results_store.storage.workspace import Workspace
from results_store.studies.study import Study
from trainables.assignment import Assignment
from trainables.tune_adapter import trial_config

_CANCEL_SECONDS = 5


class RayWorkers:
    """Text steps go to Ray Data, and trials to Ray Tune."""

    def __init__(
        self, study: Study, workspace: Workspace, display: Display, options: LaunchOptions, post: Post
    ) -> None:
        """It refuses a cluster that cannot run the trials that are left."""
        self._study, self._workspace, self._options, self._post = study, workspace, options, post
        view = workspace.view(brief=True)
        left = [trial for trial in with_models(study.selected_trials()) if trial.first_missing(view)]
        self._placement = Placement(workspace, display, options, len(left))
        for trial in left:
            self._placement.admit(trial)
        self._tuning: Tuning | None = None
        self._text: ray.ObjectRef | None = None

    def run_jobs(self, jobs: Sequence[Job]) -> list[Any]:
        self.watch()
        return run_on_ray(jobs, beside_trials=bool(self._tuning))  # an idle Tune keeps one worker and its cores

    def start_text(self, steps: Sequence[DataStep]) -> None:
        """A Ray task on this node leads the work, since a thread could not be stopped."""
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        make = ray.remote(num_cpus=0, scheduling_strategy=here)(_make_beside_trials)
        self._text = text = make.remote(self._workspace.location, steps)

        def ended(future: Future[Event]) -> None:
            if text is self._text:  # else it was cancelled
                self._post(future.exception() or future.result())

        text.future().add_done_callback(ended)

    def start_task(self, task: Task, launch: str) -> None:
        trial = task.trial
        self._placement.admit(trial)
        request = self._placement.request(trial)
        assignment = Assignment(
            trial=trial,
            name=task.name,
            shards=task.shards,
            workspace=self._workspace.location,
            metrics=self._study.stored_metrics,
            resources=trial.settings.resources,
            gpu=request.gpu if request.cuda else 0,
            precision=self._placement.precision(trial) if trial.trains else "fp32",
            launch=launch,
            rung=task.rung,
            was_lost=task.was_lost,
            delay=task.delay,
        )
        self._tuning = self._tuning or Tuning(self._post, reuse_workers=self._options.reuse_workers)
        self._tuning.start(trial_config(assignment, request.cpu, request.gpu))

    def places(self, trial: PlannedTrial) -> int:
        return self._placement.places(trial)

    def watch(self) -> None:
        self._placement.watch()

    def has_trials(self) -> bool:
        return bool(self._tuning and self._tuning.is_running())

    def stop(self) -> None:
        """End all that runs, at once."""
        text, tuning, self._text, self._tuning = self._text, self._tuning, None, None
        try:
            if text:
                ray.cancel(text)
                ray.wait([text], timeout=_CANCEL_SECONDS)  # for it to remove what it has half written
        finally:
            if tuning:
                tuning.stop()


def _make_beside_trials(location: str, steps: Sequence[DataStep]) -> Event:
    try:
        make_steps(Workspace(location, waits=True).view(), steps, partial(run_on_ray, beside_trials=True))
    except (LexgridError, OSError) as error:  # Ray would bury its message in a traceback
        return error
    return TextMade()
