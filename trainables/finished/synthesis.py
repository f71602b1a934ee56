"""A teacher's translation of one shard of text."""

import time

from preprocess.corpus.shards import SHARDS, Destination, row_hashes, rows_digest, text_table
from results_store.storage.records import ShardRecord
from results_store.storage.workspace import View
from results_store.studies.sentences import corpus_table
from trainables.decoding.translator import Sampling, Translator
from trainables.finished.evaluation import search_settings
from trainables.settings import DecodeSettings
from trainables.teaching import TranslatingShard

_TOP = 10
"""A sample draws each token from so many of the likeliest. Drawing from all taught a student much less."""


def translate_shard(step: TranslatingShard, view: View, translator: Translator) -> None:
    text, started = view.get(step.whole.sentences), time.perf_counter()
    sentences = corpus_table(text, text.names(SHARDS)[step.number])["source"].to_pylist()
    lines = translations_of(sentences, step, search_settings(step.whole, view), translator)
    record = ShardRecord(machine=translator.machine(), sentences=len(lines), seconds=time.perf_counter() - started)
    with view.attempt(step) as attempt:
        Destination(attempt.folder.filesystem, attempt.folder.path).shard(0).write(
            table := text_table(translation=lines)
        )
        attempt.commit(rows_digest([row_hashes(table)]), record)


def translations_of(
    sentences: list[str], step: TranslatingShard, decode: DecodeSettings, translator: Translator
) -> list[str]:
    direction = step.whole.direction
    if step.draw is None:
        return translator.translate(sentences, direction, decode).hypotheses
    return [each.text for (each,) in translator.candidates(sentences, direction, decode, Sampling(1, step.draw, _TOP))]
