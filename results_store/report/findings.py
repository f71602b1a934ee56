"""Comparisons in plain sentences, worded no more strongly than their intervals allow."""

from collections.abc import Sequence
from dataclasses import dataclass

from results_store.report.caveats import caveats, signatures
from results_store.report.cells import Setting
from results_store.report.comparisons import Comparison, Side, compare_all
from results_store.report.questions import Question
from results_store.report.table import DASH, Cell, Line, Section, Table
from results_store.scores import metric_label
from results_store.significance import ALPHA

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
        title=f"{question.text} Differences in {_unit(chosen[0])}",
        label_headings=["for", "A", "B"],
        columns=[("A",), ("B",), ("A − B",), ("95% interval",), ("p",), ("Holm p",), ("best on test",)],
        sections=[Section("", [*map(_line, comparisons)])],
        legend=f"{{bold}}: Holm p below {ALPHA}." * any(each.is_significant for each in comparisons),
        notes=[METHOD if chosen[0].finished[0].evidence else UNTESTED, *notes, *signatures(results, metric)],
    )
    return Finding(question.text, comparisons, [*map(_sentence, comparisons)], notes, table)


def signed(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}"


def _unit(setting: Setting) -> str:
    return metric_label(setting.metric, setting.first.bleu)


def _p_text(p: float) -> str:
    """Never rounded across the threshold."""
    return "< 0.001" if p < 0.001 else f"{int(p * 1000) / 1000:.3f}"


def _sentence(comparison: Comparison) -> str:
    contrast, (first, second) = comparison.contrast, comparison.pair
    sides = f"{_named(contrast.first, first)} against {_named(contrast.second, second)}"
    numbers = f"{signed(comparison.gain)} {_unit(first)} ({first.mean:.2f} against {second.mean:.2f}"
    if not comparison.on_dev:
        return f"{contrast.place}: best against best on test, {sides} is {numbers})."
    if not (estimate := comparison.estimate) or comparison.corrected_p is None:
        differ = "; they were scored on different sentences or in different ways" * bool(first.finished[0].evidence)
        text = f"{contrast.place}: {sides} is {numbers}), untested{differ}."
    else:
        p = _p_text(comparison.corrected_p)
        test = f"95% interval {signed(estimate.low)} to {signed(estimate.high)}, p {'= ' * p[0].isdigit()}{p}"
        text = f"{contrast.place}: {_verdict(comparison, estimate.p)} {sides} is {numbers}; {test})."
    return text + f" Best against best on test: {signed(comparison.gain_on_test)}." * comparison.has_choice


def _verdict(comparison: Comparison, raw_p: float) -> str:
    if not comparison.is_significant:
        return "not established, once corrected." if raw_p < ALPHA else "no detectable difference."
    winner = comparison.contrast.first if comparison.gain > 0 else comparison.contrast.second
    name = winner.name.removesuffix(" (best on dev)").removesuffix(" (next)")
    return (
        f"ahead in these runs, which another seed may undo: {name}."
        if comparison.has_one_seed
        else f"better with {name}."
    )


def _named(side: Side, chosen: Setting) -> str:
    return f"{side.name} [{text}]" if (text := side.chosen_text(chosen)) else side.name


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
