"""Choosing on dev. A BLEU near zero is smoothing and luck, and so chrF decides among those that have no more."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from numpy.typing import NDArray

LOWEST_BLEU, FEWEST_MATCHES = 1, 5
"""A BLEU is evidence from this score on, if so many of the translations' 4-grams are in the references."""
WITHOUT_EVIDENCE = f"is under {LOWEST_BLEU} or rests on fewer than {FEWEST_MATCHES} matching 4-grams"
_MATCHED_4_GRAMS = 5
"""The column of BLEU's statistics that counts matching 4-grams."""


class Merit(NamedTuple):
    score: float
    chrf: float | None = None
    """The chrF, given only where the score is a BLEU that is no evidence. It is 0 if chrF was not measured."""


def is_evidence(bleus: Sequence[float], statistics: Sequence[NDArray[Any]]) -> bool:
    """Whether the mean BLEU of some sets says anything about a model, given each set's sentence statistics."""
    matches = sum(each[:, _MATCHED_4_GRAMS].sum() for each in statistics)
    return fmean(bleus) >= LOWEST_BLEU and bool(matches >= FEWEST_MATCHES)


def rank(seeds: Sequence[Merit], sign: int = 1) -> tuple[float, ...]:
    """Higher is better. A BLEU that is no evidence counts as 0, and then chrF breaks the tie."""
    return (
        sign * fmean(each.score if each.chrf is None else 0 for each in seeds),
        fmean(each.chrf or 0 for each in seeds),
        sign * fmean(each.score for each in seeds),
    )
