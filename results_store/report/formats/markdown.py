"""Tables in GitHub's Markdown."""

import re
from collections.abc import Sequence

from results_store.printable import printable
from results_store.report.contents import Report
from results_store.report.table import Cell, Table


def report_as_markdown(report: Report) -> str:
    parts = [tables_as_markdown(report.tables), *[f"## Findings\n\n{report.method}\n"] * bool(report.findings)]
    for finding in report.findings:
        sentences = "".join(f"- {escape(sentence)}\n" for sentence in finding.sentences)
        caveats = f"\n{escape(' '.join(finding.caveats))}\n" * bool(finding.caveats)
        parts.append(f"### {escape(finding.question)}\n\n{sentences}{caveats}")
    return "\n".join(parts)


def tables_as_markdown(tables: Sequence[Table]) -> str:
    return "\n".join(map(_table, tables))


def escape(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)|(?<=_)_", r"\\\g<0>", printable(" ".join(text.split())))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _table(table: Table) -> str:
    titled = any(section.title for section in table.sections)
    labels = [""] * titled + list(table.label_headings)
    rows = [
        [escape(heading) for heading in [*labels, *map(" ".join, table.columns)]],
        ["---"] * len(labels) + ["---:"] * len(table.columns),
    ]
    for section in table.sections:
        for number, line in enumerate(section.lines):
            title = ["" if number else section.title] * titled
            rows.append([*map(escape, [*title, *line.labels]), *map(_cell, line.cells)])
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    notes = "".join(f"- {escape(note)}\n" for note in table.footnotes())
    return f"### {escape(table.title)}\n\n{body}\n{notes}"


def _cell(cell: Cell) -> str:
    marks = "*" * (2 * cell.bold + cell.italic)
    return f"{marks}{escape(cell.text)}{marks}"
