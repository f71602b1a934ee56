"""Cleaning staged rows, which are training pairs or monolingual lines, and writing those that are kept."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from preprocess.corpus.detokenising import Guide, Rules, detokenised, rules_for
from preprocess.corpus.filters import REASONS, failed_filters
from preprocess.corpus.leaks import HeldOutText, leaked
from preprocess.corpus.shards import PLAIN, Destination, Rows, Shard, Treatment, row_hashes, rows_digest, text_table
from preprocess.errors import DataError
from preprocess.settings import CleanSettings
from preprocess.text.normalisation import normalise
from preprocess.work import Work, job

_KEPT = len(REASONS)


Failures = dict[str, NDArray[np.bool_]]
"""The rows that fail each filter, by the reason that they are counted under."""


class Sieve(Hashable, Protocol):
    @property
    def settings(self) -> CleanSettings: ...

    @property
    def languages(self) -> tuple[str, ...]:
        """The language of each column."""

    def judged(self, given: pa.Table) -> tuple[pa.Table, Failures]:
        """Normalise rows, and judge each by itself."""

    def nothing_left(self, reasons: str) -> str:
        """The error for when every row is dropped."""


@dataclass(frozen=True)
class Cleaning:
    language: str
    target: str
    """The language of the pairs' other side."""
    settings: CleanSettings
    own_sets: HeldOutText
    reserved_sets: HeldOutText

    @property
    def languages(self) -> tuple[str, ...]:
        return self.language, self.target

    def judged(self, given: pa.Table) -> tuple[pa.Table, Failures]:
        punctuation = self.settings.punctuation
        pairs = text_table(
            source=normalise(given["source"].to_pylist(), self.language, punctuation=punctuation),
            target=normalise(given["target"].to_pylist(), self.target, punctuation=punctuation),
        )
        failures = dict(failed_filters(pairs, self.languages, self.settings))
        return pairs, failures | {"leaked": leaked(pairs, self.own_sets, self.reserved_sets)}

    def nothing_left(self, reasons: str) -> str:
        return f"cleaning leaves no training pair for {self.language} ({reasons}); check the sources, or relax `clean`"


class StagedRows(NamedTuple):
    """A source's rows, and what is done with them."""

    shards: tuple[Shard, ...]
    sieve: Sieve
    treatment: Treatment = PLAIN


def clean(
    groups: Sequence[tuple[Sequence[StagedRows], int | None]], guide: Guide | None, destination: Destination
) -> Work[Rows]:
    """Workers screen the shards, the driver finds duplicates among their hashes, and workers write what is kept.

    Each group of sources may have a limit on the rows that it keeps. Of equal rows, the one with the most weight is
    kept, then one without a tag, and then the first. Without a `guide`, nothing is detokenised.
    """
    sources = [source for group, _ in groups for source in group]
    rules = (yield [job(_rules, source, guide) for source in sources]) if guide else [()] * len(sources)
    staged = [(shard, source, own) for source, own in zip(sources, rules, strict=True) for shard in source.shards]
    sieve, treatments = sources[0].sieve, [source.treatment for _, source, _ in staged]
    screened = [destination.shard(number, "screened") for number in range(len(staged))]
    results = yield [job(_screen, raw, each.sieve, own, screened[n]) for n, (raw, each, own) in enumerate(staged)]
    verdicts = np.concatenate([verdict for verdict, _, _ in results])
    hashes = np.frombuffer(b"".join(part for _, part, _ in results), np.uint64).reshape(-1, 2)
    mended = [counts for _, _, counts in results]
    ends = np.cumsum([len(verdict) for verdict, _, _ in results])
    results.clear()
    if sieve.settings.drop_duplicates:
        passed = np.flatnonzero(verdicts == _KEPT)
        by_shard = zip(treatments, np.split(passed, passed.searchsorted(ends[:-1])), strict=True)
        passed = np.concatenate([rows for _, rows in sorted(by_shard, key=lambda each: _precedence(each[0]))])
        verdicts[_repeats(hashes, passed)] = REASONS.index("duplicate")
    bounds = [0, *ends[np.cumsum([sum(len(each.shards) for each in group) for group, _ in groups]) - 1]]
    for (_, limit), (start, end) in zip(groups, pairwise(bounds), strict=True):
        if limit:  # by their hashes: a fixed random choice, which a higher limit only adds to
            left = start + np.flatnonzero(verdicts[start:end] == _KEPT)
            verdicts[left[hashes[left, 0].argsort(kind="stable")[limit:]]] = REASONS.index("over_limit")
    dropped, parts = _counts(verdicts), np.split(verdicts, ends[:-1])
    if not (kept := len(verdicts) - sum(dropped.values())):
        raise DataError(sieve.nothing_left(", ".join(f"{count} {reason}" for reason, count in dropped.items())))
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
    return Rows(digest, len(verdicts), kept, dropped, [*map(_counts, parts)], detokenised_by_shard=mended)


def _precedence(treatment: Treatment) -> tuple[float, bool]:
    return -treatment.weight, bool(treatment.tag)


def _counts(verdicts: NDArray[np.uint8]) -> dict[str, int]:
    counts = np.bincount(verdicts, minlength=_KEPT)[:_KEPT].tolist()
    return {reason: count for reason, count in zip(REASONS, counts, strict=True) if count}


def _rules(source: StagedRows, guide: Guide) -> tuple[Rules, ...]:
    sides = zip(("source", "target"), source.sieve.languages, strict=False)
    return tuple(rules_for(source.shards, column, language, guide) for column, language in sides)


def _screen(
    raw: Shard, sieve: Sieve, rules: tuple[Rules, ...], normal: Shard
) -> tuple[NDArray[np.uint8], bytes, dict[str, int]]:
    """Give each row's verdict and hash, and the number of lines in each language that were detokenised."""
    given, mended = raw.read(), {}
    for place, own in enumerate(rules):
        if own:
            lines = pa.array(detokenised(given[place].to_pylist(), own), pa.string())
            mended[sieve.languages[place]] = int(pc.not_equal(given[place], lines).to_numpy().sum())
            given = given.set_column(place, given.column_names[place], lines)
    rows, failures = sieve.judged(given)
    normal.write(rows)
    verdicts = np.select(list(failures.values()), [*map(REASONS.index, failures)], _KEPT)
    return verdicts.astype(np.uint8), row_hashes(rows), mended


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
