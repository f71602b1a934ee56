"""Writing checkpoints beside the training thread: on a GPU, one takes as long as hundreds of updates."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from results_store.checkpoints import Checkpoints
from trainables.model import serialise

CHECKPOINT_SECONDS = 600.0
"""The longest stretch of training without a checkpoint, where validations are further apart."""
_REST = 10
"""Times as long as a write took, before a validation causes the next."""


class CheckpointWriter:
    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints = checkpoints
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._started = self._rested = time.monotonic()

    @property
    def is_rested(self) -> bool:
        """A fine-tuning on a GPU validates faster than checkpoints can be written."""
        return (not self._writing or self._writing.done()) and time.monotonic() >= self._rested

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() - self._started > CHECKPOINT_SECONDS

    def write(self, updates: int, state: dict[str, Any]) -> None:
        """`state` must be a copy that training does not touch."""
        self.wait()
        self._started = time.monotonic()
        self._writing = self._thread.submit(self._save, updates, state)

    def wait(self) -> None:
        """Raises what the last write raised."""
        if self._writing:
            self._writing.result()

    def _save(self, updates: int, state: dict[str, Any]) -> None:
        self._checkpoints.save(updates, serialise(state))
        ended = time.monotonic()
        self._rested = ended + _REST * (ended - self._started)
