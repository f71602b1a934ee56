"""The presentation of each kind, by the name that a launch or a results file records."""

from collections.abc import Collection, Sequence

from results_store.analysis.seed_groups import SeedGroup
from results_store.grouping import grouped
from results_store.report.conclusions.questions import Question
from results_store.report.kinds.base import Presentation
from results_store.report.kinds.fewshot import FewshotPresentation
from results_store.report.kinds.from_scratch import BilingualPresentation, MultilingualPresentation
from results_store.report.kinds.script_switch import ScriptSwitchPresentation

PRESENTATIONS: dict[str, Presentation] = {
    "bilingual": BilingualPresentation(),
    "multilingual": MultilingualPresentation(),
    "fewshot": FewshotPresentation(),
    "script_switch": ScriptSwitchPresentation(),
}
"""A child comes after its parents. `orchestrator.kinds.registry` adds those of any further kinds."""


def presentation_of(kind: str) -> Presentation:
    return PRESENTATIONS.get(kind) or Presentation()


def likely_kind(experiment: str, axes: Collection[str]) -> str:
    """Of a row that does not state its kind. A child has its parents' axes too, so the last to fit is taken."""
    fitting = [kind for kind, presentation in PRESENTATIONS.items() if presentation.own_axis in axes]
    return fitting[-1] if fitting else "multilingual" if experiment == "multilingual" else "bilingual"


def questions(settings: Sequence[SeedGroup]) -> list[Question]:
    """Of finished settings. A question that they cannot answer is left out."""
    asked: list[Question] = []
    for kind, own in grouped(settings, lambda each: each.first.kind).items():
        asked += presentation_of(kind).study_questions(own, [each for each in settings if each.first.kind != kind])
    for experiment, own in grouped(settings, lambda each: each.first.experiment).items():
        asked += presentation_of(own[0].first.kind).questions(experiment, own)
    return [question for question in asked if question.contrasts]
