"""Staged training pairs into clean shards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from preprocess.errors import DataError
from preprocess.filters import REASONS, failed_filters
from preprocess.leaks import HeldOutText, leaked
from preprocess.normalisation import normalise
from preprocess.settings import CleanSettings
from preprocess.shards import Destination, Rows, Shard, row_hashes, rows_digest, text_table
from preprocess.work import Work, job

_KEPT = len(REASONS)


@dataclass(frozen=True)
class Cleaning:
    language: str
    target: str
    settings: CleanSettings
    own_sets: HeldOutText
    reserved_sets: HeldOutText


def clean_training(staged: Sequence[Shard], cleaning: Cleaning, destination: Destination) -> Work[Rows]:
    """Workers screen the shards, the driver finds duplicates among their hashes, and workers write what is kept."""
    screened = [destination.shard(number, "screened") for number in range(len(staged))]
    results = yield [job(_screen, raw, cleaning, normal) for raw, normal in zip(staged, screened, strict=True)]
    verdicts = np.concatenate([verdict for verdict, _ in results])
    hashes = np.frombuffer(b"".join(part for _, part in results), np.uint64).reshape(-1, 2)
    ends = np.cumsum([len(verdict) for verdict, _ in results])
    results.clear()
    if cleaning.settings.drop_duplicates:
        verdicts[_repeats(hashes, np.flatnonzero(verdicts == _KEPT))] = REASONS.index("duplicate")
    *counts, kept = np.bincount(verdicts, minlength=_KEPT + 1).tolist()
    dropped = {reason: count for reason, count in zip(REASONS, counts, strict=True) if count}
    if not kept:
        reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.items())
        raise DataError(f"cleaning leaves no training pair for {cleaning.language} ({reasons})")
    parts = enumerate(zip(screened, np.split(verdicts, ends[:-1]), strict=True))
    yield [job(_select, shard, part.tobytes(), destination, number) for number, (shard, part) in parts]
    return Rows(rows_digest([hashes[verdicts == _KEPT].tobytes()]), len(verdicts), kept, dropped)


def _screen(raw: Shard, cleaning: Cleaning, normal: Shard) -> tuple[NDArray[np.uint8], bytes]:
    given, punctuation = raw.read(), cleaning.settings.punctuation
    pairs = text_table(
        source=normalise(given["source"].to_pylist(), cleaning.language, punctuation=punctuation),
        target=normalise(given["target"].to_pylist(), cleaning.target, punctuation=punctuation),
    )
    failures = dict(failed_filters(pairs, (cleaning.language, cleaning.target), cleaning.settings))
    failures["leaked"] = leaked(pairs, cleaning.own_sets, cleaning.reserved_sets)
    verdicts = np.select(list(failures.values()), [*map(REASONS.index, failures)], _KEPT).astype(np.uint8)
    normal.write(pairs)
    return verdicts, row_hashes(pairs)


def _repeats(hashes: NDArray[np.uint64], among: NDArray[np.intp]) -> NDArray[np.intp]:
    """The rows whose hash an earlier row has."""
    order = among[np.lexsort(hashes[among].T)]  # stable, so the first of equals stays first
    ordered = hashes[order]
    return order[1:][(ordered[1:] == ordered[:-1]).all(axis=1)]


def _select(screened: Shard, verdicts: bytes, destination: Destination, number: int) -> None:
    destination.shard(number).write(screened.read().filter(np.frombuffer(verdicts, np.uint8) == _KEPT))
    screened.remove()
