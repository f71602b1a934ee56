"""All that training, translating and exporting know of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from numpy.random import SeedSequence
from torch import Tensor, nn

from preprocess.tokens.vocabulary import EOS, PAD, Vocabulary
from results_store.direction import Direction
from trainables.engines.pairs import Ids, Pair
from trainables.errors import TrialError
from trainables.hardware.device import Device
from trainables.registry import TRANSFORMER
from trainables.settings import MAX_POSITIONS, DecodeSettings, ModelSettings

TAG = "__target__"
"""The tag before a source that is to be translated into the grid's target."""

Batches = Sequence[Sequence[Pair]]
Gradients = Sequence[Tensor | None]
"""One gradient in fp32 for each parameter. Those of a layer that was dropped are None."""
Log = Callable[[str], None]


class Specials(NamedTuple):
    end: int = EOS
    padding: int = PAD


class Tokens(Protocol):
    """How a model's text becomes ids, and back."""

    @property
    def pieces(self) -> Sequence[str]: ...
    @property
    def marks(self) -> Sequence[str]: ...
    @property
    def first_mark(self) -> int: ...
    @property
    def specials(self) -> Specials: ...
    @property
    def positions(self) -> int:
        """The most tokens of a sentence, with its tag and end mark."""

    def encode(self, sentences: Sequence[str], direction: Direction) -> list[list[int]]:
        """The ids of sources, without an end mark. An empty sentence has none."""

    def decode(self, sentences: Sequence[Sequence[int]]) -> list[str]: ...
    def unknown_share(self, sentences: Sequence[str]) -> float: ...
    def tag(self, direction: Direction, place: int) -> int:
        """The id that an engine needs in order to write the target, whose tag has this place."""

    def stretch(self, direction: Direction) -> int:
        """The factor on the length limit, where a target is spelt in much smaller pieces than its source."""


@dataclass(frozen=True)
class Blueprint:
    """What a model is built from, if it is trained from scratch."""

    settings: ModelSettings
    vocabulary: Vocabulary
    languages: Sequence[str] = ()
    """The languages that it writes besides the grid's target."""
    architecture: str = TRANSFORMER
    marks: Sequence[str] = ()
    """The tags of training pairs. Each has a token that stands before such a pair's source, and is never written."""

    specials, positions = Specials(), MAX_POSITIONS

    @property
    def pieces(self) -> list[str]:
        return self.vocabulary.pieces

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

    def encode(self, sentences: Sequence[str], direction: Direction) -> list[list[int]]:
        return self.vocabulary.encode(sentences)

    def decode(self, sentences: Sequence[Sequence[int]]) -> list[str]:
        return self.vocabulary.decode(sentences)

    def unknown_share(self, sentences: Sequence[str]) -> float:
        return self.vocabulary.unknown_share(sentences)

    def tag(self, direction: Direction, place: int) -> int:
        return self.first_tag + place

    def stretch(self, direction: Direction) -> int:
        return 1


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

    def __init__(self, name: str, tokens: Tokens, network: nn.Module, device: Device, log: Log) -> None:
        self.name, self.tokens, self.device, self.log = name, tokens, device, log
        self.network = network
        """The weights that are trained, in fp32. The optimiser changes them in place, and checkpoints store them."""

    @abstractmethod
    def gradients(self, batches: Batches, objective: Objective) -> tuple[Tensor, Gradients]:
        """The loss and its gradients, summed over all target tokens. The next call may overwrite the gradients."""

    @abstractmethod
    def decoder(self, sources: Sequence[Ids], tag: int, beam: int, steps: int) -> Decoder:
        """Encode the sources for the token `tag`. The search will have at most so many hypotheses and steps."""

    def rows_at_once(self, length: int, steps: int) -> int:
        """How many hypotheses to decode together, where sources have this many tokens."""
        return 18_000 // length


class ScratchEngine(Engine):
    """An engine whose model is built from settings, and trained from scratch."""

    def __init__(self, name: str, blueprint: Blueprint, device: Device, log: Log) -> None:
        self.blueprint, self.device = blueprint, device
        super().__init__(name, blueprint, self.build().to(device.torch), device, log)

    @classmethod
    def problem(cls, blueprint: Blueprint, device: Device) -> str | None:
        """Say why it cannot run this model there, or return None if it can."""
        return None

    @abstractmethod
    def build(self) -> nn.Module:
        """Make the model on the CPU, with first weights from torch's generator."""

    def export(self, form: str, decode: DecodeSettings, folder: Path, as_pieces: bool) -> str:
        """Write files for another tool, and give its command for `tokens.txt`: into text, or else `pieces.txt`."""
        raise TrialError(f"a {self.blueprint.architecture} model cannot be exported to {form}")
