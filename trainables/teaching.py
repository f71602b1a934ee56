"""The step in which a teacher translates a shard of text. Planning imports this, so it imports no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from results_store.storage.step import Inputs
from trainables.steps import ModelStep, Translating


@dataclass(frozen=True, eq=False)
class TranslatingShard(ModelStep):
    """One shard's part of a translation that is too long to be one step. Any worker may make it."""

    whole: Translating
    """The translation of all the text, which is never made as such."""
    draw: int | None
    """The seed of a sample, or None to search by the `decode` settings."""
    number: int
    sentences: int

    kind = "synthetic"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {**self.whole.settings(), "draw": self.draw, "shard": self.number}

    def inputs(self) -> Inputs:
        return self.whole.inputs()
