"""Signs that a source is not what the grid takes it for, or will not be read whole."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa

from preprocess.corpus.alignment import Stretch, misaligned
from preprocess.corpus.filters import script_share
from preprocess.readers.base import Reading
from preprocess.readers.markup import sgml, talks
from preprocess.text.english import is_the_english_one
from preprocess.text.languages import script_code
from preprocess.text.normalisation import first_references
from preprocess.text.scripts import SCRIPTS

_SAMPLE = 300
_LONG_CHARACTERS = 1000
_MARKUP = re.compile(r'\s*(<[/?!]?[A-Za-z].*>\s*$|\{\s*".*\}\s*$|version https://git-lfs|\d+:\d\d:[\d,.]+ --> )')
_MOST_MARKUP = 0.2  # of lines; software's messages have a few in a hundred


def inspect(pairs: pa.Table, reading: Reading, later: Iterable[pa.Table] = ()) -> list[str]:
    """Warnings about a source, from its first shard. In its `later` ones, only the alignment is checked."""
    sample = pairs.take(list(range(0, len(pairs), len(pairs) // _SAMPLE + 1)))
    warnings = []
    sides = {"source": (reading.language, reading.target), "target": (reading.target, reading.language)}
    for side, (language, other) in sides.items():
        lines = [line for line in sample[side].to_pylist() if any(map(str.isalpha, line))]
        if _mostly_lacks(lines, language):
            advice = "check the language code" + _likely_script(lines)
            advice = advice if _mostly_lacks(lines, other) else f"it looks like {other}, so the sides may be swapped"
            warnings.append(f"its {side} side is not in {language}'s script ({script_code(language)}); {advice}")
        elif other == "en" and is_the_english_one(
            lines, sample["target" if side == "source" else "source"].to_pylist()
        ):
            warnings.append(f"its {side} side looks like English, so the sides may be swapped")
    warnings += [*_markup(pairs, reading), *_misalignment(chain([pairs], later), reading)]
    if reading.source.file_format == "tsv" and _looks_quoted(
        sample["source"].to_pylist() + sample["target"].to_pylist()
    ):
        warnings.append("its quotes look like a spreadsheet's, but in TSV they are text; format: csv removes them")
    if reading.split != "train":
        sources = pairs["source"].to_pylist()
        if long := [number for number, line in enumerate(sources, 1) if len(line) > _LONG_CHARACTERS]:
            warnings.append(f"pair {long[0]} is very long; a source is truncated if it exceeds the model's positions")
        rows = zip(sources, first_references([each.to_pylist() for each in pairs.columns[1:]]), strict=True)
        if blank := [number for number, row in enumerate(rows, 1) if not all(map(str.strip, row))]:
            warnings.append(
                f"{len(blank)} pairs have a blank side, first pair {blank[0]}; no blank reference is scored"
            )
    return warnings


def _markup(pairs: pa.Table, reading: Reading) -> Iterator[str]:
    for side in ("source", "target"):
        lines = pairs[side].slice(0, 10 * _SAMPLE).to_pylist()
        marked = [(number, line) for number, line in enumerate(lines, 1) if _MARKUP.match(line)]
        if not reading.source.file and any(sgml.START.match(line) for _, line in marked):
            remedy = "add format: sgml"
        elif not reading.source.file and talks.describe_a_talk([line for _, line in marked]):
            remedy = "if it is one of IWSLT's training files, add format: tags"
        elif len(marked) > _MOST_MARKUP * len(lines):
            remedy = "check the file and its format, or remove the markup"
        else:
            continue
        yield f"its {side} side holds markup, such as {marked[0][1][:60]} in pair {marked[0][0]}; {remedy}"
        return


def _misalignment(shards: Iterable[pa.Table], reading: Reading) -> Iterator[str]:
    """Only the first stretch."""
    before = 0
    for pairs in shards if not reading.source.builtin else ():
        if stretch := misaligned(pairs):
            yield _described(stretch, before)
            return
        before += len(pairs)


def _described(stretch: Stretch, before: int) -> str:
    first, last, lines = before + stretch.first + 1, before + stretch.last + 1, abs(stretch.shift)
    finding = (
        f"from about pair {first:,} to {last:,}, its sides do not look like translations: their lengths correlate at "
        f"{stretch.correlation:.2f}, where 0.8 or more is usual"
    )
    if not lines:
        return f"{finding}; check that they belong together, line by line"
    place = f"{lines} line{'s' if lines > 1 else ''} {'below' if stretch.shift > 0 else 'above'}"
    return (
        f"{finding}. Each translation seems to stand {place} its source; look for a lost or split line near {first:,}"
    )


def _looks_quoted(cells: list[str]) -> bool:
    """Every cell is in quotes, or every cell with a quote is, and has its own doubled."""
    with_quotes = [cell for cell in cells if '"' in cell]
    is_regular = all(re.fullmatch(r'"(?:[^"]|"")*+"', cell) for cell in with_quotes)
    return is_regular and (with_quotes == cells or any('""' in cell for cell in with_quotes))


def _mostly_lacks(lines: list[str], language: str) -> bool:
    return sum(not script_share(line, language) for line in lines) > len(lines) / 2


def _likely_script(lines: list[str]) -> str:
    blocks = Counter(ord(letter) & ~0x7F for line in lines for letter in line if letter.isalpha())
    names = [name for name, script in SCRIPTS.items() if script.first == blocks.most_common(1)[0][0]]
    return f", as the text is in {names[0].title()} script" if names else ""
