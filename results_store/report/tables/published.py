"""Published figures beside ours, each table laid out like the one that it answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from preprocess.text.language_names import names_language
from results_store.analysis.seed_groups import SeedGroup, best_on_dev, seed_groups
from results_store.axes.registry import axis_of
from results_store.grouping import grouped
from results_store.published import Published
from results_store.report.results_file import ResultsFile
from results_store.report.table import DASH, Cell, Line, Section, Table, signed
from results_store.scoring.registry import METRICS
from results_store.studies.naming import axis_text

_Lookup = Callable[[Line, tuple[str, ...], Cell], float | None]
"""The published figure for one of our cells."""


def beside_scores(table: Table, settings: Sequence[SeedGroup], file: ResultsFile) -> Iterator[Table]:
    """A figure that fits several of the table's `settings` stands beside the one that is best on dev."""
    ours, digits = settings[0], settings[0].scorer.digits
    table = _first_metric_alone(table)
    axes, every = list(ours.coordinates), [each for each in seed_groups(file.results, ours.metric) if each.finished]
    places = {_key(cell.data, axes): cell.data for line in table.lines for cell in line.cells if cell.data}
    by_place = {each.at(axes): each for each in settings}
    means, notes = dict[tuple[str, ...], float](), dict[str, None]()
    # Where two figures fit a setting, that with more axes comes later, and so stands.
    for theirs in sorted((each for each in every if _scope(each) == _scope(ours)), key=lambda each: len(_given(each))):
        given = _given(theirs).items()
        fitting = [place for place, data in places.items() if all(axis_text(data.get(a)) == v for a, v in given)]
        if len(fitting) > 1:
            open_axes = [axis_of(axis).label for n, axis in enumerate(axes) if len({place[n] for place in fitting}) > 1]
            notes[f"A figure that gives no {' or '.join(open_axes)} stands beside our setting best on dev."] = None
            best = best_on_dev(each for place in fitting if (each := by_place.get(place)) and each.finished)
            fitting = [best.at(axes)] if best else []
        means |= dict.fromkeys(fitting, theirs.mean)
    for beside in _beside(table, file.name, lambda _, __, cell: means.get(_key(cell.data, axes)), "mean", digits):
        yield beside.with_notes(after=[*file.notes, *notes])


def _first_metric_alone(table: Table) -> Table:
    """Leave out the columns that stand beside chrF for MBR. Only their cells name a metric."""
    if not any("metric" in cell.data for line in table.lines for cell in line.cells):
        return table
    step = len(table.groups(len(table.columns[0]) - 2)[0])
    sections = [
        Section(each.title, [Line(line.labels, line.cells[::step]) for line in each.lines]) for each in table.sections
    ]
    worded = table.worded and _first_metric_alone(table.worded)
    return replace(table, columns=table.columns[::step], sections=sections, worded=worded)


def unmatched_scores(ours: Sequence[SeedGroup], file: ResultsFile) -> Iterator[Table]:
    """List the published rows that stand in no table, by the reason. `ours` are under every metric that is shown."""
    by_scope = grouped(ours, lambda each: (each.metric, *_scope(each)))
    metrics = list(dict.fromkeys(each.metric for each in ours))
    offered = {scope: [_given(each) for each in own] for scope, own in by_scope.items()}
    experiments = {(each.first.experiment, each.first.test_set) for each in ours}

    def reason(theirs: SeedGroup) -> str:
        first = theirs.first
        if all(name != first.experiment for name, _ in experiments):
            return f'no experiment "{first.experiment}"'
        if (first.experiment, first.test_set) not in experiments:
            return f'{first.experiment} has no test set "{first.test_set}"'
        if not any(scope[1:4] == _scope(theirs)[:3] for scope in offered):
            return f"{first.experiment} translates only the other way"
        if not (candidates := offered.get((theirs.metric, *_scope(theirs)))):
            return f"{first.experiment} has BLEU of another kind, by words or by characters"
        for axis, value in _given(theirs).items():
            if not (candidates := [each for each in candidates if each.get(axis) == value]):
                return f"{first.experiment} has no such setting with {axis_of(axis).words(value)}"
        return ""

    left: dict[str, list[str]] = {}
    for row in file.results:
        reasons = [reason(SeedGroup([row], metric)) for metric in metrics if metric in row.test]
        if row.test and all(reasons):
            left.setdefault(reasons[0] if reasons else f"no score in {' or '.join(metrics)}", []).append(row.trial)
    lines = [
        Line([why], [Cell(str(len(rows)), data={"value": len(rows)}), Cell(rows[0].removeprefix(f"{file.name}:"))])
        for why, rows in left.items()
    ]
    if lines and ours:
        yield Table(
            name="published/unmatched",
            title="Published rows that match none of our settings",
            label_headings=["why"],
            columns=[("rows",), ("first line",)],
            sections=[Section("", lines)],
            notes=[f"From {file.name}."],
        )


def beside_sizes(table: Table, published: Published) -> Iterator[Table]:
    def size(line: Line, column: tuple[str, ...], cell: Cell) -> float | None:
        split = {"read": "train", "train": ""}.get(column[0], column[0])  # published sizes are before cleaning
        return published.corpora.get(cell.data.get("language", ""), {}).get(split)

    return _beside(table, published.source, size, "value")


def beside_cosines(table: Table, published: Published) -> Iterator[Table]:
    return _beside(
        table, published.source, lambda line, at, _: published.cosines.get(line.labels[0], {}).get(at[0]), "mean"
    )


def _given(setting: SeedGroup) -> dict[str, str]:
    """Return the language and the axes that are not left empty, in lexgrid's spelling."""
    axes = {axis: axis_text(value) for axis, value in setting.first.axes.items() if value != ""}
    return {"language": names_language(setting.first.language) or setting.first.language, **axes}


def _scope(setting: SeedGroup) -> tuple[object, ...]:
    first, by_characters = setting.first, setting.metric in METRICS and setting.scorer.tokenize == "char"
    return first.experiment, first.test_set, first.direction.is_reversed, by_characters


def _key(data: Mapping[str, object], axes: Sequence[str]) -> tuple[str, ...]:
    return tuple(axis_text(data.get(axis)) for axis in axes)


def _beside(table: Table, source: str, lookup: _Lookup, field: str, digits: int = 2) -> Iterator[Table]:
    def answered(line: Line) -> Line:
        pairs = zip(table.columns, line.cells, strict=True)
        return Line(line.labels, [_cell(cell.data.get(field), lookup(line, at, cell), digits) for at, cell in pairs])

    sections = [Section(section.title, [*map(answered, section.lines)]) for section in table.sections]
    if any(cell.data for section in sections for line in section.lines for cell in line.cells):
        yield replace(
            table,
            name=f"{table.name}/published",
            title=f"{table.title}, as published",
            sections=sections,
            legend="",
            caption=f"Published figures for the following. {table.caption}" if table.caption else "",
            worded=next(_beside(table.worded, source, lookup, field, digits), None) if table.worded else None,
            notes=[f"From {source}. In brackets: ours minus theirs."],
        )


def _cell(ours: float | None, theirs: float | None, digits: int) -> Cell:
    if theirs is None:
        return Cell(DASH)
    gap, whole = None if ours is None else ours - theirs, isinstance(theirs, int)
    brackets = "" if gap is None else f" ({f'{gap:+,}' if whole else signed(gap, digits)})"
    return Cell(
        (f"{theirs:,}" if whole else f"{theirs:.{digits}f}") + brackets, data={"published": theirs, "difference": gap}
    )
