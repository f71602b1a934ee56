"""How a translation of a dev or test set is stored, whoever made it."""

from results_store.storage.artifact import Artifact, Attempt
from results_store.storage.records import HYPOTHESES, REFERENCES, SOURCES, EvaluationRecord
from results_store.storage.step import digest_of


def commit_translation(
    attempt: Attempt, sources: list[str], hypotheses: list[str], references: list[list[str]], record: EvaluationRecord
) -> Artifact:
    """Its digest covers what a score depends on, so equal translations share their scores."""
    attempt.write_lines(SOURCES, sources)
    attempt.write_lines(HYPOTHESES, hypotheses)
    for number, reference in enumerate(references, 1):
        attempt.write_lines(f"{REFERENCES}.{number}.txt", reference)
    return attempt.commit(digest_of([hypotheses, references]), record)
