"""A report in every format, written to a folder."""

import re
from pathlib import Path

from results_store.analysis.rows import result_rows, rows_as_csv
from results_store.errors import StoreError
from results_store.report.contents import Report
from results_store.report.figures.contents import drawings
from results_store.report.figures.style import styled
from results_store.report.formats.as_json import report_as_json
from results_store.report.formats.latex import latex_document, tables_as_latex
from results_store.report.formats.markdown import report_as_markdown
from results_store.report.formats.page import page
from results_store.report.romanisation import with_stand_ins

_LISTING = ".lexgrid-report"
"""Names the files of the last report, so that the next can remove those that it would leave stale, and no others."""


def write_report(report: Report, folder: Path) -> None:
    if folder.is_file():
        raise StoreError(f"{folder} is a file; give --out a folder")
    files, listing = _files(report), folder / _LISTING
    ours = set(listing.read_text(encoding="utf-8").split()) if listing.is_file() else set()
    if theirs := [name for name in files if name not in ours and (folder / name).exists()]:
        raise StoreError(f"{folder / theirs[0]} is not from a report and would be replaced; give another --out")
    folder.mkdir(parents=True, exist_ok=True)
    for path in [*folder.glob("*"), *folder.glob("tables/*"), *folder.glob("figures/*")]:
        if path.relative_to(folder).as_posix() in ours:
            path.unlink()
    listing.write_text("\n".join(files), encoding="utf-8")
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def _files(report: Report) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}

    def free_stem(kind: str, name: str, suffix: str) -> str:
        stem = f"{kind}/" + re.sub(r"[^a-z0-9+]+", "-", with_stand_ins(name, str.isascii).lower())[:120].strip("-")
        while stem + suffix in files:
            stem += "-"
        return stem

    for table in (*report.tables, *(finding.table for finding in report.findings)):
        files[free_stem("tables", table.name, ".tex") + ".tex"] = tables_as_latex([table])
    pictures, figures = [], []
    with styled():
        for drawing in drawings(report):
            stem, rendered = free_stem("figures", drawing.name, ".pdf"), drawing.rendered()
            files |= {f"{stem}.{form}": content for form, content in rendered.items()}
            pictures.append((rendered["png"], drawing.caption))
            figures.append((f"{stem}.pdf", drawing.caption))
    if report.stored:
        files["results.csv"] = rows_as_csv(result_rows(report.stored.view, report.stored.study))
    return files | {
        "report.md": report_as_markdown(report),
        "report.json": report_as_json(report),
        "report.tex": latex_document(report, figures),
        "index.html": page(report, pictures),
    }
