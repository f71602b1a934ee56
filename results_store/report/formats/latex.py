"""Tables for a two-column paper, in booktabs, and a whole document for pdflatex."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from results_store.report.contents import Report
from results_store.report.formats.labels import labelled
from results_store.report.formats.latex_text import escape
from results_store.report.methods.citations import with_citations
from results_store.report.methods.text import Methods
from results_store.report.table import Cell, Section, Table
from results_store.report.tables.differences import Differences, joined
from results_store.report.wording import for_paper

_PACKAGES = r"\usepackage{booktabs,graphicx}"
_MOST_LINES = 44  # a float cannot cross a page
# In points: a column and a page of an ACL paper, a character in \small, and the gap between cells.
_COLUMN, _PAGE, _CHARACTER, _GAP = 219, 455, 4.4, 8
_SMALLEST_SCALE = 0.85


def tables_as_latex(tables: Sequence[Table]) -> str:
    """Write tables as floats, to be put in a document."""
    return f"% Needs {_PACKAGES}\n" + "\n".join(part for table in labelled(tables) for part in _floats(table))


def figure_as_latex(file: str, caption: str) -> str:
    picture = rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{{file}}}"
    lines = [r"\begin{figure}[tp]", r"\centering", picture, rf"\caption{{{escape(caption)}}}"]
    return "\n".join([*lines, rf"\label{{fig:{PurePosixPath(file).stem}}}", r"\end{figure}", ""])


def methods_as_latex(methods: Methods) -> str:
    cited = {title: with_citations(text, escape, as_latex=True) for title, text in methods.items()}
    paragraphs = (rf"\paragraph{{{title}.}}" + f"\n{text}\n" for title, text in cited.items())
    return "\n".join(["% To stand under a heading of yours. Its citations are in refs.bib.", *paragraphs])


def differences_as_latex(found: Differences) -> str:
    lines = [tables_as_latex(found.tables)]
    if found.examples:
        lines.append(
            rf"\paragraph{{{escape(found.title)}.}} {escape(found.examples_title)}. What the other side lacks is bold."
        )
    for example in found.examples:
        rows = ((heading, joined(pieces, escape, r"\textbf{", "}")) for heading, pieces in found.example_rows(example))
        items = (rf"\item[{heading}] \mbox{{}}{text}" for heading, text in rows)
        lines += [r"\begin{description}", *items, r"\end{description}"]
    return "\n".join([*lines, ""])


def latex_document(report: Report, figures: Sequence[str], bibliography: str) -> str:
    """Write a whole document, which opens with the main tables and the first of the `figures`."""
    tables = labelled([*report.tables, *(each.table for each in report.findings)], report.prefix)
    hidden = {table.name for table in report.tables} - {table.name for table in report.shown_tables}
    lines = [r"\documentclass[twocolumn]{article}", r"\usepackage[margin=2cm]{geometry}", _PACKAGES, r"\sloppy"]
    main = [part for table in tables if table.is_main for part in _floats(table)]
    lines += [r"\begin{document}", *main, *figures[:1]]
    lines += [rf"\section*{{{escape(report.name)}}}", escape(report.method) if report.findings else ""]
    for finding in report.leading:
        items = [rf"\item {escape(_with_minus(sentence))}" for sentence in finding.sentences]
        lines += [rf"\subsection*{{{escape(finding.title)}}}", escape(_with_minus(finding.headline))]
        lines += [r"\begin{itemize}", *items, r"\end{itemize}", *map(escape, for_paper(finding.caveats))]
    if report.methods:
        lines += [r"\section*{Experimental setup}", methods_as_latex(report.methods)]
        lines += [r"\bibliographystyle{plain}", rf"\bibliography{{{bibliography}}}"]
    floats = [part for each in tables if not each.is_main and each.name not in hidden for part in _floats(each)]
    lines += [("" if number % 12 else r"\clearpage") + each for number, each in enumerate([*floats, *figures[1:]])]
    return "\n".join([*lines, r"\end{document}", ""])


def _floats(whole: Table) -> Iterator[str]:
    table = whole.for_readers
    kind = "table" if _width(table) * _SMALLEST_SCALE <= _COLUMN else "table*"
    parts = [*_stacked(table)] if table.is_main else [table]
    pages: list[list[str]] = [[]]
    used = 0
    for part in parts:
        body = list(_body(part))
        for rows in (body[start : start + _MOST_LINES] for start in range(0, len(body), _MOST_LINES)):
            if used and used + len(rows) > _MOST_LINES:
                pages, used = [*pages, []], 0
            pages[-1].append(_tabular(part, rows))
            used += len(rows) + 3
    legend = escape(table.footnotes()[0]) if table.legend else ""
    small_print = " ".join(f"{escape(note).removesuffix('.')}." for note in for_paper(table.notes))
    caption = f"{escape(table.caption or f'{table.title}.')} {legend}".strip()
    for number, page in enumerate(pages):
        lines = [
            rf"\begin{{{kind}}}[tp]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            "\n\\par\\medskip\n".join(page),
            rf"\caption{{{'Continued. ' if number else ''}{caption}}}",
            rf"\label{{tab:{table.label}{f':{number + 1}' if number else ''}}}",
            rf"\par\smallskip{{\footnotesize\raggedright {small_print}\par}}",
            rf"\end{{{kind}}}",
        ]
        yield "\n".join([*lines, ""])


def _width(table: Table) -> float:
    """Estimate a table's width in points."""

    def length(cell: Cell) -> float:
        mean, plus, spread = cell.text.partition(" ± ")
        return len(mean) + len(cell.mark) + (0.8 * len(spread) + 1 if plus else 0)

    labels = zip(table.label_headings, *(line.labels for line in table.lines), strict=True)
    cells = zip(table.columns, *(line.cells for line in table.lines), strict=True)
    lengths: list[float] = [max(map(len, column)) for column in labels]
    lengths += [max(len("".join(top[-1:])), *map(length, own)) for top, *own in cells]
    return sum(_GAP + _CHARACTER * each for each in lengths)


