"""A report cut down to one screen: its main table, the findings that matter most, and what casts doubt on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType

from results_store.analysis.seed_groups import varying
from results_store.report.caveats import caveats, reference_caveats, unimported
from results_store.report.conclusions.findings import Finding
from results_store.report.conclusions.standings import Standings
from results_store.report.contents import Report, study_report
from results_store.report.formats.terminal import bullets, footnotes, paragraph, table_parts
from results_store.report.table import Section, Table
from results_store.report.tables.scores import score_table
from results_store.report.tables.search import skipped_note
from results_store.report.wording import counted, listed, ways_words

_MOST_FINDINGS, _MOST_TABLE_LINES, _LEAST_TABLE_LINES = 3, 14, 7
_DETAILS = ("sacreBLEU signature", "Ceiling")
"""How the notes start that are left to the report."""
_ASIDES = ("As chosen", "Tuning is unequal")
"""How those start that are shown if there is room. Every other note is always shown."""


def print_screen(report: Report, console: Console, height: int) -> None:
    """Print at most so many lines, unless the caveats need more."""
    if not report.main_tables:
        if (stored := report.stored) and stored.study.tables:  # none has a score yet, as after `--only`
            print_screen(study_report(stored.view, replace(stored.study, tables=()), (), report.notes), console, height)
        return
    standings = next(each for each in report.standings if each.table.name == report.main_tables[0].name)
    table, doubts = _main_table(report, standings, console.width), _doubts(report, standings)
    findings = ([each for each in report.leading if each.is_found] or report.leading)[:_MOST_FINDINGS]
    brief = (*_DETAILS, *_ASIDES)
    choices: list[tuple[int, int, tuple[str, ...]]] = [(_MOST_TABLE_LINES, _MOST_FINDINGS, _DETAILS)]
    choices += [(_MOST_TABLE_LINES, count, brief) for count in range(_MOST_FINDINGS, 1, -1)]
    choices += [(lines, 1, brief) for lines in range(_MOST_TABLE_LINES, _LEAST_TABLE_LINES - 1, -1)]
    for lines, count, left_out in choices:
        shown = _cut(table, lines, console.width)
        screen = Group(
            paragraph(shown.title, "bold"),
            *table_parts(shown, console.width),
            *_beneath(shown, findings[:count], doubts, left_out),
            *_rest(report, table, shown, findings[:count]),
        )
        if len(console.render_lines(screen)) <= height:
            break
    console.print(screen)


def _beneath(
    table: Table, findings: Sequence[Finding], doubts: Sequence[str], left_out: tuple[str, ...]
) -> Iterator[RenderableType]:
    if key := [note for note in footnotes(table) if note not in table.caveats and not note.startswith(left_out)]:
        yield paragraph(" ".join(key), "dim")
    if findings:
        yield Group("", bullets(each.headline for each in findings))
    own = [note for each in findings for note in each.caveats if note not in each.table.caveats]
    yield from (paragraph(note, "yellow") for note in dict.fromkeys([*doubts, *own]) if not note.startswith(left_out))


def _rest(report: Report, table: Table, shown: Table, findings: Sequence[Finding]) -> Iterator[RenderableType]:
    more = {
        "row": len(table.lines) - len(shown.lines),
        "column": len(table.columns) - len(shown.columns),
        "main table": len(report.main_tables) - 1,
        "finding": len(report.findings) - len(findings),
    }
    if rest := listed(counted(count, f"more {noun}") for noun, count in more.items() if count):
        yield paragraph(f"The report has {rest}.", "dim")


def _main_table(report: Report, standings: Standings, width: int) -> Table:
    """The first main table, with a short caption. A lone experiment's own table says more, and is taken if it fits."""
    main, settings, stored = report.main_tables[0].for_readers, report.groups[0] if report.groups else [], report.stored
    if stored and not stored.study.tables and len(report.groups) == len(main.lines) == 1 and varying(settings):
        skipped = skipped_note(settings[0].first.experiment, stored.study, stored.search.skipped)
        own = score_table(settings, stored.study.target).with_notes(after=skipped).for_readers
        if _height(own, width) <= _MOST_TABLE_LINES:
            return replace(own, caption="")
    ways = ways_words(entry.chosen.first for entries in standings.rows.values() for entry in entries.values())
    title = f"{main.title}. {standings.table.caption}"
    return replace(
        main,
        title=title if standings.table.caption and cell_len(title) <= width else main.title,
        caption=main.caption.rpartition(f"{ways}. ")[2],  # what follows the languages says how to read the numbers
    )


def _doubts(report: Report, standings: Standings) -> list[str]:
    """The caveats of the whole study, as its findings rest on more trials than one table shows."""
    known = {result.trial for result in report.results}
    results = [*report.results, *(guest for guest in standings.results if guest.trial not in known)]
    trials = {result.trial: bool(result.evidence) for result in results}
    lacking = len(trials) - sum(trials.values())
    doubts = [f"{lacking} of {len(trials)} trials have no score, so these results may change."] if lacking else []
    doubts += [*report.notes, *caveats(results)]
    for metric in standings.metrics:
        doubts += [*unimported(standings.selected, metric), *reference_caveats(results, metric, named=False)]
    return doubts


def _cut(table: Table, height: int, width: int) -> Table:
    """As much of a table as fits. Further metrics go first, then the last columns, and then the last rows."""
    if not table.is_main or _height(table, width) <= height:
        return table
    columns = zip(*(line.cells for line in table.lines), strict=True)
    metrics = [{cell.data.get("metric") for cell in column} - {None} for column in columns]
    kept = [number for number, own in enumerate(metrics) if own <= metrics[0]]
    units = {table.columns[number][-1] for number in kept}
    if len(kept) < len(metrics) and len(units) == 1:
        table = replace(table, title=f"{table.name}: {units.pop()}", columns=[each[:-1] for each in table.columns])

    def piece(rows: int, count: int) -> Table:
        return replace(table, sections=[Section("", table.lines[:rows])]).with_columns(kept[:count])

    rows = next((n for n in range(height, 1, -1) if _height(piece(n, 1), width) <= height), 1)
    count = 1
    while count < len(kept) and _height(piece(rows, count + 1), width) <= height:
        count += 1
    return piece(rows, count)


def _height(table: Table, width: int) -> int:
    return sum(segment.text.count("\n") for part in table_parts(table, width) for segment in part.segments)
