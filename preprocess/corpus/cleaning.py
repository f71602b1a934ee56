"""Cleaning staged training pairs, and writing those that are kept as shards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from preprocess.corpus.filters import REASONS, failed_filters
from preprocess.corpus.leaks import HeldOutText, leaked
from preprocess.corpus.shards import Destination, Rows, Shard, row_hashes, rows_digest, text_table
from preprocess.errors import DataError
from preprocess.settings import CleanSettings
from preprocess.text.normalisation import normalise
from preprocess.work import Work, job

_KEPT = len(REASONS)


@dataclass(frozen=True)
class Cleaning:
    language: str
    target: str
    settings: CleanSettings
    own_sets: HeldOutText
    reserved_sets: HeldOutText
    limit: int | None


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
    if cleaning.limit:
        # By their hashes: a fixed random choice, which a higher limit only adds to.
        left = np.flatnonzero(verdicts == _KEPT)
        verdicts[left[hashes[left, 0].argsort(kind="stable")[cleaning.limit :]]] = REASONS.index("over_limit")
    dropped, parts = _counts(verdicts), np.split(verdicts, ends[:-1])
    if not (kept := len(verdicts) - sum(dropped.values())):
        reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.items())
        raise DataError(
            f"cleaning leaves no training pair for {cleaning.language} ({reasons}); check the sources, or relax `clean`"
        )
    yield [job(_select, shard, parts[number].tobytes(), destination, number) for number, shard in enumerate(screened)]
    for shard in screened:
        shard.remove()
    digest = rows_digest([hashes[verdicts == _KEPT].tobytes()])
    return Rows(digest, len(verdicts), kept, dropped, [*map(_counts, parts)])


def _counts(verdicts: NDArray[np.uint8]) -> dict[str, int]:
    counts = np.bincount(verdicts, minlength=_KEPT)[:_KEPT].tolist()
    return {reason: count for reason, count in zip(REASONS, counts, strict=True) if count}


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
    pairs, codes = screened.read(), np.frombuffer(verdicts, np.uint8)
    destination.shard(number).write(pairs.filter(codes == _KEPT))
    sides = (column.to_pylist() for column in pairs.filter(codes != _KEPT).columns)
    destination.write_dropped(number, [*zip((REASONS[code] for code in codes[codes != _KEPT]), *sides, strict=True)])
