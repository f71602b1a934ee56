"""Raw sources into Parquet shards, unchanged but paired."""

from collections import Counter
from collections.abc import Iterator

from preprocess.corpus.dropped import write_dropped
from preprocess.corpus.shards import SHARD_ROWS, Destination, Rows, row_hashes, rows_digest, text_table
from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.registry import read

_SHARD_CHARACTERS = 30_000_000


def stage(reading: Reading, destination: Destination) -> Rows:
    """The columns are `source`, `target`, and `target_2` onwards for further references."""
    hashes: list[bytes] = []
    dropped: Counter[str] = Counter()
    kept, has_pair = 0, reading.split == "train"
    for number, (pairs, skipped) in enumerate(_chunks(read(reading))):
        if pairs:
            # A format that allows a newline within a sentence means a space by it.
            source, target, *others = ([text.replace("\n", " ") for text in side] for side in zip(*pairs, strict=True))
            try:
                table = text_table(source=source, target=target, **{f"target_{n}": s for n, s in enumerate(others, 2)})
            except UnicodeEncodeError as error:
                raise DataError(f"{reading.source}: {error.object[:60]!r} holds half a character; mend it") from None
            destination.shard(len(hashes)).write(table)
            hashes.append(row_hashes(table))
        write_dropped(destination, number, [(each.reason, *each.cells) for each in skipped])
        dropped.update(each.reason for each in skipped)
        kept += len(pairs)
        has_pair = has_pair or any(first.strip() and any(map(str.strip, rest)) for first, *rest in pairs)
    if not (kept and has_pair):
        reasons = " with both sides" if kept else "".join(f" ({count} {why})" for why, count in dropped.items())
        raise DataError(f"{reading.source}: holds no pairs{reasons}; give a {reading.split} source that does")
    return Rows(rows_digest(hashes), kept + dropped.total(), kept, dropped)


def _chunks(records: Records) -> Iterator[tuple[list[tuple[str, ...]], list[Skipped]]]:
    pairs: list[tuple[str, ...]] = []
    skipped: list[Skipped] = []
    size = 0
    for record in records:
        if isinstance(record, Skipped):
            skipped.append(record)
            size += sum(map(len, record.cells))
        else:
            pairs.append(record)
            size += len(record[0]) + len(record[1])
        if len(pairs) + len(skipped) == SHARD_ROWS or size > _SHARD_CHARACTERS:
            yield pairs, skipped
            pairs, skipped, size = [], [], 0
    yield pairs, skipped
