"""Sentence pairs as tensors.

Attention sees a grid of rows and slots. A row holds one pair or several, which masks keep apart; the layers
that work token by token see either every slot, or only those that are filled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from preprocess.tokens.vocabulary import EOS
from trainables.engines.pairs import Ids, Pair, marked, positions_in, unzipped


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


def _one_per_row(tokens: Ids, lengths: Ids) -> Sequences:
    filled = np.arange(lengths.max()) < lengths[:, None]
    slots = None if filled.all() else torch.from_numpy(np.flatnonzero(filled))
    positions = torch.from_numpy(positions_in(lengths))
    return Sequences(torch.from_numpy(tokens), positions, torch.from_numpy(filled.astype(np.int64)), slots)
