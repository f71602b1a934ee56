"""How a translation of a dev or test set is stored, whoever made it."""

from collections.abc import Mapping
from typing import Any

from preprocess.text.normalisation import first_references
from results_store.storage.artifact import Artifact, Attempt
from results_store.storage.records import AS_WRITTEN, HYPOTHESES, REFERENCES, SOURCES, EvaluationRecord
from results_store.storage.step import digest_of

_UNREFERENCED: dict[tuple[str, ...], list[int]] = {}


def commit_translation(
    attempt: Attempt, sources: list[str], hypotheses: list[str], references: list[list[str]], record: EvaluationRecord
) -> Artifact:
    """Store a translation. Its digest covers what a score depends on, so equal translations share their scores."""
    attempt.write_lines(SOURCES, sources)
    attempt.write_lines(HYPOTHESES, hypotheses)
    for number, reference in enumerate(references, 1):
        attempt.write_lines(f"{REFERENCES}.{number}.txt", reference)
    return attempt.commit(digest_of([hypotheses, references]), record)


def record_without_model(settings: Mapping[str, Any], sentences: int) -> EvaluationRecord:
    """The record of a translation that no model here made, of which nothing was measured."""
    unknown = dict.fromkeys(("truncated_sources", "unfinished_hypotheses", "unknown_characters", "seconds"), 0)
    return EvaluationRecord(settings=settings, machine=None, sentences=sentences, **unknown)


def stored_as_written(evaluation: Artifact) -> list[str]:
    """The hypotheses in the script and spelling that the model wrote. Only if that differs do they have a file."""
    return evaluation.lines(AS_WRITTEN if evaluation.names(AS_WRITTEN) else HYPOTHESES)


def stored_references(evaluation: Artifact) -> list[list[str]]:
    return [evaluation.lines(name) for name in evaluation.names(REFERENCES)]


def reference_checksums(evaluation: Artifact) -> tuple[str, ...]:
    return tuple(evaluation.manifest.files[name].sha256 for name in evaluation.names(REFERENCES))


def unreferenced_lines(evaluation: Artifact) -> list[int]:
    """The numbers, from 0, of the lines whose references are all blank. No score counts them."""
    if (key := reference_checksums(evaluation)) not in _UNREFERENCED:
        _UNREFERENCED[key] = [n for n, line in enumerate(first_references(stored_references(evaluation))) if not line]
    return _UNREFERENCED[key]
