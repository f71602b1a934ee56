"""What a search stores: how a training stood at a rung, and who went on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from results_store.merit import Merit, rank
from results_store.storage.records import ModelRecord, Validation
from results_store.storage.step import Inputs, Step
from results_store.storage.workspace import View


@dataclass(frozen=True)
class Rung(Step):
    """A training that has paused at this update, to be judged. Its weights are in the training's own checkpoint."""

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
    """The mean time of an update, with its share of the validations."""


def merit_at(view: View, rung: Rung) -> Merit | None:
    """Find a training's best dev score up to a rung, from its pause there or else from its finished curve."""
    if paused := view.find(rung):
        curve = paused.facts(RungRecord).curve
    elif model := view.find(rung.model):
        curve = model.facts(ModelRecord).curve
    else:
        return None
    return best_until(curve, rung.updates)


def best_until(curve: Sequence[Validation], updates: int) -> Merit | None:
    """Find the best score up to this update, or None if the training passed it without a validation."""
    if curve[-1].updates > updates and all(point.updates != updates for point in curve):
        return None
    return max((point.merit for point in curve if point.updates <= updates), key=lambda merit: rank([merit]))


def is_owed(view: View, model: Step, updates: int) -> bool:
    """Whether a training has yet to run to this rung. A finished one does if its curve lacks that update."""
    rung = Rung(model, min(updates, model.budget() or updates))
    return not view.find(rung) and merit_at(view, rung) is None


@dataclass(frozen=True, eq=False)
class Deciding(Step):
    """The choice of who goes on. The scores are in its fingerprint, so a seed that is made later renews it."""

    merits: Mapping[str, Sequence[Merit | None]]
    """The score of each seed of each setting. A setting is named by a digest of what was scored."""
    places: int

    kind = "decision"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        scores = {key: [each and each.score for each in seeds] for key, seeds in self.merits.items()}
        chrf = {key: [each and each.chrf for each in seeds] for key, seeds in self.merits.items()}
        return {"scores": scores, "places": self.places, **({"chrf": chrf} if any(map(any, chrf.values())) else {})}


class DecisionRecord(BaseModel, frozen=True):
    going_on: list[str]
    trials: dict[str, list[str]]
    """The names that each setting's trials had then."""
