"""All that evaluation, validation and `translate` know of a system: text and a direction in, and text out."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from results_store.direction import Direction
from results_store.storage.records import Machine
from trainables.settings import DecodeSettings

GREEDY = DecodeSettings(beam=1)


class Translation(NamedTuple):
    hypotheses: list[str]
    """One for each sentence, in its language's own script."""
    as_written: list[str]
    """The same in the script that the system writes."""
    truncated: list[int]
    """The places of the sentences that were too long to be read whole."""
    unfinished: list[int]
    """The places of the hypotheses that ran to their length limit."""


class Candidate(NamedTuple):
    text: str
    score: float
    """Its log probability, with the end mark, divided by its length to the power of `length_penalty`."""
    is_truncated: bool = False
    """Whether its source was too long, and was cut."""
    is_unfinished: bool = False
    """Whether it ran to the length limit."""


class Sampling(NamedTuple):
    """Draws depend on the seed and the sentence alone, and not on the sentences that it is translated with."""

    samples: int
    seed: int
    top: int | None = None
    """Draw each token from only so many of the likeliest."""


class Translator(Protocol):
    """Sentences are normalised, and in the script that the system reads. An empty one stays empty.

    A direction with an empty source is for sentences in any of the system's languages.
    """

    def translate(self, sentences: Sequence[str], direction: Direction, settings: DecodeSettings) -> Translation: ...

    def candidates(
        self, sentences: Sequence[str], direction: Direction, settings: DecodeSettings, sampling: Sampling | None
    ) -> list[list[Candidate]]:
        """For each sentence, its samples, or else those that `mbr` draws, or else its beam's hypotheses, best first."""

    def unknown_share(self, sentences: Sequence[str]) -> float:
        """The fraction of these sentences' characters that the system has no token for."""

    def machine(self) -> Machine: ...
