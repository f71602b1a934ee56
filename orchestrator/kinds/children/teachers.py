"""What a student takes from its teacher."""

from collections.abc import Mapping, Sequence

from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.training_data import (
    TEMPERATURE,
    trained_languages,
    training_corpus,
)
from orchestrator.kinds.trial import PlannedTrial
from results_store.direction import Direction
from results_store.storage.step import Step
from trainables.settings import SHAPE
from trainables.steps import Output, Translating


def taught_by(parent: PlannedTrial) -> list[tuple[Direction, Output | None, Step | None]]:
    """The directions that the parent can teach, each with its output and dev set: those that it was trained on.

    For a pretrained model as it is, they are those that it is tested on.
    """
    tested = dict.fromkeys(each.dev for each in parent.evaluations if isinstance(each.dev, Translating))
    return [(each.direction, each.output, each.dev) for each in parent.pairs or tested]


def temperature_after(parent: PlannedTrial, real: Mapping[str, Step]) -> float:
    return parent.training.temperature if parent.pairs else TEMPERATURE if len(real) > 1 else 1.0


def real_pairs(expansion: Expansion, parent: PlannedTrial, languages: Sequence[str], seed: int) -> dict[str, Step]:
    """The real pairs that the parent's own training read, by language. Of a few-shot parent, only its examples.

    A pretrained model as it is has read none, and its student has all those of its `languages`.
    """
    if not parent.pairs:
        tested, settings = expansion.tested_on(languages), parent.settings
        trained = trained_languages(expansion, languages, settings)
        return {each: training_corpus(expansion, each, settings, seed, tested) for each in trained}
    corpora = {pair.direction.language: parent.corpora[pair.direction.language] for pair in parent.pairs}
    if not (examples := parent.training.examples):
        return corpora
    keys = expansion.keys("parent")
    return {
        each: expansion.data.sampled(corpus, each, examples, parent.training.seed, keys)
        for each, corpus in corpora.items()
    }


def starts_from(expansion: Expansion, parent: PlannedTrial, point: Point, direction: str, vocabulary: Step) -> bool:
    """Whether the student starts from the weights of a parent that was trained from scratch."""
    if parent.members and point.own.start == "parent":
        message = "an ensemble has no single model for a student to start from; use start: scratch"
        raise expansion.document.error(expansion.keys("grid", "start"), message)
    if parent.members or parent.pretrained:
        return False
    shapes = [
        (each.depths, *(getattr(each, name) for name in SHAPE))
        for each in (parent.training.model, point.settings.model)
    ]
    fits = {
        "direction": direction == parent.direction,
        "vocabulary": parent.training.has_vocabulary(vocabulary),
        "model": shapes[0] == shapes[1],
    }
    if point.own.start == "parent" and (unlike := [what for what, is_same in fits.items() if not is_same]):
        message = f"the student has another {unlike[0]} than its parent, and cannot start from it; use start: scratch"
        raise expansion.document.error(expansion.keys("grid", "start"), message)
    return all(fits.values()) and point.own.start != "scratch"
