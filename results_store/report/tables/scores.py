"""An experiment's scores, laid out as the paper lays out its kind."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from results_store.analysis.mbr_checks import Check, mbr_checks
from results_store.analysis.seed_groups import SeedGroup, best_on_test, varying
from results_store.axes.registry import DIRECTION, axis_of
from results_store.grouping import grouped
from results_store.report.caveats import caveats, mbr_notes, round_trip, score_notes
from results_store.report.kinds import presentation_of
from results_store.report.table import DASH, Cell, Line, Section, Table, check_cell
from results_store.report.wording import listed, opening, quoted, set_words, setting_words, ways_words


def score_table(settings: list[SeedGroup], target: str) -> Table:
    """`target` is empty where it is not known."""
    first, metric = settings[0].first, settings[0].metric
    layout, axes = presentation_of(first.kind), list(settings[0].coordinates)
    across, apart = ([axis for axis in named if axis in axes] for named in (layout.columns, layout.sections))
    down = [axis for axis in axes if axis not in across + apart]
    results = [result for setting in settings for result in setting.results]
    checks = mbr_checks(settings)
    general = [*caveats(results), *score_notes(results, metric, named=False)]
    known: dict[str, Any] = {
        "name": f"{first.stem}/{metric}",
        "title": f"{first.experiment}: {settings[0].unit} on {first.scope}",
        "caption": _caption(settings),
        "notes": [*seed_note(settings), *lower_note(settings), *mbr_notes(checks), *general],
        "caveats": general,
    }
    has_languages = "language" in across or len({each.first.language for each in settings}) > 1
    swept = [*varying(settings), *(["language"] if has_languages else [])]
    columns, sections, lines = ([axis for axis in own if axis in swept] for own in (across, apart, down))
    if not lines:
        sections, lines = [], sections
    worded = Table(**known, **_Layout(settings, columns, sections, lines, target, checks, in_words=True).parts())
    return Table(**known, **_Layout(settings, across, apart, down, target, checks).parts(), worded=worded)


@dataclass(frozen=True)
class _Layout:
    """Settings with the axes of their columns, sections and lines."""

    settings: list[SeedGroup]
    across: list[str]
    apart: list[str]
    down: list[str]
    target: str
    checks: Sequence[Check]
    in_words: bool = False

    def parts(self) -> dict[str, Any]:
        settings, (cells, legend) = self.settings, self._cells()
        columns, by_section = _ordered(settings, self.across), grouped(settings, lambda each: each.at(self.apart))

        def line(labels: tuple[str, ...], members: list[SeedGroup]) -> Line:
            own = {each.at(self.across): [cells[each], *self._check_cells(each)] for each in members}
            row = [cell for each in columns for cell in own.get(each, [Cell(DASH)] * (1 + len(self.checks)))]
            return Line(tuple(map(self._value, self.down, labels)), row)

        sections = [
            Section(
                ", ".join(map(self._heading, self.apart, key)),
                [line(*item) for item in grouped(by_section[key], lambda setting: setting.at(self.down)).items()],
            )
            for key in _ordered(settings, self.apart)
        ]
        headings = [tuple(map(self._heading, self.across, each)) for each in columns]
        if self.checks or (self.in_words and not self.across):
            units = [settings[0].unit, *(check.label for check in self.checks)]
            headings = [(*each, unit) for each in headings for unit in units]
        return {
            "label_headings": [*map(self._axis, self.down)],
            "columns": headings,
            "sections": sections,
            "legend": legend,
        }

    def _cells(self) -> tuple[dict[SeedGroup, Cell], str]:
        settings, way = self.settings, presentation_of(self.settings[0].first.kind).bold
        bold = _best(settings, self.apart + (self.across if way == "column" else self.down)) if way else set()
        italic = _best(settings, ["language"]) if way else set()
        if self.in_words and italic == bold:
            italic = set()
        seeds = most_seeds(settings)
        cells = {setting: score_cell(setting, setting in bold, setting in italic, seeds) for setting in settings}
        where = "" if self.in_words and not self.apart else " of the section"
        marks = [f"{{bold}}: best in its {way}{where}."] if bold else []
        marks += ["{italic}: best for its language."] if italic else []
        return cells, " ".join([*marks, *ceiling_legend(cells.values())])

    def _check_cells(self, setting: SeedGroup) -> list[Cell]:
        return [check_cell(check, [setting], setting.coordinates) for check in self.checks]

    def _axis(self, axis: str) -> str:
        return axis_of(axis).label if self.in_words else axis

    def _value(self, axis: str, value: str) -> str:
        if not self.in_words:
            return value
        return self.settings[0].first.labels.code(value) if axis == "language" else axis_of(axis).cell(value)

    def _heading(self, axis: str, value: str) -> str:
        if axis == "language":
            first = self.settings[0].first
            sides = (first.direction.source, value) if first.direction.is_reversed else (value, self.target)
            return "→".join(self._value(axis, each) for each in sides if each)
        text, form = self._value(axis, value), axis_of(axis).heading
        return form.format(text) if form else f"{self._axis(axis)} {text}"


def _caption(settings: list[SeedGroup]) -> str:
    first, swept = settings[0].first, varying(settings)
    fixed = {axis: value for axis, value in first.axes.items() if axis not in (*swept, DIRECTION)}
    noun = presentation_of(first.kind).noun_for([each.first for each in settings])
    systems = f"the experiment {quoted(first.experiment)} ({noun})"
    ways = ways_words(each.first for each in settings)
    text = f"{opening(settings[0].unit)} on {set_words([first.test_set])} for {systems}, {ways}"
    text += f", by {listed(axis_of(axis).label for axis in swept)}." if swept else "."
    return f"{text} All have {setting_words(fixed)}." if fixed else text


def _ordered(settings: list[SeedGroup], axes: list[str]) -> list[tuple[str, ...]]:
    """Return the combinations of values that occur, with each axis's values in the grid's order."""
    keys = list(dict.fromkeys(setting.at(axes) for setting in settings))
    values = [list(dict.fromkeys(column)) for column in zip(*keys, strict=True)]
    return sorted(keys, key=lambda key: [order.index(value) for order, value in zip(values, key, strict=True)])


def _best(settings: list[SeedGroup], axes: list[str]) -> set[SeedGroup]:
    """Return the best settings at each combination of values of `axes`."""
    groups = grouped((each for each in settings if each.finished), lambda each: each.at(axes)).values()
    return {best for rivals in groups for best in printed_best(rivals)}


def printed_best(rivals: Sequence[SeedGroup]) -> set[SeedGroup]:
    """Return the best on test and those that print the same, or none if there is no rival."""
    top = best_on_test(rivals)
    return {rival for rival in rivals if len(rivals) > 1 and rival.number(rival.mean) == top.number(top.mean)}


def most_seeds(settings: Iterable[SeedGroup]) -> int:
    return max((len(each.results) for each in settings), default=0)


def score_cell(setting: SeedGroup, bold: bool, italic: bool, seeds: int) -> Cell:
    data = {
        **setting.coordinates,
        "mean": setting.mean if setting.finished else None,
        "std": setting.deviation,
        "scores": setting.scores,
        "seeds": len(setting.finished),
        "seeds_planned": len(setting.results),
    }
    text = setting.text(seeds)
    if setting.finished and (ceiling := round_trip(setting.finished[0], setting.metric)) is not None:
        text += f" [{'max' if setting.scorer.sign > 0 else 'min'} {ceiling:.1f}]"
        data["ceiling"] = ceiling
    return Cell(text, bold, italic, data)


def ceiling_legend(cells: Iterable[Cell]) -> list[str]:
    bounds = listed(f"[{cell.text.partition('[')[2][:3]}]" for cell in cells if "ceiling" in cell.data)
    meaning = "what the references score once spelt as the model writes, and moved back to their script."
    return [f"{bounds}: {meaning}"] if bounds else []


def seed_note(settings: Sequence[SeedGroup]) -> list[str]:
    if not (seeded := [setting for setting in settings if setting.first.seed is not None]):
        is_from_file = any(each.finished and not each.evidence for each in settings)
        return ["As given in the results file."] if is_from_file else []
    seeds = most_seeds(seeded)
    note = f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."
    note += " A score without ± is of one run." if seeds > 1 and len(seeded) < len(settings) else ""
    is_partial = any(len(setting.finished) < seeds for setting in seeded)
    return [f"{note} (k/n): only k of n seeds have a score." if is_partial else note]


def lower_note(settings: Iterable[SeedGroup]) -> list[str]:
    units = listed(setting.unit for setting in settings if setting.scorer.sign < 0)
    return [f"For {units}, lower is better."] if units else []
