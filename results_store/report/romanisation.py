"""Stand-ins for the letters that a figure's font or pdflatex lacks."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

_SIGNS = {"ANUSVARA": "m", "CANDRABINDU": "m", "VISARGA": "h"}


def is_indic(character: str) -> bool:
    return "\u0900" <= character <= "\u0dff"


@cache
def _sound(character: str) -> re.Match[str] | None:
    return re.search(r"(LETTER|VOWEL SIGN|SIGN|DIGIT)(?: [\w-]+)*? (\w+)$", unicodedata.name(character, ""))


def with_stand_ins(text: str, is_available: Callable[[str], bool]) -> str:
    """Replace unavailable Indic letters with Latin ones, by their Unicode names, and others with their code point."""
    written = ""
    for character in text:
        sound = _sound(character)
        if is_available(character):
            written += character
        elif character in "।॥":
            written += "."
        elif not (sound and is_indic(character)):
            written += f"[U+{ord(character):04X}]"
        elif sound[1] == "DIGIT":
            written += str(unicodedata.digit(character))
        elif sound[1] == "SIGN":
            written = written.removesuffix("a") if sound[2] == "VIRAMA" else written + _SIGNS.get(sound[2], "")
        else:
            written = (written.removesuffix("a") if sound[1] == "VOWEL SIGN" else written) + sound[2].lower()
    return written
