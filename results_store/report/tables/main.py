"""A table across experiments: systems by language pairs and metrics, with an average and marks against a baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from results_store.analysis.mbr_checks import Check, mbr_checks
from results_store.analysis.results import Result
from results_store.analysis.seed_groups import SeedGroup
from results_store.analysis.significance import ALPHA
from results_store.grouping import grouped
from results_store.merit import WITHOUT_EVIDENCE
from results_store.report.caveats import caveats, mbr_notes, reference_caveats, signatures, unimported
from results_store.report.conclusions.comparisons import Tested
from results_store.report.conclusions.standings import Place, Standings
from results_store.report.table import BETTER, DASH, WORSE, Cell, Line, Section, Table, check_cell
from results_store.report.tables.scores import (
    ceiling_legend,
    lower_note,
    most_seeds,
    printed_best,
    score_cell,
    seed_note,
)
from results_store.report.wording import listed, opening, pair_code, pair_label, set_words, ways_words

AVERAGE = "Average"
_Column = dict[str, Cell]
"""A column's cells, by the label of their row."""


def main_table(standings: Standings) -> list[Table]:
    """Return the table, or none until one of its trials has finished."""
    shown = [one for entries in standings.rows.values() for each in entries.values() for one in each.by_metric.values()]
    if not shown:
        return []
    checks = mbr_checks(shown)
    columns, units = dict(_columns(standings, shown, checks)), listed(each.unit for each in shown)
    lines = [Line([label], [column.get(label, Cell(DASH)) for column in columns.values()]) for label in standings.rows]
    cells = [cell for line in lines for cell in line.cells]
    results = list({id(result): result for setting in shown for result in setting.results}.values())
    general = caveats(results)
    for metric in standings.metrics:
        general += [
            *unimported(standings.selected, metric),
            *reference_caveats(results, metric, named=len(standings.metrics) > 1),
            *signatures(results, metric, named=len(standings.metrics) > 1),
        ]
    sets = set_words(each.first.test_set for each in shown)
    caption = [
        standings.table.caption or "",
        f"{opening(units)} on {sets}, {ways_words(each.first for each in shown)}.",
        *seed_note(shown),
        *lower_note(shown),
        *_choice_note(standings),
        *dict.fromkeys(_average_note(standings, _result_at(shown))),
    ]
    marks = ["{bold}: best in its column."] if any(cell.bold for cell in cells) else []
    notes = [
        *_chosen_settings(standings),
        *_untested(standings, lines),
        *_unequal_tuning(standings),
        *mbr_notes(checks),
    ]
    table = Table(
        name=standings.table.name,
        title=f"{standings.table.name}: {units}",
        caption=" ".join(filter(None, caption)),
        label_headings=["system"],
        columns=list(columns),
        sections=[Section("", lines)],
        legend=" ".join([*marks, *_marks_legend(standings, cells), *ceiling_legend(cells)]),
        notes=[*notes, *dict.fromkeys(general)],
        caveats=general,
        is_main=True,
    )
    spelt = {pair_code(each.first): pair_label(each.first) for each in shown}
    headings = [tuple(spelt.get(each, each) for each in own) for own in columns]
    return [replace(table, worded=replace(table, columns=headings))]


