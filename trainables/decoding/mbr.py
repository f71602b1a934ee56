"""Minimum Bayes risk decoding: of several translations, keep the one that agrees best with the others."""

from collections.abc import Sequence

import numpy as np
from fastchrf import pairwise_chrf


def agreed(candidates: Sequence[Sequence[str]]) -> list[int]:
    """For each sentence, the place of the candidate with the highest mean chrF against all. The first wins a tie."""
    return [int(np.sum(pairwise_chrf([list(own)], [list(own)])[0], 1).argmax()) for own in candidates]
