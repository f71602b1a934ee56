"""A report in every format, written to a folder."""

from collections.abc import Mapping
from pathlib import Path

from results_store.analysis.rows import result_rows, rows_as_csv
from results_store.errors import StoreError
from results_store.report.contents import Report
from results_store.report.figures.contents import drawings
from results_store.report.figures.style import styled
from results_store.report.formats.as_json import report_as_json
from results_store.report.formats.labels import free_label, labelled
from results_store.report.formats.latex import figure_as_latex, latex_document, methods_as_latex, tables_as_latex
from results_store.report.formats.markdown import methods_as_markdown, report_as_markdown
from results_store.report.formats.page import page
from results_store.report.methods.citations import bibliography
from results_store.studies.resolved import resolved_grid

_LISTING = ".lexgrid-report"
"""Names the files of the last report, so that the next can remove those that it would leave stale, and no others."""


_YIELDING = ("methods.tex", "methods.md", "refs.bib", "resolved-grid.yaml")
"""A paper's folder may well have these. They then stay, and the report's own get a prefix."""


def write_report(report: Report, folder: Path) -> None:
    if folder.is_file():
        raise StoreError(f"{folder} is a file; give --out a folder")
    listing = folder / _LISTING
    ours = set(listing.read_text(encoding="utf-8").split()) if listing.is_file() else set()

    def is_theirs(name: str) -> bool:
        return name not in ours and (folder / name).exists()

    files = _files(report, {name: f"lexgrid-{name}" if is_theirs(name) else name for name in _YIELDING})
    if theirs := [*filter(is_theirs, files)]:
        raise StoreError(f"{folder / theirs[0]} is not from a report and would be replaced; give another --out")
    folder.mkdir(parents=True, exist_ok=True)
    for path in [*folder.glob("*"), *folder.glob("tables/*"), *folder.glob("figures/*")]:
        if path.relative_to(folder).as_posix() in ours:
            path.unlink()
    listing.write_text("\n".join(files), encoding="utf-8")
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def _files(report: Report, names: Mapping[str, str]) -> dict[str, str | bytes]:
    tables = labelled([*report.tables, *(finding.table for finding in report.findings)])
    files: dict[str, str | bytes] = {f"tables/{table.label}.tex": tables_as_latex([table]) for table in tables}
    pictures, figures, taken, leading = [], [], set[str](), 0
    with styled():
        for drawing in drawings(report):
            stem, rendered = f"figures/{free_label(drawing.name, taken)}", drawing.rendered()
            files |= {f"{stem}.{form}": content for form, content in rendered.items()}
            files[f"{stem}.tex"] = figure_as_latex(f"{stem}.pdf", drawing.caption)
            pictures.append((rendered["png"], drawing.caption))
            figures.append((f"{stem}.pdf", drawing.caption))
            leading += drawing.is_leading
    if report.stored:
        files["results.csv"] = rows_as_csv(result_rows(report.stored.view, report.stored.study))
        files[names["resolved-grid.yaml"]] = resolved_grid(report.stored.study)
    if report.methods:
        files[names["methods.tex"]] = methods_as_latex(report.methods)
        files[names["methods.md"]] = methods_as_markdown(report.methods)
        files[names["refs.bib"]] = bibliography(report.methods.values())
    return files | {
        "report.md": report_as_markdown(report),
        "report.json": report_as_json(report),
        "report.tex": latex_document(report, figures, names["refs.bib"].removesuffix(".bib")),
        "index.html": page(report, pictures, leading),
    }
