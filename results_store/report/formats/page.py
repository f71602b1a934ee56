"""The whole report as one HTML file that needs no other, and reads without its script."""

import base64
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from results_store.analysis.frequencies import Frequencies
from results_store.analysis.seed_groups import SeedGroup
from results_store.grouping import grouped
from results_store.report.caveats import score_notes, study_caveats
from results_store.report.conclusions.comparisons import Alternative, Comparison
from results_store.report.contents import Report, Stored
from results_store.report.formats.html import (
    Page,
    differences_as_html,
    direction,
    findings_as_html,
    folded,
    row,
    sentence_cell,
    tables_as_html,
    tag,
)
from results_store.report.methods.citations import bibliography, with_citations
from results_store.report.methods.references import references
from results_store.report.methods.text import Methods
from results_store.report.samples import Samples, samples
from results_store.report.table import Table
from results_store.report.tables.corpora import dropped_table
from results_store.report.tables.differences import BREAKDOWNS, Differences
from results_store.report.wording import counted
from results_store.storage.runs import current_runs
from results_store.studies.anonymity import anonymous_failure

_MOST_CELLS, _MOST_COMPARED, _EXAMPLES = 25_000, 12, 5
_UNFOLDED = ("Results", "Findings", "Caveats")
_LINK_TEXTS = {".tex": "LaTeX", ".pdf": "PDF", ".bib": "BibTeX"}

Files = Mapping[str, str | bytes]
"""Files that a reader can save from the page, by their names."""


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str
    files: Files
    is_leading: bool
    """Whether it stands with the findings."""


def page(report: Report, pictures: Sequence[Picture], table_files: Callable[[Table], Files], methods: Files) -> str:
    """The page holds the files that it links to, so it can be sent alone."""
    caveats, said = _caveats(report)
    on_page = Page(said, lambda table: _links(table_files(table)))
    findings = findings_as_html(report.leading, report.method, on_page)
    findings += _figures([each for each in pictures if each.is_leading], "leading")
    alerts = "".join(tag("p", note, "caveat") for note in report.notes)
    parts = {
        "Results": tables_as_html(report.main_tables, on_page),
        "Findings": findings or tag("p", "No two finished settings can be compared."),
        "Caveats": _list(caveats),
        "Tables": tables_as_html((table for table in report.shown_tables if not table.is_main), on_page),
        "Figures": _figures([each for each in pictures if not each.is_leading]),
    }
    if stored := report.stored:
        found = samples([each for group in report.groups for each in group], _MOST_CELLS)
        study, (alert, failures) = stored.study, _failures(stored)
        alerts += alert
        parts |= {
            "Differences": "".join(_differences(report, stored, on_page)),
            "Translations": "".join(_samples(each, is_open=not number) for number, each in enumerate(found)),
            "Methods": _methods(report.methods, methods),
            "Data": tables_as_html(dropped_table(stored.view, study.corpora, study.trials, study.labels), on_page),
            "Failures": failures,
        }
    unfolded = _UNFOLDED if parts["Results"] else (*_UNFOLDED, "Tables")
    sections = "\n".join(  # a link to an id within a fold opens it
        folded(tag("h2", title), f'<section id="{title.lower()}">{body}</section>', is_open=title in unfolded)
        for title, body in parts.items()
        if body
    )
    style, script = (Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><link rel="icon" href="data:,">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width">{tag("title", report.name)}<style>{style}</style></head>'
        f"\n<body>{tag('h1', report.name)}{alerts}\n{sections}<script>{script}</script></body></html>\n"
    )


