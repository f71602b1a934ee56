"""Text for a teacher to translate, in small shards, and the pairs that are made of its translations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from preprocess.corpus.leaks import LEAKED, HeldOutText
from preprocess.corpus.monolingual import held_out_lines
from preprocess.corpus.shards import (
    HASH_BYTES,
    SHARD_ROWS,
    Destination,
    Rows,
    Shard,
    has_other_target,
    row_hashes,
    rows_digest,
    text_table,
)
from preprocess.text.normalisation import normalise
from preprocess.work import Work, job

SHARD_SENTENCES = 2000
"""The most that a teacher translates in one step, and so the most that a kill loses for each worker."""
_MIXED = 8
"""So many shards of a corpus, taken from all over it, are shuffled together. That bounds the memory."""
_RUN, _LOOPING = 6, 0.4
"""A translation loops if the share of its runs of 6 characters that are repeats is 0.4 above its source's."""
_ORDER = 5  # a stream of random numbers; training has the others


def shuffle(corpus: Sequence[Shard], column: str, into: Destination) -> Work[tuple[str, list[int]]]:
    """Write a column's distinct sentences in the order of their hashes. Give the digest, and each shard's size."""
    groups, room = -(-len(corpus) // _MIXED), _MIXED * SHARD_ROWS // SHARD_SENTENCES
    jobs = [job(_shuffle, tuple(corpus[n::groups]), column, SHARD_SENTENCES, into, n * room) for n in range(groups)]
    written = [each for group in (yield jobs) for each in group]
    return rows_digest(digest.encode() for digest, _ in written), [size for _, size in written]


def _shuffle(shards: tuple[Shard, ...], column: str, size: int, into: Destination, first: int) -> list[tuple[str, int]]:
    text = pa.concat_tables(_side(shard.read(), column) for shard in shards)
    hashes = np.frombuffer(b"".join(map(row_hashes, text.to_batches(size))), f"V{HASH_BYTES}")
    order, written = np.unique(hashes, return_index=True)[1], []
    text = text.combine_chunks()
    for number, rows in enumerate(np.array_split(order, -(-len(order) // size)) if len(order) else (), first):
        into.shard(number).write(text.take(rows))
        written.append((rows_digest([hashes[rows].tobytes()]), len(rows)))
    return written


def _side(pairs: pa.Table, column: str) -> pa.Table:
    """A teacher that reads the target is given no text of a third language."""
    if column == "target":
        pairs = pairs.filter(pc.invert(has_other_target(pairs)))
    return pa.table({"source": pairs[column]})


class Pick(NamedTuple):
    text: int
    shard: int
    size: int
    """The number of the shard's sentences that are taken."""


def picks(sizes: Sequence[Sequence[int]], wanted: int | None, seed: int) -> list[Pick]:
    """Take so many sentences, or all, from texts whose shards have these sizes. A text is used up before the next.

    The seed orders the shards, so a smaller sample lies within a larger, and few shards need translating for it.
    """
    left, found = sum(map(sum, sizes)) if wanted is None else wanted, []
    for text, own in enumerate(sizes):
        for shard in np.random.default_rng([seed, _ORDER, text]).permutation(len(own)).tolist():
            if count := min(left, own[shard]):
                found.append(Pick(text, shard, count))
                left -= count
    return sorted(found)


class Translated(NamedTuple):
    sentences: Shard
    translations: Shard
    size: int


@dataclass(frozen=True)
class Pairing:
    """How sentences and their translations become training pairs."""

    written: str
    """The language of the translations."""
    writes_sources: bool
    """Whether the translations are the pairs' `source` column, which is the corpus's language."""
    held_out: HeldOutText
    seed: int


def write_pairs(translated: Sequence[Translated], pairing: Pairing, into: Destination) -> Work[Rows]:
    step = SHARD_ROWS // SHARD_SENTENCES
    groups = [tuple(translated[start : start + step]) for start in range(0, len(translated), step)]
    results = yield [job(_write_pairs, group, pairing, into, number) for number, group in enumerate(groups)]
    read, dropped = sum(each.size for each in translated), sum((counts for _, counts in results), Counter[str]())
    return Rows(rows_digest(digest.encode() for digest, _ in results), read, read - dropped.total(), dropped)


def _write_pairs(
    group: tuple[Translated, ...], pairing: Pairing, into: Destination, number: int
) -> tuple[str, Counter[str]]:
    sentences, translations = list[str](), list[str]()
    for each in group:
        given, written = each.sentences.read()["source"], each.translations.read()["translation"]
        rows = np.sort(np.random.default_rng([pairing.seed, _ORDER]).permutation(len(given))[: each.size])
        sentences += given.take(rows).to_pylist()
        translations += written.take(rows).to_pylist()
    translations = normalise(translations, pairing.written, punctuation=pairing.held_out.punctuation)
    are_held_out = held_out_lines(translations, pairing.held_out)
    flaws = [
        LEAKED if is_held_out else flaw(sentence, translation)
        for sentence, translation, is_held_out in zip(sentences, translations, are_held_out, strict=True)
    ]
    sources, targets = (translations, sentences) if pairing.writes_sources else (sentences, translations)
    pairs = text_table(source=sources, target=targets).filter([not each for each in flaws])
    into.shard(number).write(pairs)
    dropped = [row for row in zip(flaws, sources, targets, strict=True) if row[0]]
    into.write_dropped(number, dropped)
    return rows_digest([row_hashes(pairs)]), Counter(why for why, _, _ in dropped)


def flaw(sentence: str, translation: str) -> str:
    """Say why a translation is of no use to a student, or give an empty string."""
    if not translation:
        return "empty"
    if "".join(translation.casefold().split()) == "".join(sentence.casefold().split()):
        return "copied"
    repeats = _repeats(translation)
    return "looping" if repeats > _LOOPING and repeats > _repeats(sentence) + _LOOPING else ""


def _repeats(line: str) -> float:
    runs = [line[start : start + _RUN] for start in range(len(line) - _RUN + 1)]
    return 1 - len(set(runs)) / len(runs) if runs else 0
