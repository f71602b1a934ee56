"""Transfer to a new language: the paper's Table 4."""

from collections.abc import Sequence

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup
from results_store.report.kinds.base import Layout, Presentation


class FewshotPresentation(Presentation):
    layout = Layout(columns=("examples", "temperature"), sections=("script", "language"), bold="row")
    noun = "few-shot models"
    own_axis = "examples"

    def against_overlap(self, settings: Sequence[SeedGroup]) -> tuple[Sequence[SeedGroup], str]:
        fewest = min((each.at(["examples"])[0] for each in settings), key=magnitude)
        return [each for each in settings if each.at(["examples"]) == (fewest,)], f" with {fewest} examples"