def _stacked(table: Table) -> Iterator[Table]:
    """Split a table between its groups of columns, into parts that each fit across a page."""

    def part(columns: list[int]) -> Table:
        narrow = table.with_columns(columns)
        filled = [line for line in narrow.lines if any(cell.data for cell in line.cells)]
        shown = narrow.lines if len(columns) == len(table.columns) else filled
        return replace(narrow, sections=[Section("", shown or narrow.lines)])

    columns: list[int] = []
    for group in table.groups(max(0, len(table.columns[0]) - 2)):
        if columns and _width(part(columns + group)) * _SMALLEST_SCALE > _PAGE:
            yield part(columns)
            columns = []
        columns += group
    yield part(columns)


def _body(table: Table) -> Iterator[str]:
    across = max(1, len(table.label_headings)) + len(table.columns)
    for number, section in enumerate(table.sections):
        if section.title:
            yield (r"\midrule " if number else "") + rf"\multicolumn{{{across}}}{{l}}{{{escape(section.title)}}} \\"
        yield from (_row([*map(escape, line.labels or [""]), *map(_cell, line.cells)]) for line in section.lines)


def _tabular(table: Table, rows: Sequence[str]) -> str:
    labels = max(1, len(table.label_headings))
    lines = [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * labels}{('l' if table.is_main else 'r') * len(table.columns)}}}",
        *(r"\toprule", *_header(table, labels), r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
    ]
    return "\n".join(lines)


def _header(table: Table, labels: int) -> Iterator[str]:
    *upper, last = table.header_rows()
    for row in upper:
        yield _row([""] * labels + [rf"\multicolumn{{{span}}}{{c}}{{{escape(text)}}}" for text, span in row])
        starts = [labels + 1 + sum(span for _, span in row[:number]) for number in range(len(row) + 1)]
        yield "".join(rf"\cmidrule(lr){{{starts[n]}-{starts[n + 1] - 1}}}" for n in range(len(row)))
    yield _row([*map(escape, table.label_headings or [""]), *(escape(text) for text, _ in last)])


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _with_minus(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "−", text)


def _cell(cell: Cell) -> str:
    mean, plus, spread = _with_minus(cell.text).partition(" ± ")
    text = rf"\textit{{{escape(mean)}}}" if cell.italic else escape(mean)
    text = rf"\textbf{{{text}}}" if cell.bold else text
    text += rf"{{\scriptsize$\pm${escape(spread)}}}" if plus else ""
    return text + (rf"\textsuperscript{{{escape(cell.mark)}}}" if cell.mark else "")
