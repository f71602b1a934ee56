"""Tables, findings and examples as HTML, for the page and for notebooks."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from html import escape
from itertools import starmap

from results_store.analysis.breakdown import Marked
from results_store.report.conclusions.findings import Finding
from results_store.report.romanisation import is_indic, with_stand_ins
from results_store.report.table import Cell, Table
from results_store.report.tables.differences import Differences, joined


def tables_as_html(tables: Iterable[Table], said: Collection[str] = ()) -> str:
    """Write tables without the notes that are `said` elsewhere."""
    return "".join(tag("h3", each.title) + _table(each.for_readers, said) for each in tables)


def findings_as_html(findings: Sequence[Finding], method: str, said: Collection[str] = ()) -> str:
    return tag("p", method, "note") + "".join(_finding(each, said) for each in findings) if findings else ""


def differences_as_html(found: Differences) -> str:
    tables = "".join(
        f"<div>{tag('h4', each.title)}{_table(replace(each, caption=''), ())}</div>" for each in found.tables
    )
    examples = "".join(
        f"<tbody>{''.join(starmap(_example_row, found.example_rows(each)))}</tbody>" for each in found.examples
    )
    listing = f'{tag("h4", found.examples_title)}<table class="examples">{examples}</table>' if examples else ""
    return f'<div class="beside">{tables}</div>{listing}'


def sentence_cell(text: str, written: str) -> str:
    """`written` is the text as HTML."""
    return f'<td dir="auto">{written}{tag("small", latin) if (latin := _in_latin(text)) else ""}</td>'


def tag(name: str, text: str, style: str = "", attributes: str = "") -> str:
    opening = " ".join(filter(None, [name, f'class="{style}"' if style else "", attributes]))
    return f"<{opening}>{escape(text)}</{name}>"


def row(cells: Iterable[str]) -> str:
    return f"<tr>{''.join(cells)}</tr>\n"


def _in_latin(text: str) -> str:
    """Spell Indic letters in Latin ones, for a reader who lacks them. A text without any gives an empty string."""
    if text.isascii() or (latin := with_stand_ins(text, lambda character: not is_indic(character))) == text:
        return ""
    return latin


def _spelt(text: str) -> str:
    return f"{text} ({latin})" if (latin := _in_latin(text)) else text


def _example_row(heading: str, pieces: Marked) -> str:
    cell = sentence_cell("".join(text for text, _ in pieces), joined(pieces, escape, "<mark>", "</mark>"))
    return row([tag("th", heading, "", 'scope="row"'), cell])


def _finding(finding: Finding, said: Collection[str]) -> str:
    lists = (finding.pooled.values(), finding.comparisons.values())
    sentences = "".join(f"<ul>{''.join(tag('li', each) for each in own)}</ul>" for own in lists if own)
    caveats = "".join(tag("p", caveat, "note caveat") for caveat in finding.caveats if caveat not in said)
    notes = [each for each in finding.table.caveats if each not in finding.caveats]
    table = _table(replace(finding.table, caption="", notes=notes), said)
    return f"{tag('h3', finding.title)}{sentences}{caveats}<details><summary>As a table</summary>{table}</details>"


def _table(table: Table, said: Collection[str]) -> str:
    labels, (*upper, last) = table.label_headings, table.header_rows()
    head = [
        row(["<td></td>" * len(labels), *(tag("th", text, "", f'scope="colgroup" colspan="{n}"') for text, n in own)])
        for own in upper
    ]
    columns = (tag("th", _spelt(text), "", 'scope="col"') for text, _ in last)
    head.append(row([*(tag("th", each) for each in labels), *columns]))
    body, across = [], f'scope="rowgroup" colspan="{len(labels) + len(table.columns)}"'
    for section in table.sections:
        rows = [row([tag("th", section.title, "", across)])] if section.title else []
        for line in section.lines:
            headings = (tag("th", _spelt(each), "", 'scope="row"') for each in line.labels)
            rows.append(row([*headings, *map(_cell, line.cells)]))
        body.append(f"<tbody>{''.join(rows)}</tbody>")
    notes = [table.caption, *(note for note in table.footnotes() if note not in said)]
    written = f'<div class="scroll"><table><thead>{"".join(head)}</thead>{"".join(body)}</table></div>'
    return written + "".join(tag("p", note, "note") for note in notes if note)


def _cell(cell: Cell) -> str:
    mean, plus, spread = cell.text.partition(" ± ")
    text = f"<i>{escape(mean)}</i>" if cell.italic else escape(mean)
    text = f"<b>{text}</b>" if cell.bold else text
    return f"<td>{text}{tag('small', plus + spread) if plus else ''}{tag('sup', cell.mark) if cell.mark else ''}</td>"
