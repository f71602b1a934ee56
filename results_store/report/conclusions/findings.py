"""A question's answer: its tests, their sentences and table, and what confounds them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from results_store.analysis.mbr_checks import mbr_checks
from results_store.analysis.seed_groups import SeedGroup
from results_store.analysis.significance import ALPHA
from results_store.grouping import grouped
from results_store.report.caveats import caveats, mbr_notes, method, signatures
from results_store.report.conclusions.comparisons import Comparison, Tested
from results_store.report.conclusions.effects import Effect
from results_store.report.conclusions.headlines import headline, lead
from results_store.report.conclusions.questions import Question
from results_store.report.conclusions.sentences import advice, comparison_sentence, effect_sentence, p_text
from results_store.report.table import DASH, Cell, Line, Section, Table, check_cell, interval_text, signed
from results_store.report.wording import advised, listed, quoted, set_words, setting_words, ways_words

UNTESTED = "A results file holds no sentences, so nothing here is tested for significance."
_COLUMNS = ("A", "B", "A − B", "95% interval", "p", "Holm p", "best on test")


@dataclass(frozen=True)
class Finding:
    question: str
    title: str
    """The question for people, without keys of the grid."""
    headline: str
    """The answer in one line."""
    lead: Tested
    """The test that the headline is about."""
    comparisons: Mapping[Comparison, str]
    pooled: Mapping[Effect, str]
    """The tests of the best settings and the pooled tests, each with its sentence."""
    effects: Sequence[Effect]
    """All effects, with those that `pooled` leaves out because they repeat one of `comparisons`."""
    caveats: Sequence[str]
    table: Table

    @property
    def is_found(self) -> bool:
        """Whether the headline states a significant effect."""
        return self.lead.is_significant

    @property
    def advice(self) -> list[str]:
        """What it would take to find an effect, if none was found. It is not for a paper."""
        return list(advice(self.lead))

    @property
    def weight(self) -> tuple[float, ...]:
        """How much it matters: most if it was found, holds over seeds, and is not just that more data helps."""
        test = self.lead
        return self.is_found, not test.is_identical, not test.has_one_seed, not test.is_expected, test.size

    @property
    def sentences(self) -> list[str]:
        """The pooled tests come first, as they have the most power."""
        return [*self.pooled.values(), *self.comparisons.values()]


def finding(question: Question, *, best: bool = True, pooled: bool = True, named: bool = False) -> Finding:
    """Answer a question by testing the `best` settings of each side, those `pooled` over matched settings, or both.

    With `named`, the headline says which experiment it is about.
    """
    comparisons, new, every = question.tests(best=best, pooled=pooled)
    tests, candidates = [*comparisons, *new], question.candidates
    chosen = dict.fromkeys(setting for each in tests for pair in each.pairs for setting in pair)
    results = [result for setting in chosen for result in setting.results]
    general, metric = caveats(results), candidates[0].metric
    notes = [*_seed_caveats(tests, candidates), *_unequal_tuning(tests), *_unequal_decoding(tests), *general]
    has_choice = any(len(side.candidates) > 1 for each in comparisons for side in each.sides)
    columns = len(_COLUMNS) if has_choice and not all(each.is_dev for each in results) else len(_COLUMNS) - 1
    lines: list[tuple[Tested, Line]] = [(each, _pooled_line(each)) for each in new]
    lines += [(each, _best_line(each)) for each in comparisons]
    checks = mbr_checks(chosen)

    def widened(test: Tested, line: Line) -> Line:
        beside = [check_cell(check, side, {}) for check in checks for side in zip(*test.pairs, strict=True)]
        return Line(line.labels, [*line.cells[:columns], *beside])

    sections = [
        Section(f"A: {first}; B: {second}", [widened(*each) for each in own])
        for (first, second), own in grouped(lines, lambda each: each[0].names).items()
    ]
    title, unit = question.heading or question.text, candidates[0].unit
    where = f"{set_words(each.first.test_set for each in candidates)}, {ways_words(each.first for each in candidates)}"
    table = Table(
        name=f"{question.name}/{metric}/comparison",
        title=f"{title} Differences in {unit}",
        caption=f"{title} The {unit} of A and of B on {where}, with tests of their difference.",
        label_headings=["for", "setting"],
        columns=[
            (heading,)
            for heading in (*_COLUMNS[:columns], *(f"{each.label} of {side}" for each in checks for side in "AB"))
        ],
        sections=sections,
        legend=f"{{bold}}: Holm p below {ALPHA}." if any(each.is_significant for each in tests) else "",
        notes=[
            method(results) if candidates[0].finished[0].evidence else UNTESTED,
            *notes,
            *mbr_notes(checks),
            *signatures(results, metric),
        ],
        caveats=[*general, *signatures(results, metric)],
    )
    sentences = {each: comparison_sentence(each) for each in comparisons}
    averaged = {each: effect_sentence(each) for each in new}
    remedy = f"check the result by {listed(each.label for each in checks)}"
    flattery = [advised("MBR picks translations by chrF, which flatters it", remedy)] if checks else []
    first = lead(tests)
    names = {side.first.experiment for pair in first.pairs for side in pair}
    is_named = named and len(names) == 1 and not first.setting.finished[0].is_zero_shot
    answer = headline(first, tests, f"in {quoted(*names)}" if is_named else "")
    return Finding(question.text, title, answer, first, sentences, averaged, every, [*notes, *flattery], table)


def _seed_caveats(tests: Sequence[Tested], candidates: Sequence[SeedGroup]) -> Iterator[str]:
    sides = [side for each in tests if each.estimate for pair in each.pairs for side in pair]
    if any(side.joins_seeds for side in sides):
        yield (
            "An ensemble has one score: the interval does not cover how it would change if its members were trained "
            "again."
        )
    if any(side.has_one_seed and not side.joins_seeds for side in sides):
        yield "With one seed, seed variance is unknown: the interval covers the test sentences alone."
    if any(len(each.finished) < len(each.results) for each in candidates):
        yield "Some seeds have not finished."


def _unequal_decoding(tests: Sequence[Tested]) -> Iterator[str]:
    pairs = (sorted(pair, key=_size) for each in tests if each.estimate for pair in each.pairs)
    if any(a.system.weights[0] < b.system.weights[0] and a.decoding != b.decoding for a, b in pairs):
        yield "The ensemble has other decoding settings than its members, and the difference includes their effect."


def _size(setting: SeedGroup) -> int:
    return len(setting.system.weights[0])


def _unequal_tuning(tests: Sequence[Tested]) -> Iterator[str]:
    """Say where one side had more settings to choose from. How another system was tuned is not known."""
    worst: dict[tuple[str, str], tuple[int, int]] = {}
    for sides, candidates in ((test.sides, match.candidates) for test in tests for match in test.matches):
        (few, lesser), (many, greater) = sorted(zip(map(len, candidates), (side.name for side in sides), strict=True))
        if few < many and not any(own[0].finished[0].is_outside for own in candidates):
            worst[greater, lesser] = max(worst.get((greater, lesser), (1, 1)), (many, few), key=lambda n: n[0] / n[1])
    for (greater, lesser), (many, few) in worst.items():
        yield (
            f"Tuning is unequal, which favours {greater}: it is the best of {many} settings, and {lesser} "
            f"{'has just one' if few == 1 else f'the best of {few}'}."
        )


def _best_line(comparison: Comparison) -> Line:
    place = ", ".join(filter(None, [comparison.label, comparison.test_set, setting_words(comparison.conditions)]))
    first, second = comparison.choices
    setting = (
        first if first == second else "; ".join(filter(None, [first and f"A: {first}", second and f"B: {second}"]))
    )
    on_test = Cell(signed(comparison.gain_on_test, comparison.setting.scorer.digits))
    return Line([place, setting], [*(Cell(each.text()) for each in comparison.pair), *_test_cells(comparison), on_test])


def _pooled_line(effect: Effect) -> Line:
    place = ", ".join(filter(None, [effect.label, effect.test_set]))
    cells = [*(Cell(effect.setting.number(mean)) for mean in effect.means), *_test_cells(effect), Cell(DASH)]
    return Line([place, f"mean of {count}" if (count := len(effect.by_setting)) > 1 else ""], cells)


def _test_cells(tested: Tested) -> list[Cell]:
    digits, estimate, texts = tested.setting.scorer.digits, tested.estimate, [DASH] * 3
    if estimate and tested.corrected_p is not None:
        texts = [interval_text(estimate, digits), p_text(estimate.p), p_text(tested.corrected_p)]
    return [Cell(signed(tested.gain, digits), bold=tested.is_significant, data=tested.as_data()), *map(Cell, texts)]
