"""Words in Latin letters: by ISO 15919, which has a way back, and by uroman, which has none.

An exported model gets a copy of this file, so it imports nothing of lexgrid.
"""

import logging
import re
import unicodedata
from functools import cache, lru_cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

APART = "\ua789"
"""ISO 15919's colon between letters that are not one sound, as in `ga꞉i`. Text may hold the ordinary colon."""
FOREIGN = "\u204e"
"""This mark follows letters that were Latin already, and digits that were not."""

_LETTERS = "\u0901-\u0903\u0905-\u0939\u093c\u093e-\u094d\u0960-\u0963\u0972"
_LATIN = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0300-\u036f\u1e00-\u1eff"
_RUNS = re.compile(f"(?P<native>[{_LETTERS}]+)|(?P<latin>[{_LATIN}]+)|(?P<digits>[०-९]+)|[0-9]+")
_ROMANISED_RUNS = re.compile(f"([{_LATIN}]+|[0-9]+)([{APART}{FOREIGN}]?)")
# Before i and u, an a would make a diphthong. Before h, a stop would make an aspirate.
_CLASHES = re.compile("(?:(?<=[अक-ह़])(?=[इईउऊ])|(?<=[कगचजटडतदपब]्)(?=ह)|(?<=ड़्)(?=ह))")
_AE = "अ्या"  # Bengali's vowel of "app", whose virama the library would lose
_ASCII_DIGITS, _NATIVE_DIGITS = str.maketrans("०१२३४५६७८९", "0123456789"), str.maketrans("0123456789", "०१२३४५६७८९")
_PUNCTUATED = re.compile(r"([\"'(]*)(.*?)([\"'),.:;?!।،؛؟۔]*)")


def to_latin(word: str) -> str:
    """Write a word's Devanagari in ISO 15919, with the marks that `from_latin` needs."""
    written, end, before = list[str](), 0, None
    for run in _RUNS.finditer(word):
        text, kind = run[0], run.lastgroup
        # Without this, the mark after this run would be taken for that of both.
        joins = run.start() == end and (before, kind) in (("native", "latin"), ("latin", "native"), (None, "digits"))
        written += [word[end : run.start()], APART if joins and end and written[-1][-1] != FOREIGN else ""]
        if kind == "native":
            text = _sanscript(_CLASHES.sub(APART, text).replace(_AE, "æ").replace("ॲ", "ऍ"), "devanagari", "iso")
        elif kind == "digits" or (kind == "latin" and text == text.lower()):
            text = text.translate(_ASCII_DIGITS) + FOREIGN
        written.append(text)
        end, before = run.end(), kind
    return "".join([*written, word[end:]])


def from_latin(text: str) -> str:
    """Restore Devanagari. Letters stay Latin if they are marked, hold a capital, or are not all ISO 15919's."""

    def restored(run: re.Match[str]) -> str:
        letters, is_marked = run[1], run[2] == FOREIGN
        if letters.isdigit():
            return letters.translate(_NATIVE_DIGITS) if is_marked else letters
        if is_marked or letters != letters.lower():
            return letters
        native = _sanscript(letters, "iso", "devanagari").replace("æ", _AE).replace("अऍ", "अॅ").replace("ॐ", "ओं")
        return letters if re.search(f"[{_LATIN}]", native) else native

    return re.sub(f"[{APART}{FOREIGN}]", "", _ROMANISED_RUNS.sub(restored, text))


def uromanised(word: str, code: str | None) -> str:
    """`code` is the language's in ISO 639-3. A word that would vanish stays."""
    if word.isascii() or not (parts := _PUNCTUATED.fullmatch(word)):
        return word
    return " ".join("".join(_uromanised(part, code) for part in parts.groups()).split()) or word


@lru_cache(maxsize=1 << 16)
def _uromanised(text: str, code: str | None) -> str:
    """The library is slow, so a word is romanised once, whatever punctuation it has."""
    return text if text.isascii() else str(_uroman().romanize_string(text, lcode=code))


@cache
def _uroman() -> Any:
    """Half of its time would go to `regex` looking up the same few patterns, so it gets them ready compiled."""
    module, regex = import_module("uroman.uroman"), import_module("regex")
    compiled = cache(regex.compile)
    quick = {
        "match": lambda pattern, text, flags=0: compiled(pattern, flags).match(text),
        "search": lambda pattern, text, flags=0: compiled(pattern, flags).search(text),
    }
    vars(module)["regex"] = SimpleNamespace(**vars(regex) | quick)
    return module.Uroman()


@lru_cache(maxsize=1 << 16)
def _sanscript(text: str, source: str, target: str) -> str:
    return unicodedata.normalize("NFC", _indic_transliteration().transliterate(text, source, target))


@cache
def _indic_transliteration() -> Any:
    """Importing it turns on the debugging log of every library, which this undoes."""
    root = logging.getLogger()
    level, handlers = root.level, root.handlers.copy()
    module = import_module("indic_transliteration.sanscript")
    root.setLevel(level)
    root.handlers[:] = handlers
    return module
