"""A system's score on resampled test sets. Systems of one test set are resampled alike, which pairs them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from results_store.scoring.metric import Scores
from results_store.scoring.registry import METRIC_BY_NAME, MetricName

RESAMPLES = 1000
_SEED = 12345  # sacreBLEU's, so that the resamples are its own


def resampled_scores(metric: MetricName, statistics: NDArray[np.int32]) -> Scores:
    return mean_resampled_scores(metric, [statistics])


def mean_resampled_scores(metric: MetricName, seeds: Sequence[NDArray[np.int32]]) -> Scores:
    """Over several seeds' statistics, in one pass over the draws."""
    statistics = np.hstack(seeds)
    is_small = len(statistics) * int(statistics.max()) < 1 << 24  # then single precision is exact, and twice as fast
    dtype = np.float32 if is_small else np.float64
    sums = (_draws(len(statistics), dtype) @ statistics.astype(dtype)).astype(np.float64)
    return corpus_scores(metric, sums.reshape(RESAMPLES * len(seeds), -1)).reshape(RESAMPLES, -1).mean(1)


def corpus_scores(metric: MetricName, sums: Scores) -> Scores:
    """sacreBLEU's score for each row of summed statistics. Its own function takes one row at a time."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(100 * METRIC_BY_NAME[metric].from_sums(sums), nan=0, posinf=0)


@lru_cache(maxsize=4)
def _draws(sentences: int, dtype: type[np.floating]) -> NDArray[np.floating]:
    """How often each resample holds each sentence."""
    chosen = np.random.default_rng(_SEED).choice(sentences, size=(RESAMPLES, sentences), replace=True)
    return np.array([np.bincount(row, minlength=sentences) for row in chosen], dtype=dtype)
