"""Signs that a source is not what the grid takes it for, or will not be read whole."""

import re
from collections import Counter

import pyarrow as pa

from preprocess.corpus.filters import script_share
from preprocess.readers.base import Reading
from preprocess.text.languages import script_code
from preprocess.text.scripts import SCRIPTS

_SAMPLE = 300
_LONG_CHARACTERS = 1000


def inspect(pairs: pa.Table, reading: Reading) -> list[str]:
    """Warnings about a source, from its first shard."""
    sample = pairs.take(list(range(0, len(pairs), len(pairs) // _SAMPLE + 1)))
    warnings = []
    sides = {"source": (reading.language, reading.target), "target": (reading.target, reading.language)}
    for side, (language, other) in sides.items():
        lines = [line for line in sample[side].to_pylist() if any(map(str.isalpha, line))]
        if _mostly_lacks(lines, language):
            advice = "check the language code" + _likely_script(lines)
            advice = advice if _mostly_lacks(lines, other) else f"it looks like {other}, so the sides may be swapped"
            warnings.append(f"its {side} side is not in {language}'s script ({script_code(language)}); {advice}")
    if reading.source.file_format == "tsv" and _looks_quoted(
        sample["source"].to_pylist() + sample["target"].to_pylist()
    ):
        warnings.append("its quotes look like a spreadsheet's, but in TSV they are text; format: csv removes them")
    if reading.split != "train":
        sources = pairs["source"].to_pylist()
        if long := [number for number, line in enumerate(sources, 1) if len(line) > _LONG_CHARACTERS]:
            warnings.append(f"pair {long[0]} is very long; a source is truncated if it exceeds the model's positions")
        rows = zip(sources, pairs["target"].to_pylist(), strict=True)
        if blank := [number for number, row in enumerate(rows, 1) if not all(map(str.strip, row))]:
            warnings.append(f"{len(blank)} pairs have a blank side, first pair {blank[0]}; they are kept and scored")
    return warnings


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
