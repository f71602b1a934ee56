"""Where the sentence scores of an imported metric are kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from results_store.scoring.metric import Statistics
from results_store.scoring.scores import stored_statistics
from results_store.storage.evaluations import unreferenced_lines
from results_store.storage.records import ScoreRecord
from results_store.storage.step import Inputs, Step
from results_store.storage.workspace import View
from results_store.studies.sentences import given_set


@dataclass(frozen=True, eq=False)
class ImportedScore(Step):
    """Sentence scores from outside. Its inputs tie them to the sources, the hypotheses and the references."""

    name: str
    translation: Step

    kind = "score"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"imported": self.name}

    def inputs(self) -> Inputs:
        return {"evaluation": self.translation, "given": given_set(self.translation)}


def imported_statistics(view: View, step: ImportedScore) -> Statistics:
    """Return the sentence statistics, with zeros for a line that has no reference."""
    statistics = stored_statistics(view.get(step))
    statistics[unreferenced_lines(view.get(step.translation))] = 0
    return statistics


def imported_score(view: View, step: ImportedScore) -> ScoreRecord:
    record = view.get(step).facts(ScoreRecord)
    if not unreferenced_lines(view.get(step.translation)):
        return record
    total, count = imported_statistics(view, step).sum(0)
    return ScoreRecord(score=total / max(count, 1), signature=record.signature)
