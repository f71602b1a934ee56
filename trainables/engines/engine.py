"""All that training, translating and exporting know of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from numpy.random import SeedSequence
from torch import Tensor, nn

from preprocess.tokens.vocabulary import Vocabulary
from trainables.engines.pairs import Ids, Pair
from trainables.errors import TrialError
from trainables.hardware.device import Device
from trainables.registry import TRANSFORMER
from trainables.settings import DecodeSettings, ModelSettings

TAG = "__target__"
"""The tag before a source that is to be translated into the grid's target."""

Batches = Sequence[Sequence[Pair]]
Gradients = Sequence[Tensor | None]
"""One gradient in fp32 for each parameter. Those of a layer that was dropped are None."""
Log = Callable[[str], None]


@dataclass(frozen=True)
class Blueprint:
    """What a model is built from."""

    settings: ModelSettings
    vocabulary: Vocabulary
    languages: Sequence[str] = ()
    """The languages that it writes besides the grid's target."""
    architecture: str = TRANSFORMER
    marks: Sequence[str] = ()
    """The tags of training pairs. Each has a token that stands before such a pair's source, and is never written."""

    @property
    def tags(self) -> list[str]:
        return [TAG, *(f"__{language}__" for language in self.languages)]

    @property
    def tokens(self) -> list[str]:
        """Every token, in the order of their ids."""
        return [*self.vocabulary.pieces, *self.tags, *(f"__mark_{mark}__" for mark in self.marks)]

    @property
    def first_tag(self) -> int:
        return len(self.vocabulary.pieces)

    @property
    def first_mark(self) -> int:
        return self.first_tag + len(self.tags)


class Objective(NamedTuple):
    """How one update's loss and gradients are to be taken."""

    smoothing: float
    seeds: SeedSequence
    """For an engine that draws its own random numbers. torch's generators are seeded already."""
    scale: float = 1
    """The factor on the gradients, but not on the loss, that keeps them from vanishing in fp16."""


class Decoder(Protocol):
    """A model that writes one token at a time. Each sentence has the same number of hypotheses, in adjacent rows."""

    def step(self, tokens: Tensor) -> Tensor:
        """The logits that follow each of `tokens`, in fp32. The first step has an end mark for each sentence."""

    def follow(self, parents: Tensor, sentences: Tensor | None) -> None:
        """Let the next step's rows continue the rows `parents`, and keep only `sentences` if they are given."""


class Engine(ABC):
    by_token: tuple[str, ...] = ()
    """The names of the weights that have a row for each token."""

    def __init__(self, name: str, blueprint: Blueprint, device: Device, log: Log) -> None:
        self.name, self.blueprint, self.device, self.log = name, blueprint, device, log
        self.network = self.build().to(device.torch)
        """The weights, in fp32. The optimiser changes them in place, and checkpoints store them by name."""

    @classmethod
    def problem(cls, blueprint: Blueprint, device: Device) -> str | None:
        """Say why it cannot run this model there, or return None if it can."""
        return None

    @abstractmethod
    def build(self) -> nn.Module:
        """Make the model on the CPU, with first weights from torch's generator."""

    @abstractmethod
    def gradients(self, batches: Batches, objective: Objective) -> tuple[Tensor, Gradients]:
        """The loss and its gradients, summed over all target tokens. The next call may overwrite the gradients."""

    @abstractmethod
    def decoder(self, sources: Sequence[Ids], tag: int, beam: int, steps: int) -> Decoder:
        """Encode the sources after the token `tag`. The search will have at most so many hypotheses and steps."""

    def rows_at_once(self, length: int, steps: int) -> int:
        """How many hypotheses to decode together, where sources have this many tokens."""
        return 18_000 // length

    def export(self, form: str, decode: DecodeSettings, folder: Path, as_pieces: bool) -> str:
        """Write files for another tool, and give its command for `tokens.txt`: into text, or else `pieces.txt`."""
        raise TrialError(f"a {self.blueprint.architecture} model cannot be exported to {form}")
