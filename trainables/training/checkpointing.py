"""Writing checkpoints beside the training thread: on a GPU, one takes as long as hundreds of updates."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from results_store.storage.checkpoints import Checkpoints
from trainables.engines.weights import serialise

CHECKPOINT_SECONDS = 600.0
"""The longest stretch of training without a checkpoint, where validations are further apart."""
_EAGER_SECONDS = 5.0
_REST = 10
"""After a write, validations cause no checkpoint for this many times as long as the write took."""


class CheckpointWriter:
    def __init__(self, checkpoints: Checkpoints, *, eager: bool) -> None:
        """If `eager`, a checkpoint is due every few seconds, so that even a worker that is soon lost gets further."""
        self._checkpoints, self._eager = checkpoints, eager
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._started = self._rested = time.monotonic()

    @property
    def is_rested(self) -> bool:
        """Whether the pause after the last write is over. A GPU may validate faster than checkpoints are written."""
        return (not self._writing or self._writing.done()) and time.monotonic() >= self._rested

    @property
    def is_overdue(self) -> bool:
        waited = time.monotonic() - self._started
        return waited > CHECKPOINT_SECONDS or (self._eager and self.is_rested and waited > _EAGER_SECONDS)

    def write(self, updates: int, state: dict[str, Any]) -> None:
        """Start to write a checkpoint. `state` must be a copy that training does not touch."""
        self.wait()
        self._started = time.monotonic()
        self._writing = self._thread.submit(self._save, updates, state)

    def wait(self) -> None:
        """Wait for the last write, and raise its error if it failed."""
        if self._writing:
            self._writing.result()

    def _save(self, updates: int, state: dict[str, Any]) -> None:
        self._checkpoints.save(updates, serialise(state))
        ended = time.monotonic()
        self._rested = ended + _REST * (ended - self._started)
