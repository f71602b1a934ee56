"""Running an agenda in one Ray Tuner."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from unittest.mock import patch

import ray
from ray import tune
from ray.air.execution import FixedResourceManager
from ray.tune.search import Searcher

from orchestrator.execution.agenda import Agenda
from orchestrator.execution.cluster import environment
from orchestrator.interruptions import handling
from orchestrator.kinds.trial import PlannedTrial
from results_store.storage.runs import RunRecord
from trainables.tune_adapter import TranslationTrial

Configure = Callable[[PlannedTrial], dict[str, Any]]


class _Unsaved:
    """Tune pickles its helpers in order to resume. lexgrid resumes from the store, so they save nothing."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Course:
    """Whether the launch goes on. Tune kills an actor that it stops within seconds, so trials are asked to end."""

    def __init__(self, agenda: Agenda, ask_to_stop: Callable[[], None] | None, watch: Callable[[], None]) -> None:
        self._agenda, self._ask_to_stop, self._watch = agenda, ask_to_stop, watch
        self._has_asked = False
        self.error: Exception | None = None

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """Tune would take an error of the driver's for a trial's, and end the others without checkpoints."""
        try:
            yield
        except Exception as error:
            self.error, self._agenda.is_stopping = self.error or error, True

    def is_over(self) -> bool:
        if not self._agenda.is_stopping:
            with self.stopping_on_error():
                self._watch()
            return False
        if not self._has_asked and self._ask_to_stop:
            with self.stopping_on_error():
                self._ask_to_stop()
                self._has_asked = True
        return not (self._has_asked and self._agenda.is_anyone_working)


class _AgendaSearcher(_Unsaved, Searcher):
    def __init__(self, agenda: Agenda, configure: Configure, course: _Course) -> None:
        super().__init__()
        self._agenda, self._configure, self._course = agenda, configure, course

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        with self._course.stopping_on_error():
            if trial := self._agenda.next_trial():
                return self._configure(trial)
        return Searcher.FINISHED if self._agenda.is_finished else None

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """`_Reporter` hears of this too, and with the error's text."""


class _Reporter(_Unsaved, tune.Callback):
    def __init__(self, agenda: Agenda, after_trial: Callable[[], None], course: _Course) -> None:
        self._agenda, self._after_trial, self._course = agenda, after_trial, course

    def on_trial_result(self, iteration: int, trials: Any, trial: Any, result: dict[str, Any], **info: Any) -> None:
        if "record" in result:
            with self._course.stopping_on_error():
                self._agenda.heard(RunRecord.model_validate_json(result["record"]))

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        with self._course.stopping_on_error():
            self._agenda.returned(trial.config["name"], None)
            self._after_trial()
        _hollow_out(trial)

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        with self._course.stopping_on_error():
            self._agenda.returned(trial.config["name"], str(trial.get_error() or "the worker died"))


def _hollow_out(trial: Any) -> None:
    """Tune keeps every finished trial to the end, with copies of its assignment and statistics that nobody reads."""
    trial.config["assignment"], trial.evaluated_params, trial.experiment_tag = None, {}, ""
    if kept := getattr(trial, "run_metadata", None):  # it is not Tune's public interface
        kept.last_result, kept.metric_analysis, kept.metric_n_steps = {}, {}, {}


class _Stopper(_Unsaved, tune.Stopper):
    def __init__(self, course: _Course) -> None:
        self._course = course

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self._course.is_over()


def _without_placement_groups() -> AbstractContextManager[object]:
    """Ray places a waiting group only once a second, while the core idles. Tune then counts the resources itself."""
    return patch("ray.tune.execution.tune_controller.PlacementGroupResourceManager", FixedResourceManager)


def run_agenda(
    agenda: Agenda,
    configure: Configure,
    announce: Callable[[str], None],
    after_trial: Callable[[], None],
    *,
    reuse_workers: bool,
    ask_to_stop: Callable[[], None] | None = None,
    watch: Callable[[], None] = lambda: None,
    is_private: bool = False,
) -> None:
    """On Ctrl-C, SIGTERM or SIGHUP it calls `ask_to_stop`, waits for the running trials, and raises KeyboardInterrupt.

    So it does on an error in the driver, which is then raised. `watch` is called all the while. A cluster that
    `is_private` does not grow and runs nothing else.
    """
    settings = {
        # At Tune's default of one, a trial that waits for a GPU would hold up those that need none.
        "TUNE_MAX_PENDING_TRIALS_PG": str(min(64, max(2, int(ray.cluster_resources().get("CPU", 0))))),
        "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
        "TUNE_DISABLE_SIGINT_HANDLER": "1",
        "TUNE_GLOBAL_CHECKPOINT_S": "1e9",
    }
    course, is_interrupted = _Course(agenda, ask_to_stop, watch), False

    def interrupt() -> None:
        nonlocal is_interrupted
        if is_interrupted:
            raise KeyboardInterrupt
        is_interrupted = agenda.is_stopping = True
        announce("waiting for the running trials to save checkpoints; interrupt again to stop at once")

    with (
        environment(settings),
        tempfile.TemporaryDirectory(prefix="lexgrid-tune-", ignore_cleanup_errors=True) as scratch,
        warnings.catch_warnings(action="ignore"),
        handling(interrupt),
        _without_placement_groups() if is_private else nullcontext(),
    ):
        tune.Tuner(
            TranslationTrial,
            tune_config=tune.TuneConfig(
                search_alg=_AgendaSearcher(agenda, configure, course),
                num_samples=-1,
                reuse_actors=reuse_workers,
                trial_name_creator=lambda trial: trial.config["name"],
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                callbacks=[_Reporter(agenda, after_trial, course)],
                stop=_Stopper(course),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()
    if course.error:
        raise course.error
    if is_interrupted:
        raise KeyboardInterrupt
