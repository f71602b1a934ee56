"""The whole report as one HTML file that loads nothing else, and reads without its script."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from results_store.analysis.frequencies import Frequencies
from results_store.analysis.seed_groups import SeedGroup
from results_store.grouping import grouped
from results_store.report.caveats import score_notes, study_caveats
from results_store.report.conclusions.comparisons import Alternative, Comparison
from results_store.report.contents import Report, Stored
from results_store.report.formats.html import (
    differences_as_html,
    findings_as_html,
    row,
    sentence_cell,
    tables_as_html,
    tag,
)
from results_store.report.methods.citations import with_citations
from results_store.report.samples import Samples, samples
from results_store.report.tables.corpora import dropped_table
from results_store.report.tables.differences import BREAKDOWNS, Differences
from results_store.storage.runs import current_runs
from results_store.studies.anonymity import anonymous_failure

_MOST_CELLS, _MOST_COMPARED, _EXAMPLES = 25_000, 12, 5
Picture = tuple[bytes, str]
"""A PNG file with its caption."""


def page(report: Report, leading: Sequence[Picture], pictures: Sequence[Picture]) -> str:
    """The `leading` pictures stand beside the main tables."""
    caveats, said = _caveats(report)
    findings = findings_as_html(report.findings, report.method, said)
    parts = {
        "Results": tables_as_html(report.main_tables, said) + _figures(leading, "leading"),
        "Caveats": f"<ul>{''.join(tag('li', caveat) for caveat in caveats)}</ul>" if caveats else "",
        "Findings": findings or tag("p", "No two finished settings can be compared."),
        "Tables": tables_as_html((table for table in report.shown_tables if not table.is_main), said),
        "Figures": _figures(pictures),
    }
    if stored := report.stored:
        found = samples([each for group in report.groups for each in group], _MOST_CELLS)
        methods, study = report.methods.items(), stored.study
        parts |= {
            "Differences": "".join(_differences(report, stored)),
            "Translations": "".join(_samples(each, is_open=not number) for number, each in enumerate(found)),
            "Methods": "".join(f"<p>{tag('b', f'{key}.')} {with_citations(text, escape)}</p>" for key, text in methods),
            "Data": tables_as_html(dropped_table(stored.view, study.corpora, study.trials, study.labels)),
            "Failures": "".join(_failures(stored)),
        }
    parts = {title: body for title, body in parts.items() if body}
    links = "".join(f'<a href="#{title.lower()}">{title}</a>' for title in parts)
    sections = "\n".join(f'<section id="{key.lower()}"><h2>{key}</h2>{body}</section>' for key, body in parts.items())
    style, script = (Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><link rel="icon" href="data:,">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width">{tag("title", report.name)}<style>{style}</style></head>'
        f"\n<body>{tag('h1', report.name)}<nav>{links}</nav>\n{sections}<script>{script}</script></body></html>\n"
    )


def _caveats(report: Report) -> tuple[list[str], set[str]]:
    """Return the whole study's caveats, and the notes of single tables and findings that they make needless."""
    results = [*report.results, *(result for standings in report.standings for result in standings.results)]
    caveats = [*report.notes, *study_caveats(results)]
    caveats += [note for metric in report.metrics for note in score_notes(report.results, metric, named=True)]
    for standings in report.standings:
        further = [metric for metric in standings.metrics if metric not in report.metrics]
        caveats += [note for metric in further for note in score_notes(standings.results, metric, named=True)]
    own = [caveat for finding in report.findings for caveat in finding.caveats if caveat not in finding.table.caveats]
    caveats = list(dict.fromkeys([*(caveat for caveat in own if own.count(caveat) > 1), *caveats]))
    tables = (*report.tables, *(finding.table for finding in report.findings))
    return caveats, {*caveats, *(note for table in tables for note in table.caveats)}


def _figures(pictures: Sequence[Picture], style: str = "") -> str:
    figures = "".join(
        f'<figure><img alt="{escape(caption)}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        f"{tag('figcaption', caption)}</figure>"
        for png, caption in pictures
    )
    return f'<div class="beside {style}">{figures}</div>' if figures else ""


def _differences(report: Report, stored: Stored) -> Iterator[str]:
    """Break down the main tables' rows against their baselines, and then the findings' pairs."""
    experiments = grouped((each for group in report.groups for each in group), lambda each: each.first.experiment)

    def in_full(setting: SeedGroup) -> Alternative:
        name = setting.first.experiment
        return Alternative(Alternative(name, experiments[name]).full_name(setting), [setting])

    rows = [each for standings in report.standings for each in standings.tests(standings.metrics[0]).values()]
    tested = (each.pair for finding in report.findings for each in finding.comparisons if each.estimate)
    pairs = [Comparison((in_full(first), in_full(second))) for first, second in tested]
    distinct: dict[object, Comparison] = {}
    for test in (each for each in (*rows, *pairs) if each.estimate):
        settings = frozenset((each.first.trial, each.first.scope, each.first.language) for each in test.pair)
        distinct.setdefault(settings, test)
    frequencies = Frequencies(stored.view, stored.study)
    for number, test in enumerate(list(distinct.values())[:_MOST_COMPARED]):
        found = Differences(test, frequencies, BREAKDOWNS, _EXAMPLES)
        yield _folded(found.title, differences_as_html(found), is_open=not number)
    if distinct:
        yield tag("p", "For any other two systems, run: lexgrid compare A B --by length,frequency --examples 5", "note")


def _folded(title: str, body: str, *, is_open: bool) -> str:
    return f"<details{' open' if is_open else ''}>{tag('summary', title)}{body}</details>"


def _samples(found: Samples, *, is_open: bool) -> str:
    head = row(tag("th", heading) for heading in ("line", *found.headings))
    body = "".join(
        row([f"<th>{line}</th>", *(sentence_cell(text, escape(text)) for text in own)])
        for line, own in found.rows.items()
    )
    table = f'<div class="scroll tall"><table class="samples"><thead>{head}</thead><tbody>{body}</tbody></table></div>'
    return _folded(f"{found.title}: {len(found.rows):,} sentences", table, is_open=is_open)


def _failures(stored: Stored) -> Iterator[str]:
    view, study, runs = stored.view, stored.study, current_runs(stored.view.workspace)
    states = list(study.states(view, runs).values())
    counts = ", ".join(f"{states.count(state)} {state}" for state in dict.fromkeys(states))
    yield tag("p", f"{'' if 'failed' in states else 'None. '}Trials: {counts}.")
    for name, run in study.runs_by_trial(view, runs).items():
        if run.failure:
            cause = anonymous_failure(run, view.workspace.location, stored.folders).failure
            yield tag("p", f"{name}: {cause} (log: {run.log})", "caveat")
