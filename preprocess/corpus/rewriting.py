"""Steps that rewrite every row, and keep the rows."""

from collections.abc import Sequence

import pyarrow as pa

from preprocess.corpus.shards import HASH_BYTES, Destination, Rows, Shard, row_hashes, rows_digest, text_table
from preprocess.text.normalisation import first_references, normalise
from preprocess.text.switching import mix_words, switch_words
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


def mix_corpus(
    shards: Sequence[Shard], language: str, usual: str, other: str, share: float, seed: int, into: Destination
) -> Work[Rows]:
    return _rewrite(shards, job(mix_words, language, usual, other, share, seed), into)


def reverse_held_out(shards: Sequence[Shard], target: str, punctuation: bool, into: Destination) -> Work[Rows]:
    """A dev or test set as it was given, for a model that reads its first reference and writes its source."""
    return rewritten([job(_reverse, shard, target, punctuation, into.shard(n)) for n, shard in enumerate(shards)])


def _reverse(shard: Shard, target: str, punctuation: bool, into: Shard) -> bytes:
    sources, *references = (column.to_pylist() for column in shard.read().columns)
    first = first_references(references)
    into.write(pairs := text_table(source=normalise(first, target, punctuation=punctuation), target=sources))
    return row_hashes(pairs)


def _rewrite(shards: Sequence[Shard], change: Job, into: Destination) -> Work[Rows]:
    return rewritten([job(_rewrite_shard, shard, change, into.shard(number)) for number, shard in enumerate(shards)])


def rewritten(jobs: list[Job]) -> Work[Rows]:
    """Each job writes a shard, and gives the hashes of its rows."""
    hashes = yield jobs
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
