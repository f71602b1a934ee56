"""Raw sources into Parquet shards: paired, and without what is no translation, but otherwise unchanged."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from preprocess.corpus.alignment import Stretch, misaligned
from preprocess.corpus.shards import SHARD_ROWS, Destination, Rows, row_hashes, rows_digest, text_table
from preprocess.errors import DataError
from preprocess.ingest.markers import JOINED, MISSING, without_markers
from preprocess.ingest.vetting import VOUCH, check_sides, check_text, described, side_name
from preprocess.readers.base import Reading, Records, Skipped

MISALIGNED = "misaligned"
FLAWS = (MISALIGNED, MISSING, JOINED)
_SHARD_CHARACTERS, _MOST_NOTES = 30_000_000, 5


class Chunk(NamedTuple):
    pairs: pa.Table
    """The columns are `source`, `target`, and `target_2` onwards for further references."""
    skipped: list[Skipped]
    read: int
    notes: list[str]
    """A description of each misaligned stretch that was dropped."""


def stage(reading: Reading, records: Records, destination: Destination) -> Rows:
    hashes, notes, dropped, read, kept = list[bytes](), list[str](), Counter[str](), 0, 0
    for number, chunk in enumerate(vetted(reading, records)):
        if len(chunk.pairs):
            destination.shard(len(hashes)).write(chunk.pairs)
            hashes.append(row_hashes(chunk.pairs))
        destination.write_dropped(number, [(each.reason, *each.cells) for each in chunk.skipped])
        dropped.update(each.reason for each in chunk.skipped)
        read, kept, notes = read + chunk.read, kept + len(chunk.pairs), notes + chunk.notes
    return Rows(rows_digest(hashes), read, kept, dropped, notes=notes[:_MOST_NOTES])


def vetted(reading: Reading, records: Records) -> Iterator[Chunk]:
    """Check a source and drop its flaws, for a launch and for `init`. It may be refused even after its last chunk."""
    if reading.source.only_side:
        yield from _blind(reading, records)
        return
    is_trusted = reading.source.checked or reading.source.builtin
    stretches, dropped, filled, whole, before = list[Stretch](), Counter[str](), np.zeros(2, bool), 0, 0
    for pairs, skipped, read in _chunks(reading, records):
        has_text = _has_text(pairs)
        if not (is_trusted or whole) and has_text.all(0).any():
            check_sides(pairs, reading)
        found = [] if is_trusted else misaligned(pairs)
        is_kept = np.ones(len(pairs), bool)
        for each in found:
            is_kept[each.first : each.last + 1] = False
        found = [each._replace(first=before + each.first, last=before + each.last) for each in found]
        skipped += [Skipped(MISALIGNED, [*row.values()]) for row in pairs.filter(~is_kept).to_pylist()]
        dropped.update(each.reason for each in skipped)
        stretches, filled, before = stretches + found, filled | has_text.any(1), before + len(pairs)
        whole += int(has_text[:, is_kept].all(0).sum())
        yield Chunk(pairs.filter(is_kept), skipped, read, [*map(described, found)])
    if stretches and (reading.split != "train" or dropped[MISALIGNED] > whole):
        longest = max(stretches, key=lambda each: each.last - each.first)
        raise DataError(f"{reading.source}: {described(longest)}; or, {VOUCH}")
    if not whole:
        if filled.sum() == 1:
            raise DataError(f"{side_name(reading, int(filled.argmin()))} is blank throughout; give one that has text")
        reasons = "".join(f" ({count} {why})" for why, count in dropped.items())
        reasons = reasons or (" with both sides" if before else "")
        raise DataError(f"{reading.source}: holds no pairs{reasons}; give a {reading.split} source that does")


def _blind(reading: Reading, records: Records) -> Iterator[Chunk]:
    """Check a set of one side. No line is dropped or changed."""
    pairs, side = _table([each for each in records if not isinstance(each, Skipped)], reading), reading.source.only_side
    if not _has_text(pairs).any():
        raise DataError(f"{reading.file} is blank throughout; give one that has text")
    if not reading.source.checked:
        code = reading.codes[side == "target"]
        check_text(pairs[side].to_pylist(), replace(reading, codes=(code, code)))
    yield Chunk(pairs, [], len(pairs), [])


def _has_text(pairs: pa.Table) -> NDArray[np.bool_]:
    """Two masks: the pairs that have text in their source, and those that have text in any reference."""
    source, *references = (pc.match_substring_regex(side, r"\S").to_numpy() for side in pairs.columns)
    return np.array([source, np.any(references, axis=0)], bool)


def _chunks(reading: Reading, records: Records) -> Iterator[tuple[pa.Table, list[Skipped], int]]:
    """Yield a shard's worth of pairs at a time, with the skipped records and the number of all records."""
    pairs, skipped, count, size = list[tuple[str, ...]](), list[Skipped](), 0, 0
    for record in records if reading.source.builtin else without_markers(records):
        if not isinstance(record, Skipped):
            pairs.append(record)
            size += len(record[0]) + len(record[1])
        else:
            skipped.append(record)
            size += sum(map(len, record.cells))
            if reading.split != "train" and record.reason in FLAWS:  # other systems' outputs go by the line
                pairs.append(("",) * len(record.cells))
        if (count := count + 1) == SHARD_ROWS or size > _SHARD_CHARACTERS:
            yield _table(pairs, reading), skipped, count
            pairs, skipped, count, size = [], [], 0, 0
    yield _table(pairs, reading), skipped, count


def _table(pairs: list[tuple[str, ...]], reading: Reading) -> pa.Table:
    # A format that allows a newline within a sentence means a space by it.
    sides = [[text.replace("\n", " ") for text in side] for side in zip(*pairs, strict=True)]
    source, target, *others = sides or [[], []]
    try:
        return text_table(source=source, target=target, **{f"target_{n}": side for n, side in enumerate(others, 2)})
    except UnicodeEncodeError as error:
        raise DataError(f"{reading.source}: {error.object[:60]!r} holds half a character; mend it") from None
