"""Tables, findings and examples as HTML, for the page and for notebooks."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import starmap

from results_store.analysis.breakdown import Marked
from results_store.report.conclusions.findings import Finding
from results_store.report.formats.printing import printed_parts
from results_store.report.romanisation import is_indic, with_stand_ins
from results_store.report.table import Cell, Table
from results_store.report.tables.differences import Differences

_LONGEST_NUMBER = 34
"""A cell with more characters is text, which may wrap."""


@dataclass(frozen=True)
class Page:
    """What tables have on the page, and lack in a notebook."""

    said: Collection[str]
    """The notes that stand elsewhere."""
    link: Callable[[Table], str]
    """Gives the link to a table's LaTeX."""


def tables_as_html(tables: Iterable[Table], page: Page | None = None) -> str:
    return "".join(tag("h3", each.title) + _table(each, each.for_readers, page) for each in tables)


def findings_as_html(findings: Sequence[Finding], method: str, page: Page | None = None) -> str:
    """Give each finding one line, with its tests folded beneath. A lone finding in a notebook is unfolded."""
    is_open = not page and len(findings) == 1
    lines = [folded(_headline(each), _finding(each, page), is_open=is_open) for each in findings]
    how = folded("How they are tested", tag("p", method, "note"), is_open=is_open)
    return f'<div class="findings">{"".join(lines)}</div>{how}' if findings else ""


def differences_as_html(found: Differences, page: Page | None = None) -> str:
    tables = "".join(
        f"<div>{tag('h4', each.title)}{_table(each, replace(each, caption=''), page)}</div>" for each in found.tables
    )
    examples = "".join(
        f"<tbody>{''.join(starmap(_example_row, found.example_rows(each)))}</tbody>" for each in found.examples
    )
    heading = tag("h4", found.examples_title) + tag("p", "What the other side lacks is marked.", "note")
    listing = f'{heading}<table class="examples">{examples}</table>' if examples else ""
    return f'<div class="beside">{tables}</div>{listing}'


def folded(summary: str, body: str, *, is_open: bool = False) -> str:
    """Both are HTML."""
    return f"<details{' open' if is_open else ''}><summary>{summary}</summary>{body}</details>"


def sentence_cell(text: str, written: str) -> str:
    """`written` is the text as HTML."""
    return f'<td dir="{direction(text)}">{written}{tag("small", latin) if (latin := _in_latin(text)) else ""}</td>'


def direction(text: str) -> str:
    """Go by most of the letters. A browser goes by the first, which may be that of a foreign name."""
    kinds = Counter(map(unicodedata.bidirectional, "" if text.isascii() else text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "auto"


def tag(name: str, text: str, style: str = "", attributes: str = "") -> str:
    opening = " ".join(filter(None, [name, f'class="{style}"' if style else "", attributes]))
    return f"<{opening}>{escape(text)}</{name}>"


def row(cells: Iterable[str]) -> str:
    return f"<tr>{''.join(cells)}</tr>\n"


def _in_latin(text: str) -> str:
    """Spell Indic letters in Latin ones, for a reader who lacks them. A text without any gives an empty string."""
    if text.isascii() or not any(map(is_indic, text)):
        return ""
    return with_stand_ins(text, lambda character: not is_indic(character))


def _spelt(text: str) -> str:
    return f"{text} ({latin})" if (latin := _in_latin(text)) else text


def _example_row(heading: str, pieces: Marked) -> str:
    written = "".join(tag("mark", text) if differs else escape(text) for text, differs in pieces)
    return row([tag("th", heading, "", 'scope="row"'), sentence_cell("".join(text for text, _ in pieces), written)])


def _headline(finding: Finding) -> str:
    return tag("b" if finding.is_found else "span", finding.headline)


def _finding(finding: Finding, page: Page | None) -> str:
    sentences = f"<ul>{''.join(tag('li', each) for each in finding.sentences)}</ul>"
    own = [caveat for caveat in finding.caveats if not (page and caveat in page.said)]
    caveats = "".join(tag("p", caveat, "note caveat") for caveat in own)
    advice = "".join(tag("p", each, "note") for each in finding.advice)
    notes = [each for each in finding.table.caveats if each not in finding.caveats]
    table = _table(finding.table, replace(finding.table, caption="", notes=notes), page)
    return f"{tag('h3', finding.title)}{sentences}{caveats}{advice}{table}"


def _table(whole: Table, shown: Table, page: Page | None) -> str:
    """Write a table as it is `shown`, with a link to the `whole`. On paper, its parts take a wide table's place."""
    notes = [shown.caption, *(note for note in shown.footnotes() if not (page and note in page.said))]
    parts = printed_parts(shown) if page else []
    paper = f'<div class="parts">{"".join(map(_grid, parts))}</div>' if len(parts) > 1 else ""
    link = f'<p class="files">{page.link(whole)}</p>' if page else ""
    screen = f'<div class="scroll" style="--names:{len(shown.label_headings)}">{_grid(shown)}</div>'
    written = f'<div class="table">{screen}{paper}</div>'
    return written + "".join(tag("p", note, "note") for note in notes if note) + link


def _grid(table: Table) -> str:
    labels, (*upper, last) = table.label_headings, table.header_rows()
    corner = '<td class="name"></td>' * len(labels)
    head = [row([corner, *(_spanning(text, "colgroup", n) for text, n in own)]) for own in upper]
    columns = (tag("th", _spelt(text), "", 'scope="col"') for text, _ in last)
    head.append(row([*(tag("th", each, "name") for each in labels), *columns]))
    body, across = [], len(labels) + len(table.columns)
    for section in table.sections:
        rows = [row([_spanning(section.title, "rowgroup", across)])] if section.title else []
        for line in section.lines:
            headings = (tag("th", _spelt(each), "name", 'scope="row"') for each in line.labels)
            rows.append(row([*headings, *map(_cell, line.cells)]))
        body.append(f"<tbody>{''.join(rows)}</tbody>")
    return f"<table><thead>{''.join(head)}</thead>{''.join(body)}</table>"


def _spanning(heading: str, scope: str, columns: int) -> str:
    return f'<th scope="{scope}" colspan="{columns}">{tag("span", heading)}</th>'


def _cell(cell: Cell) -> str:
    mean, plus, spread = cell.text.partition(" ± ")
    text = f"<i>{escape(mean)}</i>" if cell.italic else escape(mean)
    text = f"<b>{text}</b>" if cell.bold else text
    text += (tag("small", plus + spread) if plus else "") + (tag("sup", cell.mark) if cell.mark else "")
    if "dropped" in cell.data:  # a count for each reason
        return f'<td class="text" data-sort="{sum(cell.data["dropped"].values())}">{text}</td>'
    return f'<td class="text">{text}</td>' if len(cell.text) > _LONGEST_NUMBER else f"<td>{text}</td>"
