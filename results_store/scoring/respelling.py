"""A model's translations in the spelling of the dev set's references. It takes stored text alone, and no weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from preprocess.text.normalisation import typography_of
from preprocess.text.typography import Typography, with_typography
from results_store.storage.artifact import Artifact
from results_store.storage.evaluations import (
    commit_translation,
    reference_checksums,
    stored_as_written,
    stored_references,
)
from results_store.storage.records import AS_WRITTEN, HYPOTHESES, ROUND_TRIP, SOURCES, EvaluationRecord
from results_store.storage.step import Inputs, Step
from results_store.storage.workspace import View

_LEARNT: dict[object, Typography] = {}


@dataclass(frozen=True)
class Respelt(Step):
    translation: Step
    dev: Step
    """The same model's translation of the dev set. Only its references are read."""
    language: str
    punctuation: bool

    kind = "evaluation"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {**self.translation.settings(), "spelling": {"language": self.language, "punctuation": self.punctuation}}

    def inputs(self) -> Inputs:
        return {**self.translation.inputs(), "translation": self.translation, "dev": self.dev.inputs()["sentences"]}


def delivered(view: View, step: Step) -> Step:
    """Return the step that holds a translation as it is scored and shown, and respell it now if need be.

    Where the dev set is spelt like training text, that is the model's own translation.
    """
    if not isinstance(step, Respelt) or view.find(step):
        return step
    plain, dev = view.find(step.translation), view.find(step.dev)
    if not (plain and dev and (rules := dev_typography(dev, step.language, step.punctuation))):
        return step.translation

    def respelt(name: str) -> list[str]:
        return [with_typography(line, rules) for line in plain.lines(name)]

    with view.attempt(step) as attempt:
        attempt.write_lines(AS_WRITTEN, stored_as_written(plain))
        if plain.names(ROUND_TRIP):
            attempt.write_lines(ROUND_TRIP, respelt(ROUND_TRIP))
        references, record = stored_references(plain), plain.facts(EvaluationRecord)
        commit_translation(attempt, plain.lines(SOURCES), respelt(HYPOTHESES), references, record)
    return step


def dev_typography(dev: Artifact, language: str, punctuation: bool) -> Typography:
    """Learn how the references of a stored translation are spelt."""
    if (key := (reference_checksums(dev), language, punctuation)) not in _LEARNT:
        _LEARNT[key] = typography_of(stored_references(dev), language, punctuation=punctuation)
    return _LEARNT[key]
