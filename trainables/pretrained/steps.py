"""A pretrained model as it is, and its fine-tuning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from results_store.direction import Direction
from results_store.storage.step import PRETRAINED, Inputs, Step
from trainables.steps import Model, ModelStep, Training


@dataclass(frozen=True, eq=False)
class Pretrained(ModelStep, Model):
    """Its artifact has the digest of its `files`, so the code for one language changes no other language's results."""

    files: Step
    codes: Mapping[str, str]
    prompt: str | None

    kind = PRETRAINED
    version = 1
    seed = None

    def settings(self) -> Mapping[str, Any]:
        return {"codes": dict(self.codes), "prompt": self.prompt}

    def inputs(self) -> Inputs:
        return {"files": self.files}

    def naming(self, direction: Direction) -> object:
        languages = [direction.source, direction.target]
        return {"languages": languages, "codes": [*map(self.codes.get, languages)], "prompt": self.prompt}


@dataclass(frozen=True, eq=False, kw_only=True)
class FineTuning(Training):
    """Of the settings of `model`, only `dropout` applies to it."""

    parent: "Pretrained | FineTuning"
    rank: int
    dropout: float | None
    """Without it, that is the pretrained model's own."""
    architecture: str = PRETRAINED

    def settings(self) -> Mapping[str, Any]:
        return {
            **super().settings(),
            "model": {} if self.dropout is None else {"dropout": self.dropout},
            **({"lora": {"rank": self.rank}} if self.rank else {}),
            "directions": [[pair.direction.source, pair.direction.target] for pair in self.pairs],
        }

    def naming(self, direction: Direction) -> object:
        return self.parent.naming(direction)
