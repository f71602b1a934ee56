"""Cleaning staged training pairs, and writing those that are kept as shards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from preprocess.corpus.filters import REASONS, failed_filters
from preprocess.corpus.leaks import HeldOutText, leaked
from preprocess.corpus.shards import PLAIN, Destination, Rows, Shard, Treatment, row_hashes, rows_digest, text_table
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


def clean_training(
    sources: Sequence[tuple[Shard, Treatment]], cleaning: Cleaning, destination: Destination
) -> Work[Rows]:
    """Workers screen the shards, the driver finds duplicates among their hashes, and workers write what is kept.

    Of equal pairs, the one with the most weight is kept, then one without a tag, and then the first.
    """
    staged, treatments = zip(*sources, strict=True)
    screened = [destination.shard(number, "screened") for number in range(len(staged))]
    results = yield [job(_screen, raw, cleaning, normal) for raw, normal in zip(staged, screened, strict=True)]
    verdicts = np.concatenate([verdict for verdict, _ in results])
    hashes = np.frombuffer(b"".join(part for _, part in results), np.uint64).reshape(-1, 2)
    ends = np.cumsum([len(verdict) for verdict, _ in results])
    results.clear()
    if cleaning.settings.drop_duplicates:
        passed = np.flatnonzero(verdicts == _KEPT)
        by_shard = zip(treatments, np.split(passed, passed.searchsorted(ends[:-1])), strict=True)
        passed = np.concatenate([rows for _, rows in sorted(by_shard, key=lambda each: _precedence(each[0]))])
        verdicts[_repeats(hashes, passed)] = REASONS.index("duplicate")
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
    treated = yield [
        job(_select, shard, parts[number].tobytes(), treatments[number], destination, number)
        for number, shard in enumerate(screened)
    ]
    for shard in screened:
        shard.remove()
    digest = rows_digest(
        anew or plain[part == _KEPT].tobytes()
        for anew, plain, part in zip(treated, np.split(hashes, ends[:-1]), parts, strict=True)
    )
    return Rows(digest, len(verdicts), kept, dropped, [*map(_counts, parts)])


def _precedence(treatment: Treatment) -> tuple[float, bool]:
    return -treatment.weight, bool(treatment.tag)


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
    """The rows whose hash an earlier one of `among` has."""
    order = among[np.lexsort(hashes[among].T)]  # stable, so the first of equals stays first
    ordered = hashes[order]
    return order[1:][(ordered[1:] == ordered[:-1]).all(axis=1)]


def _select(screened: Shard, verdicts: bytes, treatment: Treatment, destination: Destination, number: int) -> bytes:
    """Write the kept pairs. Give their hashes if the treatment has changed them."""
    pairs, codes = screened.read(), np.frombuffer(verdicts, np.uint8)
    destination.shard(number).write(kept := treatment.applied(pairs.filter(codes == _KEPT)))
    sides = (column.to_pylist() for column in pairs.filter(codes != _KEPT).columns)
    destination.write_dropped(number, [*zip((REASONS[code] for code in codes[codes != _KEPT]), *sides, strict=True)])
    return b"" if treatment == PLAIN else row_hashes(kept)
