"""A report for programs."""

from typing import Any

from results_store.analysis.rows import json_text
from results_store.report.conclusions.findings import Finding
from results_store.report.contents import Report
from results_store.report.table import Table


def report_as_json(report: Report) -> str:
    data = {"tables": [*map(table_data, report.tables)], "findings": [*map(finding_data, report.findings)]}
    return json_text({"split": "dev", **data} if report.is_on_dev else data)


def finding_data(finding: Finding) -> dict[str, Any]:
    """A finding that has only pooled tests gives those as its comparisons."""
    best, pooled = (
        [test.as_data() | {"sentence": sentence} for test, sentence in tests.items()]
        for tests in (finding.comparisons, finding.pooled)
    )
    answer = {"headline": finding.headline, "found": finding.is_found, "advice": finding.advice}
    data = {"question": finding.question, **answer, "comparisons": best or pooled, "caveats": finding.caveats}
    return data | {"pooled": pooled} if best else data


def table_data(table: Table) -> dict[str, Any]:
    lines = [
        {
            "section": section.title,
            "labels": dict(zip(table.label_headings, line.labels, strict=True)),
            "cells": [
                {"text": cell.text, "bold": cell.bold, "italic": cell.italic, **cell.data}
                | ({"mark": cell.mark} if table.is_main else {})
                for cell in line.cells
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
        "caption": table.caption or table.title,
    }
