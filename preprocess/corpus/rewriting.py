"""Steps that rewrite the source side of every row, and keep the rows."""

from collections.abc import Sequence

import pyarrow as pa

from preprocess.corpus.shards import HASH_BYTES, Destination, Rows, Shard, row_hashes, rows_digest
from preprocess.text.normalisation import normalise
from preprocess.text.switching import switch_words
from preprocess.text.transliteration import transliterate
from preprocess.work import Job, Work, job


def normalise_held_out(shards: Sequence[Shard], language: str, punctuation: bool, into: Destination) -> Work[Rows]:
    """A dev or test set as a model reads it. The references stay as they were given."""
    return _rewrite(shards, job(_normalised, language, punctuation), into)


def transliterate_corpus(shards: Sequence[Shard], source: str, target: str, into: Destination) -> Work[Rows]:
    return _rewrite(shards, job(_transliterated, source, target), into)


def switch_corpus(
    shards: Sequence[Shard], source: str, target: str, share: float, seed: int, into: Destination
) -> Work[Rows]:
    return _rewrite(shards, job(switch_words, source, target, share, seed), into)


def _rewrite(shards: Sequence[Shard], change: Job, into: Destination) -> Work[Rows]:
    hashes = yield [job(_rewrite_shard, shard, change, into.shard(number)) for number, shard in enumerate(shards)]
    count = sum(map(len, hashes)) // HASH_BYTES
    return Rows(rows_digest(hashes), read=count, kept=count)


def _rewrite_shard(shard: Shard, change: Job, into: Shard) -> bytes:
    pairs = shard.read()
    sources = change.function(pairs["source"].to_pylist(), *change.arguments)
    pairs = pairs.set_column(0, "source", pa.array(sources, pa.string()))
    into.write(pairs)
    return row_hashes(pairs)


def _normalised(lines: list[str], language: str, punctuation: bool) -> list[str]:
    return normalise(lines, language, punctuation=punctuation)


def _transliterated(lines: list[str], source: str, target: str) -> list[str]:
    return [transliterate(line, source, target) for line in lines]
