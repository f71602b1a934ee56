"""IndicNLP's transliteration as a code-point table, mended where the library's output is ill-formed."""

import re
import unicodedata
from functools import cache

from preprocess.text.scripts import SCRIPTS

EDITION = 2
"""The tables' edition is recorded and not fingerprinted, so text without `revised_letters` keeps all its results."""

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
# The same, spelt in Devanagari. IndicNLP leaves these alone, or writes whatever has their place in the other script.
_OUTLIERS = {
    **dict.fromkeys("\u09d7\u0b57\u0bd7\u0d57", "ौ"),  # au length marks, which Malayalam writes for the vowel
    **dict.fromkeys("\u0b56\u0c56\u0cd6", "ै"),  # ai length marks
    **dict.fromkeys("\u0c00\u0c80\u0d81", "ँ"),
    **dict.fromkeys("\u0c04\u0d00\u0d04", "ं"),
    **dict.fromkeys("\u0c5d\u0cdd", "न्"),
    **dict.fromkeys("\u0d3b\u0d3c", "्"),
    "ॲ": "ऍ",
    "ॸ": "ड",
    "ॹ": "ज़",
    "ॺ": "य",
    "ॻ": "ग",
    "ॼ": "ज",
    "ॾ": "ड",
    "ॿ": "ब",
    "ੱ": "",  # an addak that doubles a consonant is gone before this
    "ੲ": "इ",
    "ੳ": "उ",
    "ੵ": "्य",
    "ૹ": "ज़",
    "ୱ": "व",
    "ౘ": "च",
    "ౙ": "ज",
    "ౚ": "ऱ",
    "ೞ": "ऴ",
    "ഺ": "ट",
    "ൎ": "र्",
    "ൔ": "म्",
    "ൕ": "य्",
    "ൖ": "ऴ्",
    "ൟ": "ई",
    "ඎ": "ॠ",
    "ඐ": "ॡ",
    "ඹ": "म्ब",
    "ෆ": "फ़",
    "ෟ": "ॢ",
    "ෲ": "ॄ",
    "ෳ": "ॣ",
}
# Fractions and marks that no other script has. They stay.
_UNIQUE = "\u0980\u0b55\u0c55\u0c84\u0cd5\u0d4f\u0d58\u0d59\u0d5a\u0d5b\u0d5c\u0d5d\u0d5e"
_MISPLACED = {*_RESPELT, *_OUTLIERS, *_UNIQUE}
ADDAK = "ੱ"
_UNASPIRATED = dict(zip("ਖਘਛਝਠਢਥਧਫਭ", "ਕਗਚਜਟਡਤਦਪਬ", strict=True))
DOUBLED = {ADDAK + each: f"{_UNASPIRATED.get(each, each)}੍{each}" for each in "ਕਖਗਘਙਚਛਜਝਞਟਠਡਢਣਤਥਦਧਨਪਫਬਭਮਯਰਲਵਸਹੜ"}
"""Gurmukhi's addak doubles the next consonant, which the other scripts write as a conjunct."""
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
    text = unicodedata.normalize("NFC", text)
    if source == "gurmukhi" and target != source and ADDAK in text:
        text = re.sub(f"{ADDAK}.", lambda found: DOUBLED.get(found[0], found[0]), text)
    return text.translate(_table(source, target))


def transliterate_lines(lines: list[str], source: str, target: str) -> list[str]:
    return [transliterate(line, source, target) for line in lines]


def conversions(source: str, target: str) -> dict[str, str]:
    """All that `transliterate` replaces in NFC text: letters, and pairs that go before their letters."""
    letters = (chr(SCRIPTS[source].first + offset) for offset in range(128))
    every = {text: transliterate(text, source, target) for text in (*DOUBLED, *letters)}
    return {text: written for text, written in every.items() if written != text}


def revised_letters(source: str, target: str) -> str:
    """The letters that the first `EDITION` may have written otherwise."""
    first, shift = SCRIPTS[source].first, SCRIPTS[target].first - SCRIPTS[source].first
    own = {*_OUTLIERS, *_UNIQUE}
    # IndicNLP moves the first 112 places of a block, in every script but Sinhala.
    shared = range(first, first + (0 if "sinhala" in (source, target) else 112))
    misplaced = {chr(point) for point in shared if chr(point + shift) in _MISPLACED}
    return "".join(sorted(misplaced | {letter for letter in own if 0 <= ord(letter) - first < 128}))


def merged_letters(source: str, target: str) -> dict[str, list[str]]:
    """For each letter that several consonants from ka to ha become, those consonants."""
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
    if source == target or not _is_assigned(letter) or letter in _UNIQUE:
        return letter
    if letter in _OUTLIERS:
        return "".join(_convert(each, "devanagari", target) for each in _OUTLIERS[letter])
    for spelling in (_RESPELT.get(letter, letter), unicodedata.normalize("NFD", letter)):
        if _is_counterpart(converted := _indicnlp(spelling, source, target)):
            return converted
    if source != "sinhala" and (nearest := _NEAREST.get(ord(letter) - SCRIPTS[source].first)):
        converted = _indicnlp(chr(SCRIPTS["devanagari"].first + nearest), "devanagari", target)
        if _is_counterpart(converted):
            return converted
    return letter


def _indicnlp(text: str, source: str, target: str) -> str:
    from indicnlp.transliterate.unicode_transliterate import UnicodeIndicTransliterator  # imports pandas

    return UnicodeIndicTransliterator.transliterate(text, SCRIPTS[source].indicnlp, SCRIPTS[target].indicnlp)


def _is_counterpart(converted: str) -> bool:
    return _is_assigned(converted) and _MISPLACED.isdisjoint(converted)


def _is_assigned(text: str) -> bool:
    return all(unicodedata.category(letter) != "Cn" for letter in text)
