"""The same sentences as several models translate them."""

from collections.abc import Sequence
from dataclasses import dataclass

from results_store.analysis.seed_groups import SeedGroup, best_of
from results_store.grouping import grouped
from results_store.report.kinds.registry import presentation_of
from results_store.storage.records import HYPOTHESES, REFERENCES, SOURCES

_SENTENCES = 5


@dataclass(frozen=True)
class Samples:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def samples(settings: Sequence[SeedGroup]) -> list[Samples]:
    """For each test set: evenly spaced sentences, from the setting best on dev of each experiment and script."""
    plain = [each for each in settings if presentation_of(each.first.kind).has_samples and each.finished[0].evidence]
    return [*map(_samples, grouped(plain, lambda each: (each.first.language, each.first.scope)).values())]


def _samples(settings: list[SeedGroup]) -> Samples:
    rivals = grouped(settings, lambda each: (each.first.experiment, each.at(["script"])))
    results = [best_of(group).finished[0] for group in rivals.values()]
    stored = {result.trial: result.evidence.translation for result in results if result.evidence}
    plainest = stored[min(results, key=lambda result: result.axes.get("script") != "original").trial]
    columns = [plainest.lines(SOURCES), plainest.lines(plainest.names(REFERENCES)[0])]
    columns += [each.lines(HYPOTHESES) for each in stored.values()]
    count = len(columns[0])
    chosen = sorted({(2 * number + 1) * count // (2 * _SENTENCES) for number in range(_SENTENCES)})
    title = f"{results[0].pair_text}, {results[0].test_set}"
    return Samples(title, ["source", "reference", *stored], [[each[line] for each in columns] for line in chosen])
