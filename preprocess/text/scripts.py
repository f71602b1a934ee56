"""The scripts that text can be moved between."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from preprocess.text.languages import script_code

ORIGINAL, LATIN, UROMAN = "original", "latin", "uroman"
ROMANISED = (LATIN, UROMAN)


class IndicScript(NamedTuple):
    code: str
    """The script's code in ISO 15924."""
    indicnlp: str
    """A language that IndicNLP knows by this script."""
    first: int
    """The start of its Unicode block of 128 code points."""


SCRIPTS = {
    "devanagari": IndicScript("Deva", "hi", 0x0900),
    "bengali": IndicScript("Beng", "bn", 0x0980),
    "gurmukhi": IndicScript("Guru", "pa", 0x0A00),
    "gujarati": IndicScript("Gujr", "gu", 0x0A80),
    "oriya": IndicScript("Orya", "or", 0x0B00),
    "tamil": IndicScript("Taml", "ta", 0x0B80),
    "telugu": IndicScript("Telu", "te", 0x0C00),
    "kannada": IndicScript("Knda", "kn", 0x0C80),
    "malayalam": IndicScript("Mlym", "ml", 0x0D00),
    "sinhala": IndicScript("Sinh", "si", 0x0D80),
}

_UROMAN_SPELLS = (
    "Adlm Arab Armn Cans Copt Cyrl Ethi Geor Grek Hang Hans Hant Hebr Hira Kana Khmr Kore Laoo Lisu Mong Mymr Nkoo "
    "Syrc Tfng Thaa Thai Tibt Vaii Yiii"
)
"""The scripts that uroman knows besides `SCRIPTS`. For others it guesses from the letters' Unicode names, and so
writes six Ol Chiki vowels as `l`, or leaves out every inherent vowel. It reads Japanese kanji as Chinese."""


def garbles(script: str, language: str) -> bool:
    is_spelt = native_script(language) or script_code(language) in _UROMAN_SPELLS.split()
    return script == UROMAN and changes(script, language) and not is_spelt


def main_script(lines: Iterable[str]) -> str | None:
    """The ISO 15924 code of the script that most of their letters are in."""
    from fontTools.unicodedata import script

    counts = Counter[str]()
    for letter, count in Counter(filter(str.isalpha, "".join(lines))).items():
        counts[script(letter)] += count
    return counts.most_common(1)[0][0] if counts else None


def native_script(language: str) -> str | None:
    """The name of the language's script, if it is one that can be converted."""
    return next((name for name, script in SCRIPTS.items() if script.code == script_code(language)), None)


def changes(script: str, language: str) -> bool:
    """Whether writing the language in `script` is a transliteration."""
    if script == UROMAN:
        return script_code(language) != "Latn"
    return script != ORIGINAL and native_script(language) not in (None, script)


def written_in(script: str, language: str) -> str | None:
    """The script that a model of `script` reads the language in, if it is one that can be converted."""
    return script if changes(script, language) else native_script(language)


def _one_of(*names: str) -> AfterValidator:
    def check(name: str) -> str:
        if name.lower() not in names:
            raise ValueError(f'unknown script "{name}"; the scripts are {", ".join(names)}')
        return name.lower()

    return AfterValidator(check)


ScriptName = Annotated[str, _one_of(*SCRIPTS)]
Script = Annotated[str, _one_of(*SCRIPTS, *ROMANISED, ORIGINAL)]
