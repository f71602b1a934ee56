"""A corpus's source side in Latin letters. Romanisers are slow, so each distinct word is romanised once."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from preprocess.corpus.rewriting import rewrite
from preprocess.corpus.shards import Destination, Rows, Shard, read_all, text_table
from preprocess.text.spelling import respelt
from preprocess.tokens.words import count_side
from preprocess.work import Work, job

_WORDS_AT_ONCE = 25_000


def romanise_corpus(corpus: Sequence[Shard], language: str, script: str, into: Destination) -> Work[Rows]:
    words = into.shard(0, "words")
    (count,) = yield [job(count_side, tuple(corpus), "source", words)]
    lexicon = tuple(into.shard(number, "lexicon") for number in range(count // _WORDS_AT_ONCE + 1))
    yield [job(_romanise, words, n * _WORDS_AT_ONCE, language, script, part) for n, part in enumerate(lexicon)]
    rows = yield from rewrite([(shard, partial(_look_up, lexicon)) for shard in corpus], into)
    for shard in (words, *lexicon):
        shard.remove()
    return rows


def _romanise(words: Shard, start: int, language: str, script: str, into: Shard) -> None:
    some = words.read(["word"])["word"].slice(start, _WORDS_AT_ONCE).to_pylist()
    into.write(text_table(word=some, romanised=respelt(some, language, script)))


def _look_up(lexicon: tuple[Shard, ...], pairs: pa.Table) -> pa.Table:
    table = read_all(lexicon)
    by_line = pc.split_pattern(pairs["source"].combine_chunks(), " ")
    words = by_line.flatten().dictionary_encode()
    # Hashing the shard's words, and not the whole lexicon, keeps this cheap for a large corpus.
    table = table.filter(pc.is_in(table["word"], words.dictionary))
    romanised = table["romanised"].take(pc.index_in(words.dictionary, table["word"])).combine_chunks()
    lines = pc.binary_join(pa.ListArray.from_arrays(by_line.offsets, romanised.take(words.indices)), " ")
    return pairs.set_column(0, "source", lines)
