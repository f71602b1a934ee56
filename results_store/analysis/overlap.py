"""Lexical overlap: how much of a vocabulary two languages use in common."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from results_store.axes.registry import SCRIPT
from results_store.storage.artifact import Artifact
from results_store.storage.records import TOKEN_COUNTS, TokenCountRecord
from results_store.storage.step import members
from results_store.storage.workspace import View
from results_store.studies.study import Study
from results_store.studies.trial import Trial


@dataclass(frozen=True)
class Shared:
    types: float
    """The fraction of the token types in either language that both use."""
    mass: float
    """The sum over types of the smaller relative frequency: 1 for equal distributions, 0 for disjoint ones."""


@dataclass(frozen=True)
class Overlap:
    """The overlap under one vocabulary, among the languages that its models and their descendants read."""

    trial: Trial
    """The first trial to use the vocabulary."""
    trials: frozenset[str]
    tokens_per_word: dict[str, float]
    shared: dict[tuple[str, str], Shared]
    pieces: int

    @property
    def is_extended(self) -> bool:
        """Whether the vocabulary is a parent's with more pieces."""
        counts = next(iter(self.trial.token_counts.values()))
        return "extend" in members(counts.inputs()["vocabulary"])[0].settings()


def overlaps(view: View, study: Study) -> list[Overlap]:
    by_vocabulary: dict[object, list[Trial]] = {}
    for trial in study.trials:
        for step in list(trial.token_counts.values())[:1]:
            # Children may read one model's vocabulary in two scripts.
            key = (members(step.inputs()["vocabulary"])[0], trial.axes.get(SCRIPT))
            by_vocabulary.setdefault(key, []).append(trial)
    found = []
    for trials in by_vocabulary.values():
        steps = {language: step for trial in trials for language, step in trial.token_counts.items()}
        if counted := {language: artifact for language, step in steps.items() if (artifact := view.find(step))}:
            found.append(_overlap(trials, counted))
    return found


def shared(first: NDArray[np.float64], second: NDArray[np.float64]) -> Shared:
    """Measure the overlap of two languages, given the relative frequency of each token in each."""
    either = int(np.count_nonzero(first + second))
    return Shared(float(np.count_nonzero(first * second) / max(either, 1)), float(np.minimum(first, second).sum()))


def _overlap(trials: list[Trial], counted: dict[str, Artifact]) -> Overlap:
    records = {language: artifact.facts(TokenCountRecord) for language, artifact in counted.items()}
    frequencies = {
        language: np.fromstring(artifact.read(TOKEN_COUNTS).strip(b"[]"), np.int64, sep=",") / records[language].tokens
        for language, artifact in counted.items()
    }
    return Overlap(
        trials[0],
        frozenset(trial.name for trial in trials),
        {language: record.tokens / record.words for language, record in records.items()},
        {(one, other): shared(frequencies[one], frequencies[other]) for one, other in combinations(counted, 2)},
        len(next(iter(frequencies.values()))),
    )
