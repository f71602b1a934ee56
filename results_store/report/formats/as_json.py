"""A report for programs."""

import json
from typing import Any

from results_store.report.conclusions.findings import Finding
from results_store.report.contents import Report
from results_store.report.table import Table


def report_as_json(report: Report) -> str:
    return as_json({"tables": [*map(table_data, report.tables)], "findings": [*map(finding_data, report.findings)]})


def as_json(data: object) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False) + "\n"


def finding_data(finding: Finding) -> dict[str, Any]:
    pairs = zip(finding.comparisons, finding.sentences, strict=True)
    comparisons = [comparison.as_data() | {"sentence": sentence} for comparison, sentence in pairs]
    return {"question": finding.question, "comparisons": comparisons, "caveats": finding.caveats}


def table_data(table: Table) -> dict[str, Any]:
    lines = [
        {
            "section": section.title,
            "labels": dict(zip(table.label_headings, line.labels, strict=True)),
            "cells": [
                {"text": cell.text, "bold": cell.bold, "italic": cell.italic, **cell.data} for cell in line.cells
            ],
        }
        for section in table.sections
        for line in section.lines
    ]
    return {
        "name": table.name,
        "title": table.title,
        "columns": table.columns,
        "rows": lines,
        "notes": table.footnotes(),
    }
