"""One Ray Tuner that runs trials as they are handed to it."""

import tempfile
import threading
import warnings
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from orchestrator.execution.cluster import environment
from orchestrator.execution.loop import Post, Returned, Taken
from orchestrator.interruptions import uninterrupted
from results_store.storage.runs import RunRecord
from trainables.tune_adapter import TranslationTrial

_NUDGES = 4
"""For so many of Tune's steps after a trial ends, since Ray takes a moment to see that its core is free."""


class Tuning:
    """Tune has a loop of its own, and so runs in a thread."""

    def __init__(self, post: Post, *, reuse_workers: bool) -> None:
        self._post, self._searcher, self._stopper, self._stack = post, _Inbox(post), _Stopper(), ExitStack()
        settings = {
            # At Tune's default of one, a trial that waits for a GPU would hold up those that need none.
            "TUNE_MAX_PENDING_TRIALS_PG": str(min(64, max(2, int(ray.cluster_resources().get("CPU", 0))))),
            "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
            "TUNE_DISABLE_SIGINT_HANDLER": "1",
            "TUNE_GLOBAL_CHECKPOINT_S": "1e9",
        }
        self._stack.enter_context(environment(settings))
        self._stack.enter_context(warnings.catch_warnings(action="ignore"))
        scratch = tempfile.TemporaryDirectory(prefix="lexgrid-tune-", ignore_cleanup_errors=True)
        self._thread = threading.Thread(target=self._fit, args=[self._stack.enter_context(scratch), reuse_workers])
        self._thread.start()

    def start(self, config: dict[str, Any]) -> None:
        self._searcher.configs.put(config)

    def is_running(self) -> bool:
        return self._thread.is_alive()

    @uninterrupted()
    def stop(self) -> None:
        """Trials that still run are killed."""
        self._stopper.is_asked = True
        self._searcher.configs.put(Searcher.FINISHED)  # an idle Tune asks no stopper
        self._thread.join()
        self._stack.close()

    def _fit(self, scratch: str, reuse_workers: bool) -> None:
        nudgers = [] if reuse_workers else [_Nudger()]  # a worker that is reused keeps its place
        try:
            tune.Tuner(
                TranslationTrial,
                tune_config=tune.TuneConfig(
                    search_alg=self._searcher,
                    num_samples=-1,
                    reuse_actors=reuse_workers,
                    trial_name_creator=lambda trial: trial.config["name"],
                    trial_dirname_creator=lambda trial: trial.trial_id,
                ),
                run_config=tune.RunConfig(
                    storage_path=scratch,
                    callbacks=[_Reporter(self._post), *nudgers],
                    stop=self._stopper,
                    checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                    verbose=0,
                ),
            ).fit()
        except Exception as error:
            self._post(error)


class _Unsaved:
    """Tune pickles its helpers in order to resume. lexgrid resumes from the store, so they save nothing."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Inbox(_Unsaved, Searcher):
    def __init__(self, post: Post) -> None:
        super().__init__()
        self._post, self._running = post, 0
        self.configs: SimpleQueue[dict[str, Any] | str] = SimpleQueue()

    def suggest(self, trial_id: str) -> dict[str, Any] | str | None:
        with suppress(Empty):
            config = self.configs.get(block=not self._running)  # an idle Tune would ask only once a second
            self._running += 1
            self._post(Taken())
            return config
        return None

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        self._running -= 1


class _Reporter(_Unsaved, tune.Callback):
    def __init__(self, post: Post) -> None:
        self._post = post

    def on_trial_result(self, iteration: int, trials: Any, trial: Any, result: dict[str, Any], **info: Any) -> None:
        if "record" in result:
            self._post(RunRecord.model_validate_json(result["record"]))

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._post(Returned(trial.config["name"], None))

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._post(Returned(trial.config["name"], str(trial.get_error() or "the worker died")))


class _Nudger(_Unsaved, tune.Callback):
    """Ray places a waiting trial once a second, or when a placement group is requested. So this requests one."""

    _nudges = 0

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._nudges = _NUDGES

    def on_step_end(self, iteration: int, trials: Any, **info: Any) -> None:
        if self._nudges:
            self._nudges -= 1
            ray.util.remove_placement_group(ray.util.placement_group([{"memory": 1}]))


class _Stopper(_Unsaved, tune.Stopper):
    is_asked = False

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.is_asked
