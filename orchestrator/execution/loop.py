"""The one loop of a launch: it hands whatever is ready to the workers, and waits for their word."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Protocol

from orchestrator.data.corpus_steps import Staged
from orchestrator.data.prepare import make_steps, stage_name
from orchestrator.data.raw_files import RawFiles
from orchestrator.data.step import DataStep
from orchestrator.execution.agenda import Agenda, Outcome, Task
from orchestrator.execution.damage import check_files, check_weights
from orchestrator.execution.display import Display
from orchestrator.execution.options import LaunchOptions
from orchestrator.execution.staging import READING
from orchestrator.interruptions import handling
from orchestrator.kinds.trial import PlannedTrial, with_models
from orchestrator.planning.needs import check_dev_sets, check_examples
from orchestrator.planning.plan import Plan
from orchestrator.planning.teaching import synthetic_warnings
from preprocess.work import Job
from results_store.storage.artifact import new_id
from results_store.storage.runs import RunRecord, StopRequest
from results_store.storage.workspace import Workspace
from results_store.studies.retention import Retention

_LOOK_AGAIN_SECONDS = 2.0
_DROP_WEIGHTS_SECONDS = 120
_SAVING = "waiting for the running trials to save checkpoints"


class Taken:
    """The workers have taken up the last task, and have room for another."""


class Returned(NamedTuple):
    task: str
    loss: str | None
    """How its worker was lost, if it was."""


class TextMade:
    """The text steps that were last started are stored."""


Event = RunRecord | Taken | Returned | TextMade | BaseException
Post = Callable[[Event], None]


class Workers(Protocol):
    """What is started runs in the background, and is heard of through events."""

    def run_jobs(self, jobs: Sequence[Job]) -> list[Any]: ...
    def start_text(self, steps: Sequence[DataStep]) -> None: ...
    def start_task(self, task: Task, launch: str) -> None: ...
    def places(self, trial: PlannedTrial) -> int: ...
    def watch(self) -> None: ...
    def has_trials(self) -> bool: ...
    def stop(self) -> None: ...


class Loop:
    def __init__(
        self,
        plan: Plan,
        workspace: Workspace,
        display: Display,
        options: LaunchOptions,
        start_workers: Callable[[Post], Workers],
    ) -> None:
        """`start_workers` is called once, and only if something needs them."""
        self._plan, self._workspace, self._display, self._options = plan, workspace, display, options
        self._start_workers, self._trials = start_workers, plan.study.selected_trials()
        self._workers: Workers | None = None
        self._events: SimpleQueue[Event] = SimpleQueue()
        self._dropped_weights_at = time.monotonic()

    def run(self) -> list[Outcome]:
        """Make all that can be made, and give the trials that failed or were blocked.

        An interruption or an error is raised once the running trials have saved their work. It can then be run again.
        """
        self._check_data()
        check_files(self._workspace, self._trials, self._plan.study.stored_metrics, thoroughly=self._options.verify)
        agenda, launch = Agenda(self._workspace, self._plan.study, self._display, self._places), new_id()
        self._has_room, self._is_making_text = True, False
        with self._stopping_gently(agenda, StopRequest(self._workspace, launch)):
            while True:
                agenda.look()
                if self._has_room and (task := agenda.next_task()):
                    self._start(task, agenda, launch)
                if not self._is_making_text and (steps := agenda.ready_text()):
                    self._make_text(steps, beside_trials=agenda.has_trials_out)
                elif self._is_making_text or agenda.expects_more:
                    self._wait(agenda)
                else:
                    break
        agenda.announce()
        self._drop_weights()
        return list(agenda.failures.values())

    def _started_workers(self) -> Workers:
        self._workers = self._workers or self._start_workers(self._events.put)
        return self._workers

    def _places(self, trial: PlannedTrial) -> int:
        return self._started_workers().places(trial)

    def _start(self, task: Task, agenda: Agenda, launch: str) -> None:
        workers = self._started_workers()  # first, since a launch that the cluster cannot run is not recorded
        agenda.announce()
        self._display.stage("training")
        workers.start_task(task, launch)
        self._has_room = False

    def _make_text(self, steps: Sequence[DataStep], *, beside_trials: bool) -> None:
        if sources := [step for step in steps if isinstance(step, Staged)]:
            RawFiles(self._workspace, self._plan.data.grid.mirror, partial(self._display.stage, READING)).stage(sources)
            return
        workers = self._started_workers() if any(step.needs_workers for step in steps) else None
        self._display.stage("preparing the data", stage_name(steps))
        if workers and beside_trials:
            workers.start_text(steps)
            self._is_making_text = True
        else:
            make_steps(self._workspace.view(), steps, workers.run_jobs if workers else list)
            self._text_made(beside_trials)

    def _text_made(self, beside_trials: bool) -> None:
        self._is_making_text = False
        self._check_data()
        if beside_trials:
            self._display.stage("training")

    def _check_data(self) -> None:
        """Refuse what the stored text shows to be impossible, before any trial reads it."""
        view, study = self._workspace.view(), self._plan.study
        skipped = study.search(view).skipped
        live = [trial for trial in with_models(self._trials) if trial.name not in skipped]
        check_dev_sets(view, live, study.contests)
        check_examples(view, live)
        check_weights(view, live, retrain=self._options.retrain)
        for warning in synthetic_warnings(view, live):
            self._display.warn(warning)

    def _wait(self, agenda: Agenda) -> None:
        """Until something may have become ready. Another launch's progress is found only by looking."""
        deadline = time.monotonic() + _LOOK_AGAIN_SECONDS
        while isinstance(event := self._next_event(deadline), RunRecord):
            agenda.heard(event)
        match event:
            case Taken():
                self._has_room = True
            case Returned(task, loss):
                agenda.returned(task, loss)
                if time.monotonic() > self._dropped_weights_at + _DROP_WEIGHTS_SECONDS:
                    self._drop_weights()
            case TextMade():
                self._text_made(agenda.has_trials_out)
            case BaseException():
                raise event
        if self._workers:
            self._workers.watch()

    def _next_event(self, deadline: float) -> Event | None:
        with suppress(Empty):
            return self._events.get(timeout=max(0, deadline - time.monotonic()))
        return None

    def _drop_weights(self) -> None:
        """Carry out `keep: results` as the launch goes, since by its end the disk would have had to hold everything."""
        if any(trial.keep == "results" for trial in self._trials):
            for garbage in list(Retention(self._workspace).weights()):
                garbage.remove(self._workspace)
        self._dropped_weights_at = time.monotonic()

    @contextmanager
    def _stopping_gently(self, agenda: Agenda, stop: StopRequest) -> Iterator[None]:
        """Tune kills a trial that it stops within seconds, so trials are asked to save their work and end."""
        is_interrupted = False

        def interrupt() -> None:
            nonlocal is_interrupted
            if is_interrupted or agenda.is_stopping or not agenda.is_anyone_working:
                agenda.is_stopping = True
                raise KeyboardInterrupt
            is_interrupted = True
            self._events.put(KeyboardInterrupt())  # it is raised between events, so that none is half handled

        with handling(interrupt):
            try:
                yield
            except BaseException:
                if agenda.is_anyone_working and not agenda.is_stopping:
                    again = " again" if is_interrupted else ""
                    self._display.stage(f"{_SAVING}; interrupt{again} to stop at once")
                    with suppress(OSError):  # the error that stopped the launch is the one to tell
                        self._let_trials_save(agenda, stop)
                raise
            finally:
                self._stop_workers(agenda, stop)
                if is_interrupted:
                    raise KeyboardInterrupt

    def _let_trials_save(self, agenda: Agenda, stop: StopRequest) -> None:
        agenda.is_stopping = True
        stop.make()
        while agenda.is_anyone_working and self._started_workers().has_trials():
            match self._next_event(time.monotonic() + _LOOK_AGAIN_SECONDS):
                case RunRecord() as record:
                    agenda.heard(record)
                case Returned(task, loss):
                    with suppress(Exception):
                        agenda.returned(task, loss)

    def _stop_workers(self, agenda: Agenda, stop: StopRequest) -> None:
        try:
            if self._workers:
                self._workers.stop()
        finally:
            while not self._events.empty():
                self._events.get()
            with suppress(OSError):
                for name, saved in agenda.what_is_saved().items():
                    self._display.put_back(name, saved)
                stop.withdraw()
