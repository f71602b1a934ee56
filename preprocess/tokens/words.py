"""Word counts. BPE never looks across a space, so they are all that a vocabulary needs of a corpus."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from preprocess.corpus.shards import Destination, Shard
from preprocess.tokens.vocabulary import Vocabulary
from preprocess.work import Work, job

SIDES = ("source", "target")


def count_words(corpus: Sequence[Shard], into: Destination) -> Work[None]:
    """Write a shard for each of `SIDES`, with the columns `word` and `count`."""
    yield [job(count_side, tuple(corpus), side, into.shard(number)) for number, side in enumerate(SIDES)]


def add_counts(tables: Iterable[pa.Table]) -> pa.Table:
    summed = pa.concat_tables(tables).group_by("word", use_threads=False).aggregate([("count", "sum")])
    return pa.table({"word": summed["word"], "count": summed["count_sum"]})


def count_side(corpus: tuple[Shard, ...], side: str, into: Shard) -> int:
    """Write one side's counted words, in order, and return the number of distinct ones."""
    parts = []
    for shard in corpus:
        counted = pc.value_counts(pc.list_flatten(pc.split_pattern(shard.read([side])[side], " ")))
        parts.append(pa.table({"word": counted.field("values"), "count": counted.field("counts")}))
        if len(parts) == 32:  # bounds the memory, at the price of few merges
            parts = [add_counts(parts)]
    into.write(words := add_counts(parts).sort_by("word"))
    return len(words)


def count_tokens(words: Shard, model: bytes) -> tuple[list[int], int]:
    """How often each id of a vocabulary occurs in counted words, and how many words there are."""
    table, vocabulary = words.read(), Vocabulary(model)
    ids, lengths = vocabulary.encode_array(table["word"].combine_chunks())
    counts = table["count"].to_numpy()
    return np.bincount(ids, counts.repeat(lengths), len(vocabulary.pieces)).astype(int).tolist(), int(counts.sum())
