"""A language's text in the script that a model uses, and back in its own."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from preprocess.text.romanisers import from_latin, to_latin, uromanised
from preprocess.text.scripts import LATIN, UROMAN, changes, native_script
from preprocess.text.transliteration import conversions, transliterate

_HUB = "devanagari"
"""Other scripts reach Latin letters through this one, since the library's own table for Bengali loses vowels.

Alone, it returns only 91% of Bengali's words. Aksharamukha returns 98%, but is AGPL.
"""
_WA = {"ৱ": "व"}  # which `transliterate` would merge with ba

# Letters that `transliterate` spells out, brought back where their script usually has them.
_MENDS = {
    "bengali": [("ত্(?![তথনবমযর\u200c\u200d])", "ৎ")],
    "gurmukhi": [
        *(
            (f"{stop}੍([{stop}{aspirate}])", r"ੱ\1")
            for stop, aspirate in ("ਕਖ", "ਗਘ", "ਚਛ", "ਜਝ", "ਟਠ", "ਡਢ", "ਤਥ", "ਦਧ", "ਪਫ", "ਬਭ")
        ),
        (r"([ਣਨਮਯਰਲਵਸੜ])੍\1", r"ੱ\1"),
        ("(?<=[ਅਇਕ-ਹੜ਼ਿੁੂ])ਂ", "ੰ"),
    ],
    "malayalam": [
        *((f"{letter}്(?![\u0d15-\u0d39])", chillu) for letter, chillu in ("ണൺ", "നൻ", "ലൽ")),
        ("ര്(?!യ)", "ർ"),
        ("ള്(?![ളയ])", "ൾ"),
    ],
}
_ASSAMESE_RA = ("র", "ৰ")


def respelt(lines: Iterable[str], language: str, script: str) -> list[str]:
    """Normalised lines as a model of `script` reads or writes them."""
    return respelt_among(lines, [language], script)


def respelt_among(lines: Iterable[str], languages: Sequence[str], script: str) -> list[str]:
    """Respell lines that may be in any of these languages. uroman applies the rules of only the first."""
    if not (moved := [language for language in languages if changes(script, language)]):
        return list(lines)
    if script == UROMAN:
        code = _iso_639_3(moved[0])
        return [" ".join(uromanised(word, code) for word in line.split(" ")) for line in lines]
    for native in _natives(moved):
        wa = str.maketrans(_WA if (script, native) == (LATIN, "bengali") else {})
        lines = [
            transliterate(line.translate(wa) if wa else line, native, _HUB if script == LATIN else script)
            for line in lines
        ]
    return [" ".join(map(to_latin, line.split(" "))) for line in lines] if script == LATIN else list(lines)


def restored(lines: Iterable[str], language: str, script: str) -> list[str]:
    """What a model of `script` wrote, in the language's own script."""
    if not changes(script, language):
        return list(lines)
    if script == UROMAN:
        raise ValueError("uroman has no way back")
    table, mends, found = str.maketrans(_way_back(language, script)), _mends(language), []
    for line in lines:
        line = unicodedata.normalize("NFC", from_latin(line) if script == LATIN else line).translate(table)
        for pattern, replacement in mends:
            line = re.sub(pattern, replacement, line)
        found.append(" ".join(unicodedata.normalize("NFC", line).split()))
    return found


def spelling_rules(languages: Sequence[str], script: str) -> dict[str, object]:
    """What `respelt_among` does, as data for an exported model."""
    moved = [language for language in languages if changes(script, language)]
    if script == UROMAN:
        return {"scripts": [], **({"uroman": _iso_639_3(moved[0])} if moved else {})}
    natives = _natives(moved)
    if script != LATIN:
        return {"scripts": [conversions(native, script) for native in natives]}
    tables = [conversions(native, _HUB) | (_WA if native == "bengali" else {}) for native in natives if native != _HUB]
    return {"scripts": tables, "latin": bool(moved)}


def restoring_rules(language: str, script: str) -> dict[str, object]:
    """What `restored` does, as data for an exported model."""
    if not changes(script, language):
        return {}
    return {"latin": script == LATIN, "letters": _way_back(language, script), "mends": _mends(language)}


def _natives(languages: Iterable[str]) -> list[str]:
    return sorted({str(native_script(language)) for language in languages})


def _way_back(language: str, script: str) -> dict[str, str]:
    native = str(native_script(language))
    table = conversions(_HUB if script == LATIN else script, native)
    wa = {spelt: letter for letter, spelt in _WA.items()} if script == LATIN and native == "bengali" else {}
    return {letter: back for letter, back in table.items() if len(letter) == 1} | wa


def _mends(language: str) -> list[tuple[str, str]]:
    return [*_MENDS.get(str(native_script(language)), []), *([_ASSAMESE_RA] if language == "as" else [])]


def _iso_639_3(language: str) -> str | None:
    import pycountry  # slow to import, and planning does not need it

    base = language.partition("_")[0]
    found = pycountry.languages.get(**{"alpha_2" if len(base) == 2 else "alpha_3": base})
    return found.alpha_3 if found else None
