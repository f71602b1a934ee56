"""The numbered checkpoints of a model in training."""

from pydantic import BaseModel

from results_store.artifact import Attempt, Recipe, earliest
from results_store.errors import StoreError
from results_store.workspace import Workspace, fingerprint

_STATE = "state.pt"


class _Facts(BaseModel):
    updates: int


class Checkpoints:
    def __init__(self, workspace: Workspace, model: Recipe) -> None:
        self._model = model
        self._folder = workspace.root / "checkpoint" / fingerprint(model)

    def latest(self) -> bytes | None:
        """The newest checkpoint that was committed and is whole."""
        for number in reversed(self._folder.names()):
            if checkpoint := earliest(self._folder / number):
                try:
                    return checkpoint.read(_STATE)
                except StoreError:
                    # Left in place, it would turn away the sound checkpoint of the same number.
                    checkpoint.folder.remove()
        return None

    def save(self, updates: int, state: bytes | memoryview) -> None:
        number = f"{updates:010d}"
        with Attempt(self._folder / number, self._model) as attempt:
            attempt.write(_STATE, state)
            attempt.commit(number, _Facts(updates=updates))
        # Only now, so that a kill at any moment leaves one checkpoint standing.
        for older in self._folder.names():
            if older < number:
                (self._folder / older).remove()

    def clear(self) -> None:
        self._folder.remove()
