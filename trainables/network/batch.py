"""Sentence pairs as tensors.

Attention sees a grid of rows and slots. A row holds one pair or several, which masks keep apart; the layers
that work token by token see either every slot, or only those that are filled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from preprocess.tokens.vocabulary import EOS

Ids = NDArray[np.integer]
Pair = tuple[Ids, Ids] | tuple[Ids, Ids, int]
"""A source and a target, without tag or end mark. A third item is the place of its tag, if that is not the first."""

SOURCE_MARKS, TARGET_MARKS = 2, 1
"""The tokens that a batch adds to a sentence: tag and end mark, and the end mark."""


class Sequences(NamedTuple):
    tokens: Tensor
    positions: Tensor
    """The position of each token in its sentence."""
    sentences: Tensor
    """[rows, slots]: which sentence fills each slot, from 1; 0 for none."""
    slots: Tensor | None
    """Where each token sits in the flattened grid; None if there is a token for every slot."""

    def to(self, device: torch.device) -> "Sequences":
        slots = None if self.slots is None else self.slots.to(device)
        return Sequences(self.tokens.to(device), self.positions.to(device), self.sentences.to(device), slots)


class Batch(NamedTuple):
    source: Sequences
    target: Sequences
    """The decoder's input: each target after an end mark, as in fairseq."""
    labels: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(self.source.to(device), self.target.to(device), self.labels.to(device))


def source_batch(sources: Sequence[Ids], tag: int | Ids) -> Sequences:
    """Lay out the sources with one sentence in each row, and no token for padding."""
    return _one_per_row(*marked(sources, first=tag, last=EOS))


def compact_batch(pairs: Sequence[Pair], tag: int) -> Batch:
    """Lay out one pair in each row, with no token for padding."""
    sources, targets, tags = unzipped(pairs, tag)
    labels, _ = marked(targets, last=EOS)
    return Batch(source_batch(sources, tags), _one_per_row(*marked(targets, first=EOS)), torch.from_numpy(labels))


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


def _one_per_row(tokens: Ids, lengths: Ids) -> Sequences:
    filled = np.arange(lengths.max()) < lengths[:, None]
    slots = None if filled.all() else torch.from_numpy(np.flatnonzero(filled))
    positions = torch.from_numpy(positions_in(lengths))
    return Sequences(torch.from_numpy(tokens), positions, torch.from_numpy(filled.astype(np.int64)), slots)
