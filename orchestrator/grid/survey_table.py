"""What `init` made of each file, as a table."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from orchestrator.grid.starter import held_out_sizes
from preprocess.ingest.discovery.findings import Found, Survey
from preprocess.ingest.discovery.reading import MOST_COUNTED
from preprocess.text.languages import english_name
from results_store.grouping import grouped
from results_store.printable import printable

_LONGEST_SAMPLE = 70


def survey_tables(survey: Survey) -> Iterator[RenderableType]:
    if survey.found:
        table = _table("files", "used as", "pairs", "a sample")
        for own in grouped(survey.found, lambda each: each.language).values():
            for each in own:
                count = f"{each.pairs:,}" + ("+" if each.pairs >= MOST_COUNTED else "")
                sample = "\n".join(map(_shortened, each.sample[len(each.sample) // 2][:2]))
                _add(table, "\n".join(each.files), _use(each, own), count, sample)
        yield table
    if survey.left_out:
        table = _table("left out", "why")
        for why, names in grouped(sorted(survey.left_out), lambda name: survey.left_out[name]).items():
            _add(table, "\n".join(names), why)
        yield table


def _use(found: Found, own: list[Found]) -> str:
    source, name = found.source, english_name(found.language)
    lines = [f"{found.language} {found.split}", f"{name}?" if found.by_script else name]
    if "columns" in source:
        lines.append(f"columns {', '.join(map(str, source['columns']))}")
    if (references := len(found.sample[0]) - 1) > 1:
        lines.append(f"{references} references")
    if found.split == "train" and (sizes := held_out_sizes(own)):
        lines.append(f"{' and '.join(sizes)} split off")
    return "\n".join(lines)


def _shortened(sentence: str) -> str:
    line = " ".join(sentence.split())
    return line if len(line) <= _LONGEST_SAMPLE else f"{line[:_LONGEST_SAMPLE]}…"


def _table(*headings: str) -> Table:
    columns = (Column(name, overflow="fold", justify="right" if name == "pairs" else "left") for name in headings)
    return Table(*columns, show_lines=True)


def _add(table: Table, *cells: str) -> None:
    table.add_row(*(Text(printable(cell).encode(errors="backslashreplace").decode()) for cell in cells))
