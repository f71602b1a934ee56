"""What every metric has. A new one is a module beside this, and an entry in `registry.METRIC_BY_NAME`."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric as SacrebleuMetric

Sacrebleu: TypeAlias = "SacrebleuMetric"
Tokeniser = Literal["13a", "intl", "char", "zh", "indic", "none"]
Scores = NDArray[np.float64]
Statistics = NDArray[Any]
"""A metric's counts, with a row for each sentence. The sum of the rows gives the corpus's score."""


class Metric(ABC):
    has_tokeniser: ClassVar[bool] = False
    """Whether it splits text into words as the grid's `bleu` section says, and follows the rest of that section."""
    counts: ClassVar[type[np.number]] = np.int32
    """The number type of the metric's statistics."""
    lower_is_better: bool = False
    point: float = 1
    """The difference that papers call one point."""
    widest_gap: float = math.inf
    """The most that two scores can differ by. TER has no highest score, and an imported metric none that is known."""

    def defaults(self, language: str) -> dict[str, Any]:
        """The metric's `tokenize` and `lowercase` for references in this language, unless a variant gives others."""
        return {}

    @abstractmethod
    def label(self, tokenize: Tokeniser | None) -> str:
        """Name the metric for tables and figures."""

    @abstractmethod
    def sacrebleu(self, tokenize: Tokeniser | None, lowercase: bool) -> Sacrebleu:
        """Build sacreBLEU's metric. Import it only here, since that is slow and stored scores do not need it."""

    @abstractmethod
    def from_sums(self, sums: Scores) -> Scores:
        """The score, from 0 to 1, of each row of summed sentence statistics. The bootstrap asks for thousands."""

    def smoothed(self, statistics: Scores) -> Scores:
        """Adjust the statistics to suit the score of a single sentence."""
        return statistics
