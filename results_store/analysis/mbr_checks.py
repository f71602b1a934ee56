"""The figures that stand beside chrF where translations were chosen by chrF, which flatters it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from results_store.analysis.results import Evidence, Result
from results_store.analysis.seed_groups import SeedGroup

RATIO = "length_ratio"
_CHRF = ("chrf", "chrf++")


@dataclass(frozen=True)
class Check:
    """A second metric, or the length ratio."""

    name: str
    label: str
    digits: int
    scores: Mapping[SeedGroup, Sequence[float]]
    """The figure of each seed, by the setting under chrF."""
    rescored: Mapping[SeedGroup, SeedGroup] = field(default_factory=dict)

    def mean(self, settings: Collection[SeedGroup]) -> float | None:
        """The mean over these settings, if all have the figure and were scored alike."""
        tokenisers = {own.scorer.tokenize for each in settings if (own := self.rescored.get(each))}
        is_whole = settings and all(map(self.scores.get, settings)) and len(tokenisers) < 2
        return fmean(fmean(self.scores[each]) for each in settings) if is_whole else None


def mbr_checks(settings: Iterable[SeedGroup]) -> list[Check]:
    """Return what a table of these settings must add: nothing, unless it has chrF scores of translations by MBR."""
    shown = [each for each in settings if each.finished]
    flattered = [each for each in shown if each.scorer.metric in _CHRF]
    if not any(_is_by_mbr(each.finished[0]) for each in flattered):
        return []
    ratios = {each: [*map(_length_ratio, each.evidence)] for each in shown}
    ratio = [Check(RATIO, "length ratio", 2, ratios)] if any(ratios.values()) else []
    return [*(_second_metric(flattered) if flattered == shown else []), *ratio]


def _is_by_mbr(result: Result) -> bool:
    if not (evidence := result.evidence):
        return str(result.axes.get("decode.mbr") or 0) != "0"
    model, translation = (each.manifest.recipe.settings for each in (evidence.stored_model, evidence.translation))
    return model.get("method") == "mbr" or bool(translation.get("decode", {}).get("mbr"))


def _length_ratio(evidence: Evidence) -> float:
    length, wanted = evidence.statistics("bleu")[:, :2].sum(0)
    return float(length / wanted) if wanted else 0.0


def _second_metric(settings: Sequence[SeedGroup]) -> list[Check]:
    """The first of the grid's metrics that is no chrF and that all have, or else BLEU. A results file may have none."""
    for name in (*settings[0].finished[0].study_metrics, "bleu"):
        if name in _CHRF:
            continue
        own = {each: SeedGroup([result.under(name) for result in each.finished], name) for each in settings}
        first = own[settings[0]]
        if first.scorer.metric not in _CHRF and all(len(each.finished) == len(each.results) for each in own.values()):
            label = " or ".join(dict.fromkeys(each.unit for each in own.values()))
            return [Check(name, label, first.scorer.digits, {each: own[each].scores for each in own}, own)]
    return []