def _columns(
    standings: Standings, shown: Sequence[SeedGroup], checks: Sequence[Check]
) -> Iterator[tuple[tuple[str, ...], _Column]]:
    """Yield each column after its headings, which leave out the test set and the metric if there is just one."""
    metrics, result_at = standings.metrics, _result_at(shown)
    has_sets = len({each.test_set for each in result_at.values()}) > 1
    has_ways = len({each.direction.is_reversed for each in result_at.values()}) > 1
    tests = {metric: standings.tests(metric) for metric in metrics}
    average_tests = {metric: standings.average_tests(metric, tests[metric]) for metric in metrics}
    seeds = most_seeds(shown)
    has_tokenisers = {
        metric: len({each.scorer.tokenize for each in shown if each.metric == metric}) > 1 for metric in metrics
    }

    def headings(place: Place, name: str, metric: str) -> tuple[str, ...]:
        own = [*standings.column(place, metric).values()] or [each for each in shown if each.metric == metric]
        unit = listed((_with_tokeniser(each) if has_tokenisers[metric] else each.unit for each in own), "or")
        has_units = len(metrics) > 1 or checks or any(has_tokenisers.values())
        return *([result_at[place].test_set] if has_sets else []), name, *([unit] if has_units else [])

    def checked(places: Sequence[Place], name: str) -> Iterator[tuple[tuple[str, ...], _Column]]:
        rows = {label: standings.averageable(label, places, metrics[0]) for label in standings.rows}
        for check in checks:
            column = {label: check_cell(check, own, _whose(own)) for label, own in rows.items() if own}
            yield (*headings(places[0], name, metrics[0])[:-1], check.label), column

    for scope, places in standings.places.items():
        for place in places:
            for metric in metrics:
                column = _scores(standings, place, metric, tests[metric], seeds)
                yield headings(place, pair_code(result_at[place]), metric), column
            yield from checked([place], pair_code(result_at[place]))
        if averaged := standings.averaged(scope):
            name = f"{AVERAGE} {_way(result_at[averaged[0]])}" if has_ways else AVERAGE
            for metric in metrics:
                if column := _averages(standings, averaged, metric, average_tests[metric], seeds):
                    yield headings(averaged[0], name, metric), column
            yield from checked(averaged, name)


def _whose(settings: Sequence[SeedGroup]) -> dict[str, object]:
    """Tell programs which setting a cell is of, or which languages it averages."""
    if len(settings) > 1:
        return {"test_set": settings[0].first.test_set, "languages": [each.first.language for each in settings]}
    first = settings[0].first
    languages = {"source_language": first.direction.source, "target_language": first.direction.target}
    return {"experiment": first.experiment, **settings[0].coordinates, "test_set": first.test_set, **languages}


def _with_tokeniser(setting: SeedGroup) -> str:
    tokenize = setting.scorer.tokenize
    return setting.unit if not tokenize or setting.unit.startswith("character ") else f"{setting.unit} ({tokenize})"


def _scores(
    standings: Standings, place: Place, metric: str, tests: Mapping[tuple[str, Place], Tested], seeds: int
) -> _Column:
    settings = standings.column(place, metric)
    best, column = printed_best(list(settings.values())) if standings.are_comparable(place, metric) else set(), {}
    for label, setting in settings.items():
        cell = score_cell(setting, setting in best, False, seeds)
        data = {**_whose([setting]), **cell.data, "metric": metric}
        column[label] = _marked(replace(cell, data=data), tests.get((label, place)))
    return column


def _averages(
    standings: Standings, places: Sequence[Place], metric: str, tests: Mapping[tuple[str, str], Tested], seeds: int
) -> _Column:
    whole = {label: found for label in standings.rows if (found := standings.averageable(label, places, metric))}
    means, column = {label: fmean(each.mean for each in settings) for label, settings in whole.items()}, {}
    has_best = len(means) > 1 and all(standings.are_comparable(place, metric) for place in places)
    for label, (setting, *_) in whole.items():
        best = max(means.values(), key=lambda mean: setting.scorer.sign * mean)
        text = setting.number(means[label])
        data = {"mean": means[label], "metric": metric, **_whose(whole[label])}
        fewest = min(len(each.finished) for each in whole[label])
        count = f" ({fewest}/{seeds})" if fewest < seeds and setting.first.seed is not None else ""
        cell = Cell(text + count, bold=has_best and text == setting.number(best), data=data)
        column[label] = _marked(cell, tests.get((label, places[0][0])))
    return column


def _marked(cell: Cell, test: Tested | None) -> Cell:
    if not test:
        return cell
    mark = (BETTER if test.is_better else WORSE) if test.is_significant else ""
    return replace(cell, mark=mark, data={**cell.data, "against_baseline": test.test_data() | test.further_data()})


