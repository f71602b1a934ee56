"""A system's score on resampled test sets. Systems of one test set are resampled alike, which pairs them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from results_store.scoring.metric import Metric, Scores, Statistics

RESAMPLES = 1000
_SEED = 12345  # sacreBLEU's, so that the resamples are its own


def resampled_by_seed(metric: Metric, seeds: Sequence[Statistics]) -> Scores:
    """Return the scores with a row for each resample, and a column for each seed."""
    statistics = np.hstack(seeds)
    # Single precision is exact for small counts, and twice as fast.
    is_small = statistics.dtype.kind == "i" and len(statistics) * int(statistics.max()) < 1 << 24
    dtype = np.float32 if is_small else np.float64
    sums = (_draws(len(statistics), dtype) @ statistics.astype(dtype)).astype(np.float64)
    return corpus_scores(metric, sums.reshape(RESAMPLES * len(seeds), -1)).reshape(RESAMPLES, -1)


def corpus_scores(metric: Metric, sums: Scores) -> Scores:
    """Return sacreBLEU's score for each row of summed statistics. Its own function takes one row at a time."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(100 * metric.from_sums(sums), nan=0, posinf=0)


@lru_cache(maxsize=8)
def _draws(sentences: int, dtype: type[np.floating]) -> NDArray[np.floating]:
    """Return how often each resample holds each sentence."""
    chosen = np.random.default_rng(_SEED).choice(sentences, size=(RESAMPLES, sentences), replace=True)
    return np.array([np.bincount(row, minlength=sentences) for row in chosen], dtype=dtype)
