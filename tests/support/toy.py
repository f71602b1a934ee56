"""An invented language that a tiny model learns in seconds: each word has one English word, in the same order."""

import random
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from preprocess.corpus.shards import Destination, text_table
from preprocess.text.transliteration import transliterate
from preprocess.tokens.token_ids import IDS, OFFSETS, TokenIds, write_token_ids
from preprocess.tokens.vocabulary_training import CountedCorpus, VocabularyRecipe, train_vocabulary
from preprocess.tokens.words import count_words
from preprocess.work import run_together

LEXICON = dict(
    zip(
        ["कम", "पद", "फल", "दम", "मन", "नल", "जल", "घर", "रथ", "वन", "तट", "सच"],
        ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "ibis", "jay", "kiwi", "lark"],
        strict=True,
    )
)
SCRIPTS = {"gu": "gujarati", "bn": "bengali"}


def toy_pairs(count, seed=0, language="hi"):
    """Distinct pairs. The first 60 are for dev and test sets, and no later one of another language repeats them."""
    chance, pairs = random.Random(f"{language}{seed}"), {}
    while len(pairs) < count:
        words = chance.sample(list(LEXICON), chance.randint(4, 6))
        source = transliterate(" ".join(words), "devanagari", SCRIPTS.get(language, "devanagari"))
        target = " ".join(LEXICON[word] for word in words)
        if len(pairs) < 60 or target not in _held_out():
            pairs[source] = target
    return list(pairs.items())


@cache
def _held_out():
    return {target for language in ("gu", "hi", "mr", "bn", "ne") for _, target in toy_pairs(60, language=language)}


def finish(work):
    """Run a data step in this process, and return its outcome."""
    outcome = []

    def kept():
        outcome.append((yield from work))

    run_together([kept()], lambda jobs: [job.run() for job in jobs])
    return outcome[0]


def folder(path):
    path.mkdir(parents=True, exist_ok=True)
    return Destination(fs.LocalFileSystem(), str(path))


def as_shards(path, pairs, rows=1000):
    sources, targets = zip(*pairs, strict=True)
    table, shards = text_table(source=sources, target=targets), []
    for start in range(0, len(pairs), rows):
        shards.append(folder(path).shard(len(shards)))
        shards[-1].write(table.slice(start, rows))
    return tuple(shards)


def written_pairs(path):
    table = pa.concat_tables(pq.read_table(file) for file in sorted(path.glob("*.parquet")))
    return list(zip(table["source"].to_pylist(), table["target"].to_pylist(), strict=True))


def counted(path, pairs):
    into = folder(path / "words")
    finish(count_words(as_shards(path, pairs), into))
    return CountedCorpus((into.shard(0), into.shard(1)), len(pairs))


def learnt_from(corpus, size, *, largest=None, byte_fallback=False, unigram=False, auto_factor=4):
    recipe = VocabularyRecipe(size, 1.0, byte_fallback, unigram, auto_factor)
    return finish(train_vocabulary([corpus], recipe, largest or (size if isinstance(size, int) else 0)))


def vocabulary_of(path, pairs, size):
    return learnt_from(counted(path, pairs), size)


def token_ids_of(path, pairs, vocabulary):
    finish(write_token_ids(as_shards(path, pairs), vocabulary.model, folder(path)))
    return TokenIds(path / IDS, path / OFFSETS)
