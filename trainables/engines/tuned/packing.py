"""Pairs packed into few, wide rows, so that all passes share a handful of shapes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from preprocess.tokens.vocabulary import EOS, PAD
from trainables.engines.pairs import SOURCE_MARKS, Pair, marked, positions_in, target_tokens, unzipped
from trainables.engines.tuned.batch import Batch, Sequences
from trainables.hardware.matmul import rounded_up

NARROWEST_ROW = 128
"""Narrower rows leave more slots empty, and wider ones make attention dearer."""
_JOINED_TOKENS = 4096


def passes(batches: Sequence[Sequence[Pair]]) -> list[list[Pair]]:
    """Join batches that are too small to fill a GPU. Larger ones stay apart, so that `accumulate` saves memory."""
    joined: list[list[Pair]] = []
    room = 0
    for pairs in batches:
        tokens = max(sum(len(pair[0]) + SOURCE_MARKS for pair in pairs), target_tokens(pairs))
        if tokens > room:
            joined.append([])
            room = _JOINED_TOKENS
        joined[-1] += pairs
        room -= tokens
    return joined


def pack(pairs: Sequence[Pair], tag: int) -> NDArray[np.int64]:
    """[7, rows, slots]: tokens, positions and sentences of the source, the same of the target, and the labels."""
    sources, targets, tags = unzipped(pairs, tag)
    sides = (marked(sources, first=tags, last=EOS), marked(targets, first=EOS))
    lengths = np.stack([side_lengths for _, side_lengths in sides], 1)
    width = max(NARROWEST_ROW, 1 << (int(lengths.max()) - 1).bit_length())
    starts = _place(lengths, width)
    planes = np.zeros((7, rounded_up(int(starts.max()) // width + 1) * width), np.int64)
    planes[[0, 3, 6]] = PAD
    for side, (tokens, counts) in enumerate(sides):
        positions = positions_in(counts)
        slots = starts[:, side].repeat(counts) + positions
        planes[3 * side : 3 * side + 3, slots] = tokens, positions, np.arange(1, len(pairs) + 1).repeat(counts)
    planes[6, slots] = marked(targets, last=EOS)[0]
    return planes.reshape(7, -1, width)


def unpack(planes: Tensor) -> Batch:
    """Views of `planes`, which follow its content."""
    source, target = (Sequences(planes[n].view(-1), planes[n + 1].view(-1), planes[n + 2], None) for n in (0, 3))
    return Batch(source, target, planes[6].view(-1))


def _place(lengths: NDArray[np.integer], width: int) -> NDArray[np.int64]:
    """The slots at which each pair's sides start: longest first, in the first row with room for both."""
    used: list[tuple[int, int]] = []
    starts, sizes = [(0, 0)] * len(lengths), lengths.tolist()
    for number in np.argsort(-lengths.max(1), kind="stable").tolist():
        source, target = sizes[number]
        row = next((n for n, (s, t) in enumerate(used) if s + source <= width and t + target <= width), len(used))
        if row == len(used):
            used.append((0, 0))
        starts[number] = (row * width + used[row][0], row * width + used[row][1])
        used[row] = (used[row][0] + source, used[row][1] + target)
    return np.array(starts)
