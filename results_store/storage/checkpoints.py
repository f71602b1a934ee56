"""The numbered checkpoints of a model in training.

Trainings that differ only in their cap take the same course, so each may continue from the others' checkpoints.
"""

from collections.abc import Callable

from pydantic import BaseModel

from results_store.errors import DamagedError
from results_store.storage.artifact import FINGERPRINT, ID, Artifact, Attempt, Recipe, earliest, remove_attempt
from results_store.storage.step import Step
from results_store.storage.workspace import View, Workspace, fingerprint, unbudgeted

CHECKPOINT = "checkpoint"
NUMBERED = r"\d{10}-of-\d+"
"""The shape of a checkpoint's name: its update, and the cap that it was made under."""
_STATE = "state.pt"


class _Facts(BaseModel):
    updates: int


def courses(workspace: Workspace) -> set[str]:
    """The fingerprints, without a cap, of the trainings that may have checkpoints."""
    return set((workspace.root / CHECKPOINT).names(FINGERPRINT))


def update_reached(view: View, model: Step) -> int:
    """The update that a training would continue from."""
    recipe = view.recipe(model)
    return Checkpoints(view.workspace, recipe).reached() if recipe else 0


class Checkpoints:
    def __init__(self, workspace: Workspace, model: Recipe) -> None:
        self._model, self._cap = model, model.budget or 0
        self._folder = workspace.root / CHECKPOINT / fingerprint(unbudgeted(model))

    def reached(self) -> int:
        """The update that training would continue from."""
        return max((checkpoint.facts(_Facts).updates for checkpoint in self._usable(self._cap)), default=0)

    def latest(self, until: int, log: Callable[[str], None]) -> bytes | None:
        """Read the newest whole checkpoint up to this update. Damaged ones are logged and deleted."""
        for checkpoint in self._usable(until):
            try:
                return checkpoint.read(_STATE)
            except DamagedError as error:
                log(f"{error.what}; leaving that checkpoint out")
                remove_attempt(checkpoint.folder)  # left in place, it would turn away a sound one of its number
        return None

    def save(self, updates: int, state: bytes | memoryview) -> None:
        name = f"{updates:010d}-of-{self._cap}"
        with Attempt(self._folder / name, self._model) as attempt:
            attempt.write(_STATE, state)
            attempt.commit(name, _Facts(updates=updates))
        self.clear(before=name)  # only now, so that a kill at any moment leaves one checkpoint standing

    def clear(self, before: str | None = None) -> None:
        """Delete the checkpoints that were made under this cap, or those of them whose names sort `before` this one."""
        for name in self._folder.names(NUMBERED):
            if name.endswith(f"-of-{self._cap}") and (before is None or name < before):
                for attempt in (home := self._folder / name).names(ID):
                    remove_attempt(home / attempt)
                home.remove_if_empty()

    def _usable(self, until: int) -> list[Artifact]:
        found = filter(None, (earliest(self._folder / name) for name in reversed(self._folder.names(NUMBERED))))
        return [checkpoint for checkpoint in found if checkpoint.facts(_Facts).updates <= until]
