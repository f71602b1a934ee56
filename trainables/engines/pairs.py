"""Sentence pairs as token ids."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.integer]
Pair = tuple[Ids, Ids] | tuple[Ids, Ids, int]
"""A source and a target, without tag or end mark. A third item is the place of its tag, if that is not the first."""

SOURCE_MARKS, TARGET_MARKS = 2, 1
"""The tokens that a batch adds to a sentence: tag and end mark, and the end mark."""


def unzipped(pairs: Sequence[Pair], first_tag: int) -> tuple[list[Ids], list[Ids], Ids]:
    """The sources, the targets, and the id of each pair's tag."""
    tags = np.array([first_tag + (pair[2] if len(pair) > 2 else 0) for pair in pairs])
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs], tags


def target_tokens(pairs: Sequence[Pair]) -> int:
    return sum(len(pair[1]) + TARGET_MARKS for pair in pairs)


def marked(sentences: Sequence[Ids], first: int | Ids | None = None, last: int | None = None) -> tuple[Ids, Ids]:
    """The sentences end to end, each between its marks, and their lengths with the marks."""
    lengths = np.array([len(sentence) for sentence in sentences]) + (first is not None) + (last is not None)
    ends = lengths.cumsum()
    tokens = np.full(ends[-1], -1, np.int64)
    if first is not None:
        tokens[ends - lengths] = first
    if last is not None:
        tokens[ends - 1] = last
    tokens[tokens < 0] = np.concatenate(sentences)
    return tokens, lengths


def positions_in(lengths: Ids) -> Ids:
    """The position of each token in its sentence, where the sentences lie end to end."""
    return np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
