"""The same sentences as several systems translate them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from preprocess.text.normalisation import first_references
from results_store.analysis.breakdown import sources_of
from results_store.analysis.seed_groups import SeedGroup, best_of
from results_store.axes.registry import SCRIPT
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Alternative
from results_store.report.kinds import presentation_of
from results_store.report.wording import pair_words
from results_store.storage.evaluations import stored_references
from results_store.storage.records import HYPOTHESES

_SENTENCES = 5


@dataclass(frozen=True)
class Samples:
    title: str
    headings: Sequence[str]
    rows: Mapping[int, Sequence[str]]
    """The texts of each sentence, by its line in the test set, from 1."""


def samples(settings: Sequence[SeedGroup], cells: int) -> list[Samples]:
    """Pick evenly spaced sentences of each test set, from the setting best on dev of each experiment and script.

    There are five of each set, or as many as fill so many `cells` in all.
    """
    plain = [each for each in settings if presentation_of(each.first.kind).has_samples and each.evidence]
    sets = [
        grouped(own, lambda each: (each.first.experiment, each.value(SCRIPT)))
        for own in grouped(plain, lambda each: (each.first.language, each.first.scope)).values()
    ]
    sentences = max(_SENTENCES, cells // max(1, sum(2 + len(rivals) for rivals in sets)))
    return [_samples(list(rivals.values()), sentences) for rivals in sets]


def _samples(rivals: list[list[SeedGroup]], sentences: int) -> Samples:
    experiments = grouped((each for own in rivals for each in own), lambda each: each.first.experiment)
    chosen = [*map(best_of, rivals)]
    stored = [setting.evidence[0].translation for setting in chosen]
    columns = [sources_of(chosen[0]), first_references(stored_references(stored[0]))]
    columns += [each.lines(HYPOTHESES) for each in stored]
    count, result = len(columns[0]), chosen[0].first
    lines = sorted({(2 * number + 1) * count // (2 * sentences) for number in range(sentences)})
    names = [_heading(each, experiments[each.first.experiment]) for each in chosen]
    rows = {line + 1: [each[line] for each in columns] for line in lines}
    return Samples(f"{pair_words(result)}, {result.test_set}", ["source", "reference", *names], rows)


def _heading(setting: SeedGroup, experiment: Sequence[SeedGroup]) -> str:
    name, seed = Alternative(setting.first.experiment, experiment).full_name(setting), setting.finished[0].seed
    return name if seed is None else f"{name}, seed {seed}"