def _marks_legend(standings: Standings, cells: Sequence[Cell]) -> list[str]:
    if not (tests := [test for cell in cells if (test := cell.data.get("against_baseline")) and test["p"] is not None]):
        return []
    baseline = str(standings.table.baseline).replace("{", "{{").replace("}", "}}")  # the legend is a format
    split = "dev" if all(each.is_dev for each in standings.results) else "test"
    how = f"(Holm-corrected p < {ALPHA}, allowing for seeds and {split} sentences)"
    if any(cell.mark for cell in cells):
        legend = [f"{BETTER} and {WORSE}: significantly better and worse than {baseline} {how}."]
    else:
        legend = [f"No difference from {baseline} is significant {how}."]
    is_unsure = any(test["significant"] and not test["seed_variance_known"] for test in tests)
    return [*legend, "Where a side has one score, other seeds may undo the mark."] if is_unsure else legend


def _choice_note(standings: Standings) -> Iterator[str]:
    entries = (entry for own in standings.rows.values() for entry in own.values())
    if chosen := [entry.chosen for entry in entries if len(entry.side.candidates) > 1]:
        unit = "BLEU" if chosen[0].dev_mean is None else chosen[0].unit
        yield f"Each system is its setting with the best dev {unit} for the pair."
    if any(each.lacks_evidence for each in chosen):
        yield f"Where that {WITHOUT_EVIDENCE}, chrF decides."


def _average_note(standings: Standings, result_at: Mapping[Place, Result]) -> Iterator[str]:
    for scope, places in standings.places.items():
        averaged = standings.averaged(scope)
        tokenisers = (
            {each.scorer.tokenize for place in averaged if (each := standings.scored(label, place, metric))}
            for label in standings.rows
            for metric in standings.metrics
        )
        if any(len(each) > 1 for each in tokenisers):
            yield "Scores under different tokenisers are not averaged."
        if averaged and averaged != places:
            first = result_at[averaged[0]]
            which = f" {_way(first)} on {set_words([first.test_set])}" if len(standings.places) > 1 else ""
            yield f"The average{which} is over {listed(language for _, language in averaged)}."


def _way(result: Result) -> str:
    return f"from {result.direction.source}" if result.direction.is_reversed else f"into {result.direction.target}"


def _result_at(shown: Sequence[SeedGroup]) -> dict[Place, Result]:
    return {(each.first.scope, each.first.language): each.first for each in shown}


def _chosen_settings(standings: Standings) -> Iterator[str]:
    rows = []
    for label, entries in standings.rows.items():
        picked = grouped(entries.values(), lambda entry: entry.side.choice_words(entry.chosen))
        named = [
            f"{words} for {listed(pair_label(each.chosen.first) for each in own)}" if len(picked) > 1 else words
            for words, own in picked.items()
            if words
        ]
        rows += [f"{label} has {', and '.join(named)}"] if named else []
    if rows:
        yield f"As chosen, {'; '.join(rows)}."


def _untested(standings: Standings, lines: Sequence[Line]) -> Iterator[str]:
    for (label, entries), line in zip(standings.rows.items(), lines, strict=True):
        if not entries:
            yield f"{label}: none of its trials has a score yet."
        if any(entry.is_chosen_on_test for entry in entries.values()):
            yield f"{label} was chosen on test, for want of dev scores, and so is not tested."
        if any(test["p"] is None for cell in line.cells if (test := cell.data.get("against_baseline"))):
            yield (
                f"{label} was scored on other sentences or in another way than {standings.table.baseline}, and is "
                "not tested against it."
            )


def _unequal_tuning(standings: Standings) -> Iterator[str]:
    """Say if rows had unequal numbers of settings to choose from. How another system was tuned is not known."""
    choices = {
        label: max(len(entry.side.candidates) for entry in entries.values())
        for label, entries in standings.rows.items()
        if not all(entry.chosen.finished[0].is_outside for entry in entries.values())
    }
    if len(set(choices.values())) > 1:
        counts = listed(f"{count} for {label}" for label, count in choices.items())
        yield f"Tuning is unequal, which favours the systems with more settings to choose from: {counts}."
