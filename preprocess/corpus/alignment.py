"""Finding pairs that are no translations: a long sentence has a long translation, and a short one a short one."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Values = NDArray[np.float64]

_CLOSE, _TRANSLATED, _LOOSE = 0.85, 0.8, 0.6
"""The correlation of the two sides' log lengths in close, in usual and in loose translations.

It is 0.81 to 0.98 in FLORES, NTREX, Seed, TICO-19 and software messages.
"""
_FALL, _GAIN = 0.55, 0.35
"""How far below its file's own correlation a stretch must lie, or how much better a shift must fit it."""
_EVIDENCE = 12.0
"""The log of the odds against translations that a first stretch must reach, beyond the log of the number of pairs.

A file that has one is likely to have more.
"""
_FEWEST_PAIRS, _FEWEST_LOOSE = 20, 150
"""The fewest pairs in a stretch, and the fewest in a file of loose translations, such as a dictionary's glosses."""
_FARTHEST_SHIFT, _WINDOW = 50, 50
_LEAST_SPREAD = 0.2  # the standard deviation of log lengths
_SHORTEST_SENTENCE = 15  # the median length in characters
_LONGEST_ENTRY = 24  # the median length in bytes of a dictionary's shorter side


class Stretch(NamedTuple):
    first: int
    last: int
    """The first and the last row are counted from 0."""
    correlation: float
    shift: int
    """How many rows further on each source's translation seems to stand, or 0 if it is nowhere near."""


def misaligned(pairs: pa.Table) -> list[Stretch]:
    """The stretches that are no translations. Lists of words, or of equally long lines, cannot be judged."""
    lengths, sizes = (
        np.array([measure(pairs[side]).to_numpy() for side in ("source", "target")])
        for measure in (pc.utf8_length, pc.binary_length)
    )
    rows = np.flatnonzero(lengths.min(0))
    if len(rows) < _FEWEST_PAIRS or not _can_tell(logs := np.log(lengths[:, rows])):
        return []
    source, target = (logs - logs.mean(1, keepdims=True)) / logs.std(1, keepdims=True)
    fit, usual, found = _fit(source, target), _usual(source, target), list[Stretch]()
    fewest = _FEWEST_LOOSE if _LOOSE < usual < _CLOSE else _FEWEST_PAIRS
    while (worst := _worst(fit))[2] > (0 if found else _EVIDENCE) + np.log(len(rows)):
        start, end, _ = worst
        fit[start:end] = 1  # so that the next lies elsewhere
        if end - start < _FEWEST_PAIRS or logs[:, start:end].std(1).min() <= _LEAST_SPREAD:
            continue
        stretch = _judged(source, target, start, end)
        is_prose = np.median(sizes[:, rows[start:end]], 1).min() > _LONGEST_ENTRY and end - start >= fewest
        if stretch.shift or (is_prose and stretch.correlation < max(usual, _TRANSLATED) - _FALL):
            found.append(stretch._replace(first=int(rows[stretch.first]), last=int(rows[stretch.last])))
    return sorted(set(found))


def _judged(source: Values, target: Values, start: int, end: int) -> Stretch:
    """Neighbouring lines may be alike in length, so a shift shows best in that another offset fits far better."""
    shifts = range(-_FARTHEST_SHIFT, _FARTHEST_SHIFT + 1)
    rows = np.arange(start, end)
    fits = {shift: _correlation(source[rows], target.take(rows + shift, mode="wrap")) for shift in shifts}
    shift = max(fits, key=lambda shift: fits[shift])
    if fits[shift] > max(_LOOSE, 4 / np.sqrt(end - start), fits[0] + _GAIN):
        start, end, _ = _worst(_fit(source, target) - _fit(source, np.roll(target, -shift)))  # which places it better
        return Stretch(start, end - 1, fits[0], shift)
    return Stretch(start, end - 1, fits[0], 0)


def _usual(source: Values, target: Values) -> float:
    """The correlation in the better parts of a file."""
    sides = [side[: len(side) // _WINDOW * _WINDOW].reshape(-1, _WINDOW) for side in (source, target)]
    a, b = (side - side.mean(1, keepdims=True) for side in sides)
    windows = (a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum(1) + 1e-9)
    return float(np.percentile(windows, 75)) if len(windows) else 0


def _can_tell(logs: Values) -> bool:
    return bool(logs.std(1).min() > _LEAST_SPREAD and np.median(logs, 1).max() > np.log(_SHORTEST_SENTENCE))


def _correlation(first: Values, second: Values) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if second.std() else 0.0


def _fit(source: Values, target: Values) -> Values:
    """For each pair, the log of the odds that it is a translation. No single pair counts for much."""
    left = 1 - _TRANSLATED**2
    return np.clip((target**2 - (target - _TRANSLATED * source) ** 2 / left - np.log(left)) / 2, -3, 3)


def _worst(values: Values) -> tuple[int, int, float]:
    """The start and the end of the run with the lowest sum, and how far below zero that is."""
    sums = np.concatenate([[0], values.cumsum()])
    falls = np.maximum.accumulate(sums) - sums
    end = int(falls.argmax())
    return int(sums[: end + 1].argmax()), end, float(falls[end])
