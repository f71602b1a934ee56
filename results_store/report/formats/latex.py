"""Tables for a paper, in booktabs, and a whole document of them for pdflatex."""

from collections.abc import Iterator, Sequence

from results_store.report.contents import Report
from results_store.report.romanisation import with_stand_ins
from results_store.report.table import Cell, Table

_PACKAGES = r"\usepackage{booktabs,graphicx}"
_MOST_LINES = 44  # a float cannot cross a page
_SYMBOLS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`'"},  # they could follow \\, or form a ligature
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "±": r"$\pm$",
    "→": r"$\rightarrow$",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
}
_ACCENTED = "àáâãäåçèéêëìíîïñòóôõöøùúûüýÿāīūśšž"


def escape(text: str) -> str:
    plain = with_stand_ins(" ".join(text.split()), lambda c: " " <= c <= "~" or c in _SYMBOLS or c.lower() in _ACCENTED)
    return "".join(_SYMBOLS.get(character, character) for character in plain)


def tables_as_latex(tables: Sequence[Table]) -> str:
    """To be put in a document."""
    return f"% Needs {_PACKAGES}\n" + "\n".join(part for table in tables for part in _floats(table))


def latex_document(report: Report, figures: Sequence[tuple[str, str]]) -> str:
    """`figures` are files with their captions."""
    lines = [r"\documentclass{article}", r"\usepackage[margin=2cm]{geometry}", _PACKAGES, r"\begin{document}"]
    lines += [rf"\section*{{{escape(report.name)}}}", escape(report.method) * bool(report.findings)]
    for finding in report.findings:
        items = [rf"\item {escape(sentence)}" for sentence in finding.sentences]
        lines += [rf"\subsection*{{{escape(finding.question)}}}", r"\begin{itemize}", *items, r"\end{itemize}"]
        lines += map(escape, finding.caveats)
    floats = [part for table in (*report.tables, *(each.table for each in report.findings)) for part in _floats(table)]
    picture = r"\begin{figure}[p]\centering\includegraphics[height=0.8\textheight,width=3.3in,keepaspectratio]"
    floats += [rf"{picture}{{{file}}}\caption{{{escape(caption)}}}\end{{figure}}" for file, caption in figures]
    lines += [r"\clearpage" * (number % 12 == 0) + each for number, each in enumerate(floats)]
    return "\n".join([*lines, r"\end{document}", ""])


def _floats(table: Table) -> Iterator[str]:
    labels, body = max(1, len(table.label_headings)), []
    for number, section in enumerate(table.sections):
        if section.title:
            title = rf"\multicolumn{{{labels + len(table.columns)}}}{{l}}{{{escape(section.title)}}} \\"
            body.append(r"\midrule " * bool(number) + title)
        body += [_row([*map(escape, line.labels or [""]), *map(_cell, line.cells)]) for line in section.lines]
    for start in range(0, len(body), _MOST_LINES):
        lines = [
            r"\begin{table*}[tp]",
            r"\centering\small",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * labels}{'r' * len(table.columns)}}}",
            r"\toprule",
            *_header(table, labels),
            r"\midrule",
            *body[start : start + _MOST_LINES],
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\caption{{{escape(table.title)}{', continued' * bool(start)}.}}",
            rf"\par\smallskip{{\footnotesize\raggedright {' '.join(map(escape, table.footnotes()))}\par}}",
            r"\end{table*}",
        ]
        yield "\n".join([*lines, ""])


def _header(table: Table, labels: int) -> Iterator[str]:
    *upper, last = table.header_rows()
    for row in upper:
        yield _row([""] * labels + [rf"\multicolumn{{{span}}}{{c}}{{{escape(text)}}}" for text, span in row])
        starts = [labels + 1 + sum(span for _, span in row[:number]) for number in range(len(row) + 1)]
        yield "".join(rf"\cmidrule(lr){{{starts[n]}-{starts[n + 1] - 1}}}" for n in range(len(row)))
    yield _row([*map(escape, table.label_headings or [""]), *(escape(text) for text, _ in last)])


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = escape(cell.text.replace("-", "−") if cell.text[-1:] in "0123456789)" else cell.text)
    text = rf"\textit{{{text}}}" if cell.italic else text
    return rf"\textbf{{{text}}}" if cell.bold else text
