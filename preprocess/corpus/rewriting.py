"""Writing a corpus again, shard by shard, with its pairs changed."""

from collections.abc import Callable, Sequence
from functools import partial

import pyarrow as pa

from preprocess.corpus.shards import HASH_BYTES, Destination, Rows, Shard, row_hashes, rows_digest, text_table
from preprocess.text.normalisation import first_references, normalise
from preprocess.work import Work, job

Change = Callable[[pa.Table], pa.Table]
"""A change turns a shard's pairs into new ones. A worker runs it, so it must be picklable."""


def rewrite(changes: Sequence[tuple[Shard, Change]], into: Destination) -> Work[Rows]:
    hashes = yield [job(_rewrite, shard, change, into.shard(n)) for n, (shard, change) in enumerate(changes)]
    count = sum(map(len, hashes)) // HASH_BYTES
    return Rows(rows_digest(hashes), read=count, kept=count)


def rewrite_sources(shards: Sequence[Shard], change: Callable[[list[str]], list[str]], into: Destination) -> Work[Rows]:
    """Change the source sentences, and leave the references as they were given."""
    return rewrite([(shard, partial(_with_sources, change)) for shard in shards], into)


def _rewrite(shard: Shard, change: Change, into: Shard) -> bytes:
    into.write(pairs := change(shard.read()))
    return row_hashes(pairs)


def _with_sources(change: Callable[[list[str]], list[str]], pairs: pa.Table) -> pa.Table:
    return pairs.set_column(0, "source", pa.array(change(pairs["source"].to_pylist()), pa.string()))


def reverse_pairs(target: str, punctuation: bool, pairs: pa.Table) -> pa.Table:
    sources, *references = (column.to_pylist() for column in pairs.columns)
    return text_table(source=normalise(first_references(references), target, punctuation=punctuation), target=sources)
