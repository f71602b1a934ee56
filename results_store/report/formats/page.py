"""The whole report as one HTML file that loads nothing else."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from results_store.report.conclusions.findings import Finding
from results_store.report.contents import Report, Stored
from results_store.report.romanisation import is_indic, with_stand_ins
from results_store.report.samples import Samples, samples
from results_store.report.table import Cell, Table
from results_store.report.tables.corpora import dropped_table
from results_store.storage.runs import current_runs


def page(report: Report, pictures: Sequence[tuple[bytes, str]]) -> str:
    """`pictures` are PNG files with their captions."""
    parts = {
        "Findings": findings_as_html(report.findings, report.method)
        if report.findings
        else _tag("p", "No two finished settings can be compared."),
        "Tables": tables_as_html(report.tables),
        "Figures": f'<div class="figures">{"".join(_figure(*each) for each in pictures)}</div>' * bool(pictures),
    }
    if stored := report.stored:
        dropped = dropped_table(stored.view, stored.study.corpora)
        parts |= {
            "Data": tables_as_html(dropped),
            "Translations": "".join(map(_samples, samples([each for group in report.groups for each in group]))),
            "Failures": "".join(_failures(stored)),
        }
    parts = {title: body for title, body in parts.items() if body}
    links = "".join(f'<a href="#{title.lower()}">{title}</a>' for title in parts)
    sections = "\n".join(f'<section id="{key.lower()}"><h2>{key}</h2>{body}</section>' for key, body in parts.items())
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><link rel="icon" href="data:,">'
        f'<meta name="viewport" content="width=device-width">{_tag("title", report.name)}<style>{style}</style></head>'
        f"\n<body>{_tag('h1', report.name)}<nav>{links}</nav>\n{sections}</body></html>\n"
    )


def tables_as_html(tables: Iterable[Table]) -> str:
    return "".join(_tag("h3", table.title) + _table(table) for table in tables)


def findings_as_html(findings: Sequence[Finding], method: str) -> str:
    return _tag("p", method, "note") + "".join(map(_finding, findings)) if findings else ""


def _tag(name: str, text: str, style: str = "", attributes: str = "") -> str:
    opening = " ".join(filter(None, [name, f'class="{style}"' * bool(style), attributes]))
    return f"<{opening}>{escape(text)}</{name}>"


def _spelt(text: str) -> str:
    """With its Indic letters in Latin ones too, for a reader or a browser that lacks the script."""
    latin = with_stand_ins(text, lambda character: not is_indic(character))
    return text if latin == text else f"{text} ({latin})"


def _row(cells: Iterable[str]) -> str:
    return f"<tr>{''.join(cells)}</tr>\n"


def _finding(finding: Finding) -> str:
    sentences = "".join(_tag("li", sentence) for sentence in finding.sentences)
    caveats = "".join(_tag("p", caveat, "note caveat") for caveat in finding.caveats)
    table = f"<details><summary>As a table</summary>{_table(finding.table)}</details>"
    return f"{_tag('h3', finding.question)}<ul>{sentences}</ul>{caveats}{table}"


def _table(table: Table) -> str:
    labels, (*upper, last) = table.label_headings, table.header_rows()
    head = [
        _row(["<td></td>" * len(labels), *(_tag("th", text, "", f'scope="colgroup" colspan="{n}"') for text, n in row)])
        for row in upper
    ]
    head.append(
        _row([*(_tag("th", each) for each in labels), *(_tag("th", _spelt(t), "", 'scope="col"') for t, _ in last)])
    )
    body, across = [], f'scope="rowgroup" colspan="{len(labels) + len(table.columns)}"'
    for section in table.sections:
        body += [_row([_tag("th", section.title, "", across)])] * bool(section.title)
        for line in section.lines:
            body.append(
                _row([*(_tag("th", _spelt(each), "", 'scope="row"') for each in line.labels), *map(_cell, line.cells)])
            )
    notes = "".join(_tag("p", note, "note") for note in table.footnotes())
    return (
        f'<div class="scroll"><table><thead>{"".join(head)}</thead><tbody>{"".join(body)}</tbody></table></div>{notes}'
    )


def _cell(cell: Cell) -> str:
    text = f"<i>{escape(cell.text)}</i>" if cell.italic else escape(cell.text)
    return f"<td><b>{text}</b></td>" if cell.bold else f"<td>{text}</td>"


def _figure(png: bytes, caption: str) -> str:
    image = f'<img alt="{escape(caption)}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
    return f"<figure>{image}{_tag('figcaption', caption)}</figure>"


def _samples(found: Samples) -> str:
    head = _row(_tag("th", heading) for heading in found.headings)
    body = "".join(_row(_tag("td", _spelt(text), "", 'dir="auto"') for text in row) for row in found.rows)
    return f'{_tag("h3", found.title)}<div class="scroll"><table class="samples">{head}{body}</table></div>'


def _failures(stored: Stored) -> Iterator[str]:
    view, study, runs = stored.view, stored.study, current_runs(stored.view.workspace)
    states = list(study.states(view, runs).values())
    counts = ", ".join(f"{states.count(state)} {state}" for state in dict.fromkeys(states))
    yield _tag("p", f"{'' if 'failed' in states else 'None. '}Trials: {counts}.")
    for name, run in study.runs_by_trial(view, runs).items():
        if run.failure:
            yield _tag("p", f"{name}: {run.failure} (log: {run.log})", "caveat")
