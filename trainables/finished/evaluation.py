"""A stored model's translation of a dev or test set."""

import time
from collections.abc import Callable

from preprocess.text.normalisation import normalise
from preprocess.text.scripts import ORIGINAL
from preprocess.text.spelling import respelt
from results_store.storage.evaluations import commit_translation
from results_store.storage.records import AS_WRITTEN, ROUND_TRIP, EvaluationRecord
from results_store.storage.workspace import View
from trainables.decoding.translator import Translator
from trainables.settings import MAX_POSITIONS
from trainables.steps import Translating
from trainables.stored import load_sentences


def evaluate(step: Translating, view: View, translator: Translator, log: Callable[[str], None]) -> None:
    sources, references = load_sentences(view.get(step.sentences))
    started, output = time.perf_counter(), step.output
    translation = translator.translate(sources, step.direction, step.decode)
    corpus_side, further = sources, {}
    if output:
        normal = normalise(references[0], output.language, punctuation=output.punctuation)
        corpus_side = respelt(normal, output.language, output.script)
        if output.script != ORIGINAL:
            further = {AS_WRITTEN: translation.as_written, ROUND_TRIP: output.restored(corpus_side)}
    record = EvaluationRecord(
        settings={**step.settings(), "decode": step.decode.model_dump(mode="json")},
        machine=translator.machine(),
        sentences=len(sources),
        truncated_sources=len(translation.truncated),
        unfinished_hypotheses=len(translation.unfinished),
        unknown_characters=translator.unknown_share(corpus_side),
        seconds=time.perf_counter() - started,
    )
    if record.truncated_sources:
        log(f"warning: {record.truncated_sources} sentences were cut to {MAX_POSITIONS} tokens")
    with view.attempt(step) as attempt:
        for name, lines in further.items():
            attempt.write_lines(name, lines)
        commit_translation(attempt, sources, translation.hypotheses, references, record)
