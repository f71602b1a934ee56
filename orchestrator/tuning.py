"""Running an agenda in one Ray Tuner."""

import signal
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from orchestrator.agenda import Agenda
from orchestrator.cluster import environment
from orchestrator.kinds.base import PlannedTrial
from results_store.runs import RunRecord
from trainables.tune_adapter import TranslationTrial

Configure = Callable[[PlannedTrial], dict[str, Any]]


class _Unsaved:
    """Tune pickles its helpers in order to resume. lexgrid resumes from the store, so they save nothing."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _AgendaSearcher(_Unsaved, Searcher):
    def __init__(self, agenda: Agenda, configure: Configure) -> None:
        super().__init__()
        self._agenda, self._configure = agenda, configure

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        if trial := self._agenda.next_trial():
            return self._configure(trial)
        return Searcher.FINISHED if self._agenda.is_finished else None

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """`_Reporter` hears of this too, and with the error's text."""


class _Reporter(_Unsaved, tune.Callback):
    def __init__(self, agenda: Agenda, after_trial: Callable[[], None], stop: threading.Event) -> None:
        self._agenda, self._after_trial, self._stop = agenda, after_trial, stop
        self.error: Exception | None = None

    def on_trial_result(self, iteration: int, trials: Any, trial: Any, result: dict[str, Any], **info: Any) -> None:
        if "record" in result:
            with self._stopping_on_error():
                self._agenda.heard(RunRecord.model_validate_json(result["record"]))

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        with self._stopping_on_error():
            self._agenda.returned(trial.config["name"], None)
            self._after_trial()
        _hollow_out(trial)

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        with self._stopping_on_error():
            self._agenda.returned(trial.config["name"], str(trial.get_error() or "the worker died"))

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        """Tune would take an error of the driver's for the trial's, and end the others without checkpoints."""
        try:
            yield
        except Exception as error:
            self.error = self.error or error
            self._stop.set()


def _hollow_out(trial: Any) -> None:
    """Tune keeps every finished trial to the end, with copies of its assignment and statistics that nobody reads."""
    trial.config["assignment"], trial.evaluated_params, trial.experiment_tag = None, {}, ""
    kept = trial.run_metadata
    kept.last_result, kept.metric_analysis, kept.metric_n_steps = {}, {}, {}


class _Interruption(_Unsaved, tune.Stopper):
    def __init__(self, requested: threading.Event) -> None:
        self._requested = requested

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self._requested.is_set()


def run_agenda(
    agenda: Agenda,
    configure: Configure,
    announce: Callable[[str], None],
    after_trial: Callable[[], None],
    *,
    reuse_workers: bool,
) -> None:
    """On Ctrl-C or SIGTERM the running trials save checkpoints, and then KeyboardInterrupt is raised.

    So they do on an error in the driver, which is then raised.
    """
    settings = {
        # At Tune's default of one, a trial that waits for a GPU would hold up those that need none.
        "TUNE_MAX_PENDING_TRIALS_PG": str(min(64, max(2, int(ray.cluster_resources().get("CPU", 0))))),
        "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
        "TUNE_DISABLE_SIGINT_HANDLER": "1",
        "TUNE_GLOBAL_CHECKPOINT_S": "1e9",
    }
    with (
        environment(settings),
        tempfile.TemporaryDirectory(prefix="lexgrid-tune-", ignore_cleanup_errors=True) as scratch,
        warnings.catch_warnings(action="ignore"),
        _interruptions(announce) as interrupted,
    ):
        reporter = _Reporter(agenda, after_trial, interrupted)
        tune.Tuner(
            TranslationTrial,
            tune_config=tune.TuneConfig(
                search_alg=_AgendaSearcher(agenda, configure),
                num_samples=-1,
                reuse_actors=reuse_workers,
                trial_name_creator=lambda trial: trial.config["name"],
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                callbacks=[reporter],
                stop=_Interruption(interrupted),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()
    if reporter.error:
        raise reporter.error
    if interrupted.is_set():
        raise KeyboardInterrupt


@contextmanager
def _interruptions(announce: Callable[[str], None]) -> Iterator[threading.Event]:
    requested = threading.Event()

    def handle(number: int, frame: object) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()
        announce("saving checkpoints; interrupt again to stop at once")

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
