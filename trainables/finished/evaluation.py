"""A stored model's translation of a dev or test set."""

import time
from collections.abc import Callable

from preprocess.corpus.shards import row_hashes, rows_digest, text_table
from preprocess.text.normalisation import first_references, normalise
from preprocess.text.scripts import ORIGINAL
from preprocess.text.spelling import respelt
from results_store.storage.artifact import Artifact
from results_store.storage.evaluations import commit_translation, stored_as_written
from results_store.storage.records import AS_WRITTEN, HYPOTHESES, ROUND_TRIP, STARTS, EvaluationRecord
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.trial import is_pretrained
from trainables.decoding.mbr import with_dev_length
from trainables.decoding.translator import Translation, Translator
from trainables.pretrained.naming import Naming
from trainables.settings import DecodeSettings
from trainables.steps import Translating
from trainables.stored import load_sentences


def evaluate(step: Translating, view: View, translator: Translator, log: Callable[[str], None]) -> None:
    sources, references = load_sentences(view.get(step.sentences))
    started, output = time.perf_counter(), step.output
    decode = search_settings(step, view)
    blind = _while_blind(step, view, sources)
    translation = _stored(blind) if blind else translator.translate(sources, step.direction, decode)
    corpus_side, further = sources, {}
    if output:
        normal = normalise(references[0], output.language, punctuation=output.punctuation)
        corpus_side = respelt(normal, output.language, output.script)
        if output.script != ORIGINAL:
            further = {AS_WRITTEN: translation.as_written, ROUND_TRIP: output.restored(corpus_side)}
    record = EvaluationRecord(
        settings={**step.settings(), "decode": decode.model_dump(mode="json"), **_starts(step, view)},
        machine=translator.machine(),
        sentences=len(sources),
        truncated_sources=len(translation.truncated),
        unfinished_hypotheses=len(translation.unfinished),
        unknown_characters=translator.unknown_share(corpus_side),
        seconds=time.perf_counter() - started,
    )
    if blind:
        record = blind.facts(EvaluationRecord).model_copy(update={"unknown_characters": record.unknown_characters})
    if record.truncated_sources:
        log(f"warning: {record.truncated_sources} sentences were too long to be read whole, and were cut")
    with view.attempt(step) as attempt:
        for name, lines in further.items():
            attempt.write_lines(name, lines)
        commit_translation(attempt, sources, translation.hypotheses, references, record)


def _starts(step: Translating, view: View) -> dict[str, list[str]]:
    """How a pretrained model is told this direction, for the methods."""
    if not is_pretrained(step.model):
        return {}
    return {STARTS: list(Naming.of(view, step.model, getattr(step.model, "vocabulary", None)).start(step.direction))}


def search_settings(step: Translating, view: View) -> DecodeSettings:
    """Its `decode`, with the dev set's value for `mbr_length: dev`."""
    if not step.dev or step.decode.mbr_length != "dev":
        return step.decode
    sources, references = load_sentences(view.get(step.dev))
    return with_dev_length(step.decode, sources, first_references(references), step.direction)


def _while_blind(step: Step, view: View, sources: list[str]) -> Artifact | None:
    """Find the same system's translation of these sentences, from before their references came."""
    recipe, blind = view.required_recipe(step), text_table(source=sources, target=[""] * len(sources))
    inputs = recipe.inputs | {"sentences": [rows_digest([row_hashes(blind)])]}
    return view.made_from(recipe.model_copy(update={"inputs": inputs}))


def _stored(found: Artifact) -> Translation:
    return Translation(found.lines(HYPOTHESES), stored_as_written(found), [], [])