def _caveats(report: Report) -> tuple[list[str], set[str]]:
    """Return the whole study's caveats, and the notes of single tables and findings that they make needless."""
    results = [*report.results, *(result for standings in report.standings for result in standings.results)]
    caveats = list(study_caveats(results))
    caveats += [note for metric in report.metrics for note in score_notes(report.results, metric, named=True)]
    for standings in report.standings:
        further = [metric for metric in standings.metrics if metric not in report.metrics]
        caveats += [note for metric in further for note in score_notes(standings.results, metric, named=True)]
    own = [caveat for finding in report.findings for caveat in finding.caveats if caveat not in finding.table.caveats]
    caveats = list(dict.fromkeys([*(caveat for caveat in own if own.count(caveat) > 1), *caveats]))
    tables = (*report.tables, *(finding.table for finding in report.findings))
    return caveats, {*report.notes, *caveats, *(note for table in tables for note in table.caveats)}


def _links(files: Files) -> str:
    def link(path: Path, content: str | bytes) -> str:
        address = _address("application/octet-stream", content.encode() if isinstance(content, str) else content)
        name = escape(path.name)
        return tag("a", _LINK_TEXTS[path.suffix], "", f'download="{name}" title="Save {name}" href="{address}"')

    return " ".join(link(Path(name), content) for name, content in files.items())


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _list(items: Sequence[str]) -> str:
    return f"<ul>{''.join(tag('li', item) for item in items)}</ul>" if items else ""


def _figures(pictures: Sequence[Picture], style: str = "") -> str:
    figures = "".join(
        f'<figure><img alt="{escape(each.caption)}" src="{_address("image/png", each.png)}">'
        f'<figcaption>{escape(each.caption)}<p class="files">{_links(each.files)}</p></figcaption></figure>'
        for each in pictures
    )
    return f'<div class="beside {style}">{figures}</div>' if figures else ""


def _methods(methods: Methods, files: Files) -> str:
    text = "".join(f"<p>{tag('b', f'{key}.')} {with_citations(own, escape)}</p>" for key, own in methods.items())
    works = _list(references(bibliography(methods.values())))
    return f'{text}<p class="files">{_links(files)}</p><h3>References</h3>{works}' if methods else ""


def _differences(report: Report, stored: Stored, on_page: Page) -> Iterator[str]:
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
        yield folded(escape(found.title), differences_as_html(found, on_page), is_open=not number)
    if distinct:
        yield tag("p", "For any other two systems, run: lexgrid compare A B --by length,frequency --examples 5", "note")


def _samples(found: Samples, *, is_open: bool) -> str:
    columns = zip(found.headings, *(found.rows[line] for line in list(found.rows)[:_EXAMPLES]), strict=True)
    headings = (tag("th", heading, direction("".join(texts))) for heading, *texts in columns)
    head = row([tag("th", "line", "name"), *headings])
    body = "".join(
        row([f'<th class="name">{line}</th>', *(sentence_cell(text, escape(text)) for text in own)])
        for line, own in found.rows.items()
    )
    table = f'<div class="scroll tall"><table class="samples"><thead>{head}</thead><tbody>{body}</tbody></table></div>'
    return folded(escape(f"{found.title}: {counted(len(found.rows), 'sentence')}"), table, is_open=is_open)


def _failures(stored: Stored) -> tuple[str, str]:
    """Return a line for the top of the page if a trial failed, and the section with the causes."""
    view, study, runs = stored.view, stored.study, current_runs(stored.view.workspace)
    states = list(study.states(view, runs).values())
    counts = ", ".join(f"{states.count(state)} {state}" for state in dict.fromkeys(states))
    lines = [tag("p", f"{'' if 'failed' in states else 'None. '}Trials: {counts}.")]
    for name, run in study.runs_by_trial(view, runs).items():
        if run.failure:
            cause = anonymous_failure(run, view.workspace.location, stored.folders).failure
            lines.append(tag("p", f"{name}: {cause} (log: {run.log})", "caveat"))
    failed = f'<a href="#failures">{states.count("failed"):,} of {counted(len(states), "trial")} failed.</a>'
    return f'<p class="caveat">{failed}</p>' if "failed" in states else "", "".join(lines)
