"""The synthetic pairs that a trial's own model learns from."""

from collections.abc import Iterator

from results_store.storage.step import Step, members
from results_store.studies.trial import Trial


def synthetic_corpora(trial: Trial) -> list[Step]:
    """One for each direction that has any. Those of its ancestors do not count."""
    return [*_among(trial.model, "train")] if trial.trains else []


def _among(reader: Step, role: str) -> Iterator[Step]:
    for corpus in members(reader.inputs().get(role, ())):
        yield from members(corpus.inputs().get("synthetic", ()))
        yield from _among(corpus, "corpus")  # it is in another script
