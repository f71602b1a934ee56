"""Tables in GitHub's Markdown."""

import re
from collections.abc import Sequence

from results_store.analysis.breakdown import Marked
from results_store.printable import printable
from results_store.report.conclusions.findings import Finding
from results_store.report.contents import Report
from results_store.report.methods.citations import with_citations
from results_store.report.methods.text import Methods
from results_store.report.table import Cell, Table
from results_store.report.tables.differences import Differences, joined


def report_as_markdown(report: Report) -> str:
    parts = [tables_as_markdown(report.shown_tables)]
    parts += [f"## Findings\n\n{report.method}\n"] if report.findings else []
    return "\n".join([*parts, *map(_finding, report.leading)])


def _finding(finding: Finding) -> str:
    tests = "".join(f"- {escape(sentence)}\n" for sentence in finding.sentences)
    tests += "".join(f"\n{escape(each)}\n" for each in finding.advice)
    caveats = f"\n{escape(' '.join(finding.caveats))}\n" if finding.caveats else ""
    folded = f"<details><summary>Each test</summary>\n\n{tests}\n</details>\n"
    return f"### {escape(finding.title)}\n\n{escape(finding.headline)}\n{caveats}\n{folded}"


def tables_as_markdown(tables: Sequence[Table]) -> str:
    return "\n".join(_table(table.for_readers) for table in tables)


def differences_as_markdown(found: Differences) -> str:
    parts = [f"## {escape(found.title)}\n", tables_as_markdown(found.tables)]
    parts += [f"### {escape(found.examples_title)}\n\nWhat the other side lacks is bold.\n"] if found.examples else []
    for example in found.examples:
        rows = [f"| {heading} | {_marked(pieces)} |\n" for heading, pieces in found.example_rows(example)]
        parts.append("".join([rows[0], "| --- | --- |\n", *rows[1:]]))
    return "\n".join(parts)


def methods_as_markdown(methods: Methods) -> str:
    paragraphs = (f"## {title}\n\n{with_citations(text, escape)}\n" for title, text in methods.items())
    return "\n".join(["# Experimental setup\n", *paragraphs])


def escape(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)|(?<=_)_", r"\\\g<0>", printable(" ".join(text.split())))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _marked(pieces: Marked) -> str:
    """Within a word, asterisks make text bold only if it starts and ends with a letter or a digit."""
    return re.sub(r"<b>(?=[^\W_])([^<]*[^\W_])</b>", r"**\1**", joined(pieces, escape, "<b>", "</b>"))


def _table(table: Table) -> str:
    has_titles = any(section.title for section in table.sections)
    labels = ["", *table.label_headings] if has_titles else table.label_headings
    rows = [
        [escape(heading) for heading in [*labels, *map(" ".join, table.columns)]],
        ["---"] * len(labels) + ["---:"] * len(table.columns),
    ]
    for section in table.sections:
        for number, line in enumerate(section.lines):
            title = ["" if number else section.title] if has_titles else []
            rows.append([*map(escape, [*title, *line.labels]), *map(_cell, line.cells)])
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    notes = "".join(f"- {escape(note)}\n" for note in table.footnotes())
    caption = f"{escape(table.caption)}\n\n" if table.caption else ""
    return f"### {escape(table.title)}\n\n{caption}{body}\n{notes}"


def _cell(cell: Cell) -> str:
    marks = ("**" if cell.bold else "") + ("*" if cell.italic else "")
    return f"{marks}{escape(cell.text)}{marks}{cell.mark}"
