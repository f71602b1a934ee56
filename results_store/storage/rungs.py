"""What a search stores: how a training stood at a rung, and who went on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from results_store.storage.records import Validation
from results_store.storage.step import Inputs, Step


@dataclass(frozen=True)
class Rung(Step):
    """A training's pause on its way. Its weights are in the training's own checkpoint."""

    model: Step
    updates: int

    kind = "rung"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"model": dict(self.model.settings()), "version": self.model.version, "updates": self.updates}

    def inputs(self) -> Inputs:
        return self.model.inputs()


class RungRecord(BaseModel, frozen=True):
    curve: list[Validation]
    device: str
    seconds_per_update: float
    """With the validations."""


def score_at(curve: Sequence[Validation], updates: int) -> float | None:
    """The best so far. None if the training passed this update without a validation, before it was a rung."""
    if curve[-1].updates > updates and all(point.updates != updates for point in curve):
        return None
    return max(point.merit for point in curve if point.updates <= updates)


@dataclass(frozen=True, eq=False)
class Deciding(Step):
    """Scores are part of its identity, so a seed that failed, and is made later, leads to a new decision."""

    scores: Mapping[str, Sequence[float | None]]
    """Of each seed, by a digest of what a setting's scores are of."""
    places: int

    kind = "decision"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"scores": {key: list(seeds) for key, seeds in self.scores.items()}, "places": self.places}


class DecisionRecord(BaseModel, frozen=True):
    going_on: list[str]
    trials: dict[str, list[str]]
    """The names that each setting's trials had then."""
