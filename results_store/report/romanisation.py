"""Stand-ins for the letters that a figure's font, pdflatex or a reader lacks."""

import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from preprocess.text.scripts import SCRIPTS
from preprocess.text.transliteration import ADDAK, DOUBLED, transliterate

_REGULAR = re.compile(r"(?!SINHALA)\w+ (?:LETTER|VOWEL SIGN|VOWEL)(?: CANDRA| SHORT| VOCALIC)? (\w{1,5})")
"""A letter's Unicode name that ends in its sound. Other letters are read as their counterparts in Devanagari."""
_SIGNS = {
    "ANUSVARA": "m",
    "CANDRABINDU": "m",
    "VISARGA": "h",
    "JIHVAMULIYA": "h",
    "UPADHMANIYA": "h",
    "AVAGRAHA": "",
    "GLOTTAL STOP": "'",
    "AEDA-PILLA": "ae",
    "OM": "om",
    "DANDA": ".",
    "ABBREVIATION SIGN": ".",
    "SPACING DOT": ".",
}
_JOINERS = "\u200c\u200d"


@cache
def is_indic(character: str) -> bool:
    return "\u0900" <= character <= "\u0dff" and unicodedata.category(character) != "Cn"


def with_stand_ins(text: str, is_available: Callable[[str], bool]) -> str:
    """Replace unavailable Indic characters with Latin letters, and others with their code point."""
    text = unicodedata.normalize("NFC", text)  # the halves of a two-part vowel have other sounds
    if ADDAK in text and not is_available(ADDAK):
        text = re.sub(f"{ADDAK}.", lambda found: DOUBLED.get(found[0], found[0]), text)
    written = ""
    for character in text:
        if is_available(character):
            written += character
        elif is_indic(character):
            for sound, replaces_vowel in _sounds(character):
                written = (written.removesuffix("a") if replaces_vowel else written) + sound
        elif character not in _JOINERS:
            written += f"[U+{ord(character):04X}]"
    return written


@cache
def _sounds(character: str) -> list[tuple[str, bool]]:
    """Return a character's sounds, each with whether it takes the place of the `a` that a consonant carries."""
    name = unicodedata.name(character)
    is_vowel_sign = "VOWEL SIGN" in name
    if found := _REGULAR.fullmatch(name):
        return [(found[1].lower(), is_vowel_sign)]
    if name.endswith("VIRAMA"):
        return [("", True)]
    if signs := [(sound, is_vowel_sign) for sign, sound in _SIGNS.items() if name.endswith(f" {sign}")]:
        return signs
    if (number := unicodedata.numeric(character, None)) is not None:
        return [(str(Fraction(number).limit_denominator(1000)), False)]
    script = next(key for key, each in SCRIPTS.items() if 0 <= ord(character) - each.first < 128)
    if (counterpart := transliterate(character, script, "devanagari")) != character:
        return [sound for each in counterpart for sound in _sounds(each)]
    if "LETTER" in name or is_vowel_sign:
        return [(name.split()[-1].lower(), is_vowel_sign)]
    return [] if unicodedata.category(character).startswith("M") else [(f"({name.partition(' ')[2].lower()})", False)]
