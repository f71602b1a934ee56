"""The source text as its own translation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from orchestrator.data.corpus_steps import DerivedStep, HeldOut
from orchestrator.grid.schema import Several
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.direction import DirectionName, directions
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.outputs import refuse_keys_of_a_model, trial_without_model
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import Language
from preprocess.text.scripts import ORIGINAL
from preprocess.work import Work
from results_store.direction import Direction
from results_store.storage.artifact import Attempt
from results_store.storage.evaluations import commit_translation, record_without_model
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.sentences import corpus_columns, given_sources
from results_store.studies.trial import Evaluation, Trial


@dataclass(frozen=True, eq=False)
class Copied(DerivedStep):
    sentences: Step
    given: Step
    """The set before it was normalised."""
    direction: Direction

    kind = "evaluation"
    needs_workers = False

    def settings(self) -> Mapping[str, Any]:
        return {"copy": "target" if self.direction.is_reversed else "source"}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        sources, *references = corpus_columns(view.get(self.sentences))
        record = record_without_model(self.settings(), len(sources))
        commit_translation(attempt, sources, given_sources(view.get(self.given), self.direction), references, record)
        yield from ()


class CopyAxes(BaseModel, frozen=True, extra="forbid"):
    direction: DirectionName | None = Field(None, description="The same as `direction`, written as an axis.")


class Copy(Experiment, frozen=True):
    languages: Several[Language] = Field(
        description="The languages whose dev and test sets are copied. Each needs an entry in `corpora`."
    )
    direction: DirectionName | None = Field(
        None,
        description="Which side is copied as the translation of the other: `to-en`, `from-en` or `both`, with the "
        "grid's `target` for `en`. Without it, the language's text stands for the target's.",
    )

    Axes: ClassVar[type[BaseModel]] = CopyAxes

    def languages_used(self) -> Sequence[str]:
        return self.languages

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        yield from ()

    def trials_per_point(self, expansion: Expansion) -> int:
        return len(self.languages)

    def outside_trials(self, expansion: Expansion) -> Iterator[Trial]:
        keys = ["direction"] if self.direction else ["grid", "direction"]
        for point in self._points(expansion):
            written = self.direction or point.own.direction
            direction, axes = expansion.checked_direction(written, *keys), {"direction": written} if written else {}
            for language in self.languages:
                expansion.refuse_only_helpers([language], "a copy needs a set to be scored on")
                ways = directions(direction, [language], expansion.data.grid.target)
                evaluations = tuple(each for way in ways for each in _evaluations(expansion, point, way))
                yield trial_without_model(expansion, point, axes, evaluations[0].test, evaluations)

    def _points(self, expansion: Expansion) -> list[Point]:
        refuse_keys_of_a_model(expansion, "a copy has")
        for axis in self.grid:
            if axis != "direction" or self.direction:
                why = "is given twice" if axis == "direction" else "changes nothing in a copy"
                raise expansion.document.error(expansion.keys("grid", axis), f"`{axis}` {why}; remove it here")
        return expansion.points(expansion.data.grid)


def _evaluations(expansion: Expansion, point: Point, direction: Direction) -> Iterator[Evaluation]:
    def copied(held_out: HeldOut) -> Copied:
        return Copied(expansion.as_read(direction, ORIGINAL, held_out), held_out.staged, direction)

    return expansion.translated(direction, point.settings, copied, {})
