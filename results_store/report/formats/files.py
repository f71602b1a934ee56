"""A report in every format, written to a folder."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import matplotlib as mpl

from results_store.analysis.rows import result_rows, rows_as_csv
from results_store.report.contents import Report
from results_store.report.figures.contents import drawings
from results_store.report.figures.style import STYLE
from results_store.report.formats.as_json import report_as_json
from results_store.report.formats.folder import ReportFolder
from results_store.report.formats.labels import free_label, labelled
from results_store.report.formats.latex import figure_as_latex, latex_document, methods_as_latex, tables_as_latex
from results_store.report.formats.markdown import methods_as_markdown, report_as_markdown
from results_store.report.formats.page import Files, Picture, page
from results_store.report.methods.citations import bibliography
from results_store.report.table import Table
from results_store.studies.anonymity import resolved_grid


def write_report(report: Report, path: Path) -> Mapping[str, str]:
    """Write the files. Return those that stay the user's, each with the name that the report's own has instead."""
    folder = ReportFolder(path, report.prefix)
    files = _files(report, folder.place)
    folder.write({name: content if isinstance(content, bytes) else content.encode() for name, content in files.items()})
    return folder.renamed


def _table_file(table: Table) -> Files:
    return {f"tables/{table.label}.tex": tables_as_latex([table])}


def _files(report: Report, place: Callable[[str], str]) -> dict[str, str | bytes]:
    tables = [*report.tables, *(finding.table for finding in report.findings)]
    named = labelled(tables, report.prefix)
    by_table = {id(table): _table_file(own) for table, own in zip(tables, named, strict=True)}
    labels = {table.label for table in named}

    def table_files(table: Table) -> Files:
        """A table that only the page shows gets a label that no other has."""
        if id(table) in by_table:
            return by_table[id(table)]
        return _table_file(replace(table, label=free_label(report.prefix + table.name, labels)))

    files = {name: content for own in by_table.values() for name, content in own.items()}
    pictures, figures, taken = [], [], set[str]()
    with mpl.rc_context(STYLE):
        for drawing in drawings(report):
            stem, rendered = f"figures/{free_label(report.prefix + drawing.name, taken)}", drawing.rendered()
            files |= {f"{stem}.{form}": content for form, content in rendered.items()}
            files[f"{stem}.tex"] = latex = figure_as_latex(place(f"{stem}.pdf"), drawing.caption)
            figures.append(latex)
            own: Files = {place(f"{stem}.pdf"): rendered["pdf"], f"{stem}.tex": latex}
            pictures.append(Picture(rendered["png"], drawing.caption, own, drawing.is_leading))
    whole = {
        "report.md": report_as_markdown(report),
        "report.json": report_as_json(report),
        "report.tex": latex_document(report, figures, place(f"{report.prefix}refs.bib").removesuffix(".bib")),
    }
    if report.stored:
        whole["results.csv"] = rows_as_csv(result_rows(report.stored.view, report.stored.study, whole_paths=False))
        whole["resolved-grid.yaml"] = resolved_grid(report.stored.study)
    if report.methods:
        whole["methods.tex"] = methods_as_latex(report.methods)
        whole["methods.md"] = methods_as_markdown(report.methods)
        whole["refs.bib"] = bibliography(report.methods.values())
    methods = {report.prefix + name: whole[name] for name in ("methods.tex", "refs.bib") if name in whole}
    whole["index.html"] = page(report, pictures, table_files, methods)
    return files | {report.prefix + name: content for name, content in whole.items()}
