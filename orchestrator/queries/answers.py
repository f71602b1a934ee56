"""Reports and comparisons as a user gets them: printed by a command, or returned to a script or a notebook."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, get_args

from rich.console import Console

from orchestrator.errors import UsageError
from orchestrator.grid.document import suggestion
from results_store.analysis.rows import json_text
from results_store.report import contents
from results_store.report.caveats import method
from results_store.report.conclusions.findings import Finding
from results_store.report.formats.as_json import finding_data, report_as_json, table_data
from results_store.report.formats.html import differences_as_html, findings_as_html, tables_as_html, tag
from results_store.report.formats.labels import labelled
from results_store.report.formats.latex import differences_as_latex, tables_as_latex
from results_store.report.formats.markdown import differences_as_markdown, report_as_markdown, tables_as_markdown
from results_store.report.formats.terminal import print_differences, print_findings, print_report
from results_store.report.tables.differences import Differences

TextFormat = Literal["terminal", "markdown", "latex", "json"]


class Answer(ABC):
    """A result that `str` writes in the chosen format, and that a notebook shows as HTML."""

    def __init__(self, form: TextFormat) -> None:
        if form not in get_args(TextFormat):
            raise UsageError(f'no format "{form}"; {suggestion(str(form), get_args(TextFormat))}')
        self._form = form

    def __str__(self) -> str:
        if self._form != "terminal":
            return {"markdown": self.as_markdown, "latex": self.as_latex, "json": self.as_json}[self._form]()
        self.print(Console(file=(text := io.StringIO()), force_jupyter=False, color_system=None))
        return text.getvalue()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        # Without these classes, a notebook would set a name between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self._html()}</div>'

    @abstractmethod
    def print(self, console: Console) -> None: ...

    @abstractmethod
    def as_markdown(self) -> str: ...

    @abstractmethod
    def as_latex(self) -> str: ...

    @abstractmethod
    def as_json(self) -> str: ...

    @abstractmethod
    def _html(self) -> str: ...


class Report(Answer):
    """A study's tables and findings."""

    def __init__(self, report: contents.Report, form: TextFormat = "terminal") -> None:
        super().__init__(form)
        self._report = report

    @property
    def tables(self) -> list[dict[str, Any]]:
        """The tables, as in the JSON of `lexgrid report`."""
        return json.loads(json_text([*map(table_data, self._report.tables)]))

    @property
    def findings(self) -> list[dict[str, Any]]:
        """The findings, as in the JSON of `lexgrid report`."""
        return [*map(finding_data, self._report.findings)]

    def print(self, console: Console) -> None:
        print_report(self._report, console)

    def as_markdown(self) -> str:
        return report_as_markdown(self._report)

    def as_latex(self) -> str:
        tables = [*self._report.shown_tables, *(finding.table for finding in self._report.findings)]
        return tables_as_latex(labelled(tables, self._report.prefix))

    def as_json(self) -> str:
        return report_as_json(self._report)

    def _html(self) -> str:
        return tables_as_html(self._report.shown_tables) + findings_as_html(self._report.findings, self._report.method)


class Comparison(Answer):
    """One selection of trials, tested against another."""

    def __init__(self, finding: Finding, form: TextFormat, differences: Sequence[Differences]) -> None:
        super().__init__(form)
        self._finding, self._differences = finding, differences
        self._method = method([each.setting.first for each in (*finding.comparisons, *finding.pooled)])

    @property
    def comparisons(self) -> list[dict[str, Any]]:
        """One comparison for each language and test set, as in the JSON of `lexgrid compare`."""
        return finding_data(self._finding)["comparisons"]

    @property
    def caveats(self) -> list[str]:
        return list(self._finding.caveats)

    @property
    def breakdowns(self) -> list[dict[str, Any]]:
        """What `by` and `examples` asked for, for each language and test set."""
        return [each.as_data() for each in self._differences]

    def print(self, console: Console) -> None:
        print_findings([self._finding], self._method, console)
        for each in self._differences:
            console.print()
            print_differences(each, console)

    def as_markdown(self) -> str:
        return "\n".join([tables_as_markdown([self._finding.table]), *map(differences_as_markdown, self._differences)])

    def as_latex(self) -> str:
        return "\n".join([tables_as_latex([self._finding.table]), *map(differences_as_latex, self._differences)])

    def as_json(self) -> str:
        return json_text(finding_data(self._finding) | ({"breakdowns": self.breakdowns} if self._differences else {}))

    def _html(self) -> str:
        details = (tag("h3", each.title) + differences_as_html(each) for each in self._differences)
        return findings_as_html([self._finding], self._method) + "".join(details)
