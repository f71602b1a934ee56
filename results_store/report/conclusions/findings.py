"""Comparisons in plain sentences, worded no more strongly than their intervals allow."""

from collections.abc import Sequence
from dataclasses import dataclass

from results_store.analysis.seed_groups import SeedGroup
from results_store.analysis.significance import ALPHA
from results_store.report.caveats import caveats, signatures
from results_store.report.conclusions.comparisons import Comparison, Side, compare_all
from results_store.report.conclusions.questions import Question
from results_store.report.table import DASH, Cell, Line, Section, Table, signed

METHOD = (
    "Settings are chosen on dev and compared on test. The 95% intervals allow for seeds and for test sentences; "
    "p is Holm-corrected within each question. Best against best on test is shown second, untested, "
    "since choosing on test flatters a side."
)
UNTESTED = "A results file holds no sentences, so nothing here is tested for significance."


@dataclass(frozen=True)
class Finding:
    question: str
    comparisons: Sequence[Comparison]
    sentences: Sequence[str]
    caveats: Sequence[str]
    table: Table


def finding(question: Question) -> Finding:
    comparisons = compare_all(question.contrasts)
    chosen = list(dict.fromkeys(setting for each in comparisons for setting in each.pair))
    results, metric = [result for setting in chosen for result in setting.results], chosen[0].metric
    notes = [*_seed_caveats(comparisons), *caveats(results)]
    table = Table(
        name=f"{question.name}/{metric}/comparison",
        title=f"{question.text} Differences in {chosen[0].unit}",
        label_headings=["for", "A", "B"],
        columns=[("A",), ("B",), ("A − B",), ("95% interval",), ("p",), ("Holm p",), ("best on test",)],
        sections=[Section("", [*map(_line, comparisons)])],
        legend=f"{{bold}}: Holm p below {ALPHA}." * any(each.is_significant for each in comparisons),
        notes=[METHOD if chosen[0].finished[0].evidence else UNTESTED, *notes, *signatures(results, metric)],
    )
    return Finding(question.text, comparisons, [*map(_sentence, comparisons)], notes, table)


def _p_text(p: float) -> str:
    """Never rounded across the threshold."""
    return "< 0.001" if p < 0.001 else f"{int(p * 1000) / 1000:.3f}"


def _sentence(comparison: Comparison) -> str:
    contrast, (first, second), estimate = comparison.contrast, comparison.pair, comparison.estimate
    gap = f"{contrast.first.name} is {signed(comparison.gain)} {first.unit} against {contrast.second.name}"
    means = f"{_scored(contrast.first, first)} against {_scored(contrast.second, second)}"
    if not comparison.on_dev:
        return f"{contrast.place}: best against best on test, {gap}: {means}."
    if estimate and comparison.corrected_p is not None:
        p = _p_text(comparison.corrected_p)
        test = f"95% interval {signed(estimate.low)} to {signed(estimate.high)}, p {'= ' * p[0].isdigit()}{p}"
        text = f"{contrast.place}: {_verdict(comparison, estimate.p)}; {gap} ({test}): {means}."
    else:
        why = ", as they were scored on different sentences or in different ways" * bool(first.finished[0].evidence)
        text = f"{contrast.place}: untested{why}; {gap}: {means}."
    return text + f" Best against best on test: {signed(comparison.gain_on_test)}." * comparison.has_choice


def _verdict(comparison: Comparison, raw_p: float) -> str:
    if not comparison.is_significant:
        return "not established, once corrected" if raw_p < ALPHA else "no detectable difference"
    if comparison.has_one_seed:
        return f"a {'gain' if comparison.gain > 0 else 'loss'} in these runs, which another seed may undo"
    return f"a significant {'gain' if comparison.gain > 0 else 'loss'}"


def _scored(side: Side, chosen: SeedGroup) -> str:
    return f"{chosen.mean:.2f} ({text})" if (text := side.chosen_text(chosen)) else f"{chosen.mean:.2f}"


def _named(side: Side, chosen: SeedGroup) -> str:
    name = side.name.removesuffix(",")
    return f"{name} ({text})" if (text := side.chosen_text(chosen)) else name


def _seed_caveats(comparisons: Sequence[Comparison]) -> list[str]:
    sides = [side for each in comparisons for side in (each.contrast.first, each.contrast.second)]
    candidates = [setting for side in sides for setting in side.candidates]
    notes = {
        "With one seed, seed variance is unknown: the interval covers the test sentences alone.": any(
            each.has_one_seed and each.estimate for each in comparisons
        ),
        "Some seeds have not finished.": any(len(each.finished) < len(each.results) for each in candidates),
    }
    return [note for note, applies in notes.items() if applies]


def _line(comparison: Comparison) -> Line:
    contrast, (first, second), estimate = comparison.contrast, comparison.pair, comparison.estimate
    tested = [DASH] * 3
    if estimate and comparison.corrected_p is not None:
        bounds = f"{signed(estimate.low)} to {signed(estimate.high)}"
        tested = [bounds, _p_text(estimate.p), _p_text(comparison.corrected_p)]
    return Line(
        [contrast.place, _named(contrast.first, first), _named(contrast.second, second)],
        [
            Cell(first.text()),
            Cell(second.text()),
            Cell(signed(comparison.gain), bold=comparison.is_significant, data=comparison.as_data()),
            *map(Cell, tested),
            Cell(signed(comparison.gain_on_test)),
        ],
    )
