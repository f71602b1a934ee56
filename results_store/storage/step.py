"""Identity: a step says what an artifact is made from, and its fingerprint says where it is kept."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from pydantic import BaseModel

from results_store.storage.artifact import Artifact
from results_store.storage.folder import Record
from results_store.storage.frozen import frozen_values

Inputs = Mapping[str, "Step | Sequence[Step] | frozenset[Step]"]
"""A step's inputs by role. The order of a sequence counts; that of a frozenset does not."""

ENSEMBLE, PRETRAINED = "ensemble", "pretrained"
MODELS = ("model", ENSEMBLE, PRETRAINED)
"""The kinds of step that stand for something that translates."""
PIN, MODEL_FILES = "pin", "model_files"
"""The kinds of step that say which content a pretrained model's name stands for, and that hold this content."""
CANDIDATES, JUDGED = "candidates", "judged"
"""The roles of an ensemble's possible members, and of their dev translations. A search may leave some unmade."""


class Stored(Protocol):
    """What a step may ask of a workspace's view, to learn its derived inputs."""

    def find(self, step: "Step") -> Artifact | None: ...
    def facts(self, step: "Step", form: type[Record]) -> Record: ...


class Step(ABC):
    """The recipe of one artifact. Steps compare by identity; equal recipes meet in their fingerprints."""

    kind: str
    version: int
    """Raised when the same settings and inputs come to give another output."""

    @abstractmethod
    def settings(self) -> Mapping[str, Any]:
        """Everything but the inputs that decides the output, as JSON values. Never a path or a name."""

    def inputs(self) -> Inputs:
        """The artifacts that are read. They enter the fingerprint by their content, not by their recipe."""
        return {}

    def derived_inputs(self, view: Stored) -> Sequence["Step"]:
        """What it also reads, but which follows from its inputs. They are in no fingerprint, and are made on demand."""
        return ()

    def budget(self) -> int | None:
        """A cap on the work. It is part of the identity only of an artifact that ran into it."""
        return None


def changed(settings: BaseModel) -> dict[str, Any]:
    """The settings that differ from their frozen values. A class that has none goes by its defaults."""
    if (frozen := frozen_values(type(settings))) is None:
        return settings.model_dump(mode="json", exclude_defaults=True)
    values = settings.model_dump(mode="json")
    return {name: value for name, value in values.items() if name not in frozen or value != frozen[name]}


def digest_of(value: object) -> str:
    """A 128-bit digest of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:32]


def members(group: Step | Sequence[Step] | frozenset[Step]) -> list[Step]:
    """The steps that fill one role."""
    return [group] if isinstance(group, Step) else list(group)


def inputs_of(step: Step) -> list[Step]:
    """The steps that it reads, in any role."""
    return [member for group in step.inputs().values() for member in members(group)]


def required_inputs(step: Step) -> list[Step]:
    """The steps that must be stored before it can be."""
    return [
        each for role, group in step.inputs().items() if role not in (CANDIDATES, JUDGED) for each in members(group)
    ]


def outline(step: Step, known: dict[Step, str]) -> str:
    """A digest of how a step would be made, which needs nothing to be stored. `known` collects those worked out."""
    if step not in known:
        inputs = {role: sorted(outline(each, known) for each in members(own)) for role, own in step.inputs().items()}
        known[step] = digest_of([step.kind, step.version, step.settings(), step.budget(), inputs])
    return known[step]


def closure(steps: Iterable[Step]) -> list[Step]:
    """These steps and all that they are made from."""
    found: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in found:
            found[step] = None
            for each in inputs_of(step):
                visit(each)

    for step in steps:
        visit(step)
    return list(found)
