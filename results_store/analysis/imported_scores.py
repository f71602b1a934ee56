"""Where the sentence scores of an imported metric are kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from results_store.storage.step import Inputs, Step
from results_store.studies.sentences import given_set


@dataclass(frozen=True, eq=False)
class ImportedScore(Step):
    """Tied to the sources by the set as given, and to the hypotheses and references by the translation's digest."""

    name: str
    translation: Step

    kind = "score"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"imported": self.name}

    def inputs(self) -> Inputs:
        return {"evaluation": self.translation, "given": given_set(self.translation)}
