"""Sentences that mix two scripts."""

from collections.abc import Iterator

from preprocess.text.sizes import magnitude
from results_store.analysis.seed_groups import SeedGroup, varying
from results_store.report.conclusions.comparisons import Contrast, Side
from results_store.report.conclusions.questions import Question, by_place, by_value
from results_store.report.kinds.base import Layout, Presentation
from results_store.report.wording import value_words


class ScriptSwitchPresentation(Presentation):
    layout = Layout(columns=("share",), sections=(), bold=None)
    own_axis = "share"
    noun = "tests on mixed scripts"
    has_samples = False

    def questions(self, experiment: str, settings: list[SeedGroup]) -> Iterator[Question]:
        text = f"How far does switching scripts hurt? ({experiment})"
        yield Question(f"{experiment}/switching", text, [*_shares(settings)])


def _shares(settings: list[SeedGroup]) -> Iterator[Contrast]:
    """The next share and the largest, against the smallest."""
    for place, own in by_place(settings, [axis for axis in varying(settings) if axis != "share"]).items():
        shares = sorted(by_value(own, "share").items(), key=lambda item: magnitude(item[0]))
        base, *others = (
            Side(f"share {share}", candidates, value_words("share", share)) for share, candidates in shares
        )
        for side in others[:1] + others[1:][-1:]:
            yield Contrast(place, side, base)
