"""Bilingual and multilingual models: the paper's Table 2."""

from collections.abc import Iterator, Sequence

from results_store.analysis.seed_groups import SeedGroup
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Contrast, Side
from results_store.report.conclusions.questions import Question, by_place
from results_store.report.kinds.base import Layout, Presentation


class BilingualPresentation(Presentation):
    noun = "bilingual models"
    unasked_axes = ()


class MultilingualPresentation(Presentation):
    layout = Layout(columns=("language", "temperature"))
    noun = "multilingual models"
    own_axis = "temperature"
    unasked_axes = ()
    has_heat_map = True

    def study_questions(self, own: Sequence[SeedGroup], others: Sequence[SeedGroup]) -> Iterator[Question]:
        bilingual = [each for each in others if each.first.kind == "bilingual"]
        experiments = grouped(own, lambda each: each.first.experiment).items()
        contrasts = [each for name, settings in experiments for each in _against_bilingual(name, settings, bilingual)]
        yield Question("multilinguality", "Does multilinguality help?", contrasts)

    def against_overlap(self, settings: Sequence[SeedGroup]) -> tuple[Sequence[SeedGroup], str]:
        return settings, ""


def _against_bilingual(experiment: str, own: list[SeedGroup], bilingual: list[SeedGroup]) -> Iterator[Contrast]:
    for place, both in by_place(own + bilingual).items():
        together = [each for each in both if each.first.experiment == experiment]
        alone = [each for each in both if each.first.experiment != experiment]
        if together and (alone := [each for each in alone if each.first.bleu == together[0].first.bleu]):
            names = "/".join(dict.fromkeys(each.first.experiment for each in alone))
            yield Contrast(place, _side("multilingual", experiment, together), _side("bilingual", names, alone))


def _side(kind: str, name: str, candidates: Sequence[SeedGroup]) -> Side:
    return Side(name, candidates, f"{kind} training" + ("" if name == kind else f" ({name})"))
