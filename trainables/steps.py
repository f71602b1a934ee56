"""What a model and an evaluation are made from. Planning imports this, so it imports no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from results_store.scoring.scorer import BleuSettings
from results_store.storage.step import Inputs, Step, changed
from trainables.settings import DecodeSettings, ModelSettings, TrainSettings


@dataclass(frozen=True)
class LanguagePair:
    language: str
    train: Step
    token_ids: Step
    """Follows from `train` and the vocabulary, and so is no part of a model's identity."""
    dev: Step


@dataclass(frozen=True, eq=False)
class Training(Step):
    pairs: tuple[LanguagePair, ...]
    """In the order of their language codes, however the grid lists them."""
    vocabulary: Step
    temperature: float
    seed: int
    model: ModelSettings
    train: TrainSettings
    bleu: BleuSettings
    parent: "Training | None" = None
    """The model whose best weights this one starts from."""
    examples: int | None = None
    """Train on this many pairs of each corpus, chosen by the seed."""
    target: str = "en"
    """Validation spells text by its rules, under `bleu.normalise`."""

    kind = "model"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        train = changed(self.train)
        train.pop("max_updates", None)
        return {
            "seed": self.seed,
            "temperature": self.temperature,
            "model": changed(self.model),
            "train": train,
            "bleu": changed(self.bleu),
            **({"examples": self.examples} if self.examples else {}),
            **({"target": self.target} if self.bleu.normalise else {}),
        }

    def inputs(self) -> Inputs:
        return {
            "train": [pair.train for pair in self.pairs],
            "dev": [pair.dev for pair in self.pairs],
            "vocabulary": self.vocabulary,
            **({"parent": self.parent} if self.parent else {}),
        }

    def budget(self) -> int:
        return self.train.max_updates


@dataclass(frozen=True, eq=False)
class Translating(Step):
    """A model's translation of one dev or test set."""

    model: Training
    sentences: Step
    decode: DecodeSettings

    kind = "evaluation"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"decode": changed(self.decode)}

    def inputs(self) -> Inputs:
        return {"model": self.model, "vocabulary": self.model.vocabulary, "sentences": self.sentences}


@dataclass(frozen=True, eq=False)
class Analysing(Step):
    """How a model's source embeddings relate two scripts."""

    model: Training
    scripts: tuple[str, str]
    tokens: tuple[str, ...]
    """Written in either script."""

    kind = "embeddings"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"scripts": list(self.scripts), "tokens": list(self.tokens)}

    def inputs(self) -> Inputs:
        return {"model": self.model, "vocabulary": self.model.vocabulary}
