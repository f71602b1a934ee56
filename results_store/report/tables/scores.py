"""An experiment's scores, laid out as the paper lays out its kind."""

from collections.abc import Sequence

from results_store.analysis.results import Result
from results_store.analysis.seed_groups import SeedGroup, seed_groups
from results_store.grouping import grouped
from results_store.report.caveats import caveats, reference_caveats, round_trip, signatures
from results_store.report.kinds.registry import presentation_of
from results_store.report.table import DASH, Cell, Line, Section, Table


def table_groups(results: Sequence[Result], metric: str) -> list[list[SeedGroup]]:
    """The settings of each experiment, test set and way. Scores under different BLEU settings never share a table."""
    groups = grouped(results, lambda result: (result.experiment, result.scope, result.bleu))
    return [seed_groups(group, metric) for group in groups.values()]


def score_table(settings: list[SeedGroup], target: str) -> Table:
    """`target` is empty where it is not known."""
    first, metric = settings[0].results[0], settings[0].metric
    before, after = (f"{first.target}→", "") if first.outward else ("", f"→{target}" if target else "")
    layout, axes = presentation_of(first.kind).layout, list(settings[0].coordinates)
    across, apart = ([axis for axis in named if axis in axes] for named in (layout.columns, layout.sections))
    down = [axis for axis in axes if axis not in across + apart]
    columns = _ordered(settings, across)
    bold = _best(settings, apart + (across if layout.bold == "column" else down)) if layout.bold else set()
    italic = _best(settings, ["language"]) if layout.bold else set()

    def line(labels: tuple[str, ...], members: list[SeedGroup]) -> Line:
        cells = {setting.at(across): _cell(setting, setting in bold, setting in italic) for setting in members}
        return Line(labels, [cells.get(column, Cell(DASH)) for column in columns])

    by_section = grouped(settings, lambda setting: setting.at(apart))
    sections = [
        Section(
            ", ".join(_headings(apart, key, before, after)),
            [line(*item) for item in grouped(by_section[key], lambda setting: setting.at(down)).items()],
        )
        for key in _ordered(settings, apart)
    ]
    results = [result for setting in settings for result in setting.results]
    marks = [f"{{bold}}: best in its {layout.bold} of the section."] * bool(bold)
    marks += ["{italic}: best for its language."] * bool(italic)
    if any(round_trip(setting.finished[0], metric) is not None for setting in settings if setting.finished):
        marks.append("[max]: what the references score once spelt as the model writes, and moved back to their script.")
    return Table(
        name=f"{first.stem}/{metric}",
        title=f"{first.experiment}: {settings[0].unit} on {first.scope}",
        label_headings=down,
        columns=[_headings(across, column, before, after) for column in columns],
        sections=sections,
        legend=" ".join(marks),
        notes=[
            *_seed_note(settings),
            *caveats(results),
            *reference_caveats(results, metric),
            *signatures(results, metric),
        ],
    )


def _ordered(settings: list[SeedGroup], axes: list[str]) -> list[tuple[str, ...]]:
    """The combinations that occur, with each axis's values in the grid's order."""
    keys = list(dict.fromkeys(setting.at(axes) for setting in settings))
    values = [list(dict.fromkeys(column)) for column in zip(*keys, strict=True)]
    return sorted(keys, key=lambda key: [order.index(value) for order, value in zip(values, key, strict=True)])


def _best(settings: list[SeedGroup], axes: list[str]) -> set[SeedGroup]:
    """The highest at each value of `axes` that has a choice, with those that print the same."""
    best = set()
    for rivals in grouped((each for each in settings if each.finished), lambda each: each.at(axes)).values():
        top = max(round(rival.mean, 2) for rival in rivals)
        best |= {rival for rival in rivals if len(rivals) > 1 and round(rival.mean, 2) == top}
    return best


def _cell(setting: SeedGroup, bold: bool, italic: bool) -> Cell:
    data = {
        **setting.coordinates,
        "mean": setting.mean if setting.finished else None,
        "std": setting.deviation,
        "scores": setting.scores,
        "seeds": len(setting.finished),
        "seeds_planned": len(setting.results),
    }
    if setting.finished and (ceiling := round_trip(setting.finished[0], setting.metric)) is not None:
        return Cell(f"{setting.text()} [max {ceiling:.1f}]", bold, italic, data | {"ceiling": ceiling})
    return Cell(setting.text(), bold, italic, data)


def _headings(axes: list[str], values: tuple[str, ...], before: str, after: str) -> tuple[str, ...]:
    """A language stands between `before` and `after`."""
    forms = {
        "language": "{2}{0}{3}",
        "temperature": "T={}",
        "script": "{} script",
        "examples": "{} examples",
    }
    return tuple(
        forms.get(axis, "{1} {0}").format(value, axis, before, after) for axis, value in zip(axes, values, strict=True)
    )


def _seed_note(settings: list[SeedGroup]) -> list[str]:
    if settings[0].first.seed is None:
        return ["As given in the results file."]
    seeds = max(len(setting.results) for setting in settings)
    note = f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."
    partial = any(len(setting.finished) < len(setting.results) for setting in settings)
    return [f"{note} (k/n): only k of n seeds have finished." if partial else note]
