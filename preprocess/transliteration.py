"""IndicNLP's transliteration as a code-point table, mended where the library's output is ill-formed."""

import unicodedata
from functools import cache

from preprocess.scripts import SCRIPTS

# Letters that lie outside the layout that the scripts share, spelt with letters inside it.
_RESPELT = {
    "ৎ": "ত্",  # Bengali khanda ta, whose place holds an unrelated vowel sign in Devanagari
    "ৰ": "র",  # Assamese ra and wa
    "ৱ": "ব",
    "ൺ": "ണ്",  # Malayalam chillus
    "ൻ": "ന്",
    "ർ": "ര്",
    "ൽ": "ല്",
    "ൾ": "ള്",
    "ൿ": "ക്",
    "ੰ": "ਂ",  # Gurmukhi tippi
}
# By offset in the block: the nearest letter, for scripts that lack one.
_NEAREST = {
    0x01: 0x02,  # candrabindu: anusvara
    0x04: 0x05,  # short and candra vowels: the plain ones
    0x0D: 0x0F,
    0x0E: 0x0F,
    0x11: 0x13,
    0x12: 0x13,
    0x45: 0x47,
    0x46: 0x47,
    0x49: 0x4B,
    0x4A: 0x4B,
    0x29: 0x28,  # nnna, rra, lla, llla, va, ssa: na, ra, la, la, ba, sha
    0x31: 0x30,
    0x33: 0x32,
    0x34: 0x32,
    0x35: 0x2C,
    0x37: 0x36,
}


def transliterate(text: str, source: str, target: str) -> str:
    """Move the letters of script `source` into script `target`. Everything else stays."""
    # Composing first joins two-part vowels, whose halves mean something else in other scripts.
    return unicodedata.normalize("NFC", text).translate(_table(source, target))


def merged_letters(source: str, target: str) -> dict[str, list[str]]:
    """The consonants, ka to ha, that become the same letter: by that letter."""
    merged: dict[str, list[str]] = {}
    offsets = range(0x1A, 0x47) if source == "sinhala" else range(0x15, 0x3A)
    for letter in filter(_is_assigned, (chr(SCRIPTS[source].first + offset) for offset in offsets)):
        merged.setdefault(transliterate(letter, source, target), []).append(letter)
    return {into: letters for into, letters in merged.items() if len(letters) > 1}


@cache
def _table(source: str, target: str) -> list[str]:
    # A list is the table that `str.translate` reads fastest; code points past its end stay as they are.
    first = SCRIPTS[source].first
    return [*map(chr, range(first)), *(_convert(chr(first + offset), source, target) for offset in range(128))]


def _convert(letter: str, source: str, target: str) -> str:
    if source == target or not _is_assigned(letter):
        return letter
    for spelling in (_RESPELT.get(letter, letter), unicodedata.normalize("NFD", letter)):
        if _is_assigned(converted := _indicnlp(spelling, source, target)):
            return converted
    if source != "sinhala" and (nearest := _NEAREST.get(ord(letter) - SCRIPTS[source].first)):
        converted = _indicnlp(chr(SCRIPTS["devanagari"].first + nearest), "devanagari", target)
        if _is_assigned(converted):
            return converted
    return letter


def _indicnlp(text: str, source: str, target: str) -> str:
    from indicnlp.transliterate.unicode_transliterate import UnicodeIndicTransliterator  # imports pandas

    return UnicodeIndicTransliterator.transliterate(text, SCRIPTS[source].indicnlp, SCRIPTS[target].indicnlp)


def _is_assigned(text: str) -> bool:
    return all(unicodedata.category(letter) != "Cn" for letter in text)
