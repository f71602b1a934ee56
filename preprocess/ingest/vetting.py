"""Refusing a source whose text is not what the grid takes it for."""

import re
from collections.abc import Sequence
from itertools import islice

import pyarrow as pa

from preprocess.corpus.alignment import Stretch
from preprocess.corpus.filters import script_share
from preprocess.errors import DataError, SwappedError
from preprocess.readers.base import Reading
from preprocess.readers.markup import sgml, talks
from preprocess.text.common_words import is_more_like, other_language
from preprocess.text.language_names import english_name
from preprocess.text.languages import script_code
from preprocess.text.scripts import main_script

VOUCH = "if it is right as it is, add checked: true to the source"
MARKUP = re.compile(r'\s*(<[/?!]?[A-Za-z].*>\s*$|\{\s*".*\}\s*$|\d+:\d\d:[\d,.]+ --> )')
IN_PIECES = "is split into subword pieces; give the text that they were made from"
_PIECE = re.compile(r"(^| )▁\S|\w@@ \S")
_SAMPLE = 300


def check_sides(pairs: pa.Table, reading: Reading) -> None:
    """Refuse a source whose first pairs are in the wrong format, script or language, or have their sides swapped."""
    sides = [pairs[side].to_pylist() for side in ("source", "target")]
    for side, lines in enumerate(sides):
        _check_format([*filter(None, lines[:_SAMPLE])], side, reading)
    (source, target), (language, other) = map(_sample, sides), reading.codes
    problems = [_problem(source, language), _problem(target, other)]
    is_swapped = is_more_like(other, source, target, surely=True) or is_more_like(language, target, source, surely=True)
    if (is_swapped or all(problems)) and not (_problem(source, other) or _problem(target, language)):
        raise SwappedError(
            f"{reading.source}: its sides are swapped, as the source is in {other} and the target in {language}; "
            f"exchange them, or, {VOUCH}"
        )
    for side, problem in enumerate(problems):
        if problem:
            raise DataError(f"{side_name(reading, side)} {problem}; or, {VOUCH}")


def check_text(lines: Sequence[str], reading: Reading) -> None:
    """Refuse monolingual text whose first lines are in the wrong format, script or language."""
    first = [*islice(filter(str.strip, lines), _SAMPLE)]
    if not reading.source.format and sum("\t" in line.strip() for line in first) > 0.8 * len(first):
        raise DataError(f"{reading.file} has columns; name that of its text, as in column: 2, or, {VOUCH}")
    _check_markup(first, str(reading.file))
    if not (sample := _sample(lines)):
        raise DataError(f"{reading.file} holds no words; give the file, or the `column`, that has the text")
    if problem := _problem(sample, reading.codes[0]):
        raise DataError(f"{reading.file} {problem}; or, {VOUCH}")


def side_name(reading: Reading, side: int) -> str:
    """Name the source (0) or the target (1) at the start of a message: by its file, or by its place in one."""
    if not reading.source.file:
        return str(reading.source.locations[side])
    columns = reading.source.columns
    return f"{reading.file}: " + (f"column {columns[side]}" if columns else f"its {reading.codes[side]} side")


def described(stretch: Stretch) -> str:
    first, last, lines = stretch.first + 1, stretch.last + 1, abs(stretch.shift)
    finding = f"from about pair {first:,} to {last:,}, its sides are not translations of each other"
    if not lines:
        return (
            f"{finding}: their lengths correlate at {stretch.correlation:.2f}, where 0.8 is usual; check that they "
            "belong together, line by line"
        )
    place = f"{lines} line{'s' if lines > 1 else ''} {'below' if stretch.shift > 0 else 'above'}"
    return f"{finding}: each translation stands {place} its source; look for a lost or split line near {first:,}"


def is_in_pieces(lines: Sequence[str]) -> bool:
    """Whether SentencePiece or subword-nmt has split the lines. A score would count such pieces as words."""
    return sum(bool(_PIECE.search(line)) for line in lines) > len(lines) / 5


def _sample(lines: Sequence[str]) -> list[str]:
    filled = [line for line in lines if line]
    return [line for line in filled[:: len(filled) // _SAMPLE + 1] if any(map(str.isalpha, line))]


def _problem(lines: Sequence[str], language: str) -> str | None:
    letters = ("".join(filter(str.isalpha, line)) for line in lines)  # a danda belongs to a dozen scripts
    if sum(not script_share(each, language) for each in letters) > len(lines) / 2:
        script = main_script(lines)
        return (
            f"is in the script {script}, and {language} is written in {script_code(language)}; correct the language's "
            f"code, or add the script to it, as in {language.partition('_')[0]}_{script}"
        )
    if found := other_language(lines, language):
        return f"is in {english_name(found)}, not in {language}; give the right file, or correct the language's code"
    return None


def _check_format(lines: Sequence[str], side: int, reading: Reading) -> None:
    source, name = reading.source, side_name(reading, side)
    if not (source.file or source.format):
        if any(sgml.START.match(line) for line in lines):
            raise DataError(f"{name} holds SGML's tags; add format: sgml")
        if talks.describe_a_talk(lines):
            raise DataError(f"{name} holds the tags of IWSLT's training files; add format: tags")
    if source.format != "text":
        _check_markup(lines, name)


def _check_markup(lines: Sequence[str], name: str) -> None:
    if sum(bool(MARKUP.match(line)) for line in lines) > 0.8 * len(lines):
        raise DataError(f"{name} is markup throughout; remove the markup, or, {VOUCH}")
    if is_in_pieces(lines):
        raise DataError(f"{name} {IN_PIECES}, or, {VOUCH}")
