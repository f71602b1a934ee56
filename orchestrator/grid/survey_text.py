"""What `init` made of each file, in lines that fit a terminal. What matters most comes last."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from rich.text import Text

from orchestrator.grid.starter import held_out_sizes, language_name
from preprocess.ingest.discovery.findings import Found, Survey
from preprocess.ingest.discovery.reading import MOST_COUNTED
from results_store.grouping import grouped
from results_store.printable import printable

_MOST_NAMED = 8
_FLAG_AND_VALUE = re.compile(r"--[a-z]+ ('[^']*'|\S+)")


def survey_lines(survey: Survey, width: int) -> Iterator[str]:
    if left_out := {label: why for label, why in survey.left_out.items() if why}:
        yield from ("Left out", *by_reason(left_out, width, "  "), "")
    for code, own in grouped(survey.found, lambda each: each.code).items():
        yield _shown(f"{code}: {name}") if (name := language_name(own)) else code
        for each in sorted(own, key=lambda each: ("train", "dev", "test").index(each.split)):
            yield from wrapped([f"{each.split:5}  {_described(each)}"], width, "  ", hanging=7)
            yield from (_sample(text, width) for text in each.sample[:2])
        for split, size in () if survey.questions else held_out_sizes(own).items():
            yield f"  {split:5}  {_counted(size, 'pair')}, split off the training data"
        yield ""
    if survey.texts:
        yield "Monolingual text"
        for lone in survey.texts:
            split = " (paragraphs, split into sentences)" if "paragraphs" in lone.source else ""
            described = f"{lone.code:5}  {_counted(lone.lines, 'line')}: {lone.file.label}{split}"
            yield from wrapped([described], width, "  ", hanging=7)
            yield _sample(lone.sample, width)
        yield ""


def by_reason(reasons: Mapping[str, str], width: int, indent: str = "") -> Iterator[str]:
    for why, labels in grouped(sorted(reasons), lambda label: reasons[label]).items():
        more = f" and {len(labels) - _MOST_NAMED} more" if labels[_MOST_NAMED:] else ""
        yield from wrapped([f"{', '.join(labels[:_MOST_NAMED])}{more}: {why}"], width, indent)


def wrapped(paragraphs: Iterable[str], width: int, indent: str = "", hanging: int = 4) -> Iterator[str]:
    """Wrap text without breaking a path or parting a flag from its value, so that both can be copied."""
    style = textwrap.TextWrapper(width, indent, indent + " " * hanging, break_long_words=False, break_on_hyphens=False)
    for paragraph in paragraphs:
        glued = _FLAG_AND_VALUE.sub(lambda flag: flag[0].replace(" ", "\0"), _shown(paragraph))
        yield from (line.replace("\0", " ") for line in style.wrap(glued))


def _described(found: Found) -> str:
    details = [f"columns {', '.join(map(str, found.source['columns']))}"] if "columns" in found.source else []
    details += [f"{len(found.sample) - 1} references"] if found.sample[2:] else []
    details += ["blind: translated, and never scored"] if found.is_blind else []
    files, count = (
        ", ".join(file.label for file in found.files),
        _counted(found.pairs, "line" if found.is_blind else "pair"),
    )
    return f"{count}: {files}" + (f" ({'; '.join(details)})" if details else "")


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,}{'+' if count >= MOST_COUNTED else ''} {noun}s"


def _sample(sentence: str, width: int) -> str:
    (text := Text(_shown(f"{'':9}| {' '.join(sentence.split())}"))).truncate(width, overflow="ellipsis")
    return text.plain


def _shown(text: str) -> str:
    return printable(text).encode(errors="backslashreplace").decode()
