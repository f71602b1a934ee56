"""Language codes and the scripts that languages are written in, from the Unicode CLDR."""

import re
from contextlib import suppress
from functools import cache
from typing import Annotated

from babel.core import Locale, get_global
from pydantic import AfterValidator

# Rough figures, for filters that only catch pairs whose lengths are far apart.
_UNSPACED = {"Hans": 1.7, "Hant": 1.7, "Jpan": 2.3, "Thai": 5.0, "Laoo": 5.0, "Khmr": 6.0, "Mymr": 6.0, "Tibt": 6.0}


@cache
def canonical_language(code: str) -> str:
    """One spelling per language: `guj`, `gu_IN`, `guj_Gujr` and `GU` are `gu`. An unusual script stays: `sd_Deva`."""
    base, *rest = re.split(r"[-_]", code.lower())
    if len(base) == 3:
        base = get_global("language_aliases").get(base, base).split("_")[0]
    if (
        any(not re.fullmatch(r"[a-z]{2}|[a-z]{4}|\d{3}", part) for part in rest)
        or base == "und"
        or (base not in get_global("likely_subtags") and base not in _iso_names())
    ):
        raise ValueError(f'unknown language "{code}"; use its ISO 639 code, such as hi, guj or ne_NP')
    scripts = [part.title() for part in rest if len(part) == 4]
    return f"{base}_{scripts[0]}" if scripts and scripts[0] != script_code(base) else base


@cache
def names_language(label: str) -> str | None:
    """The language that a code or an English name stands for, if any."""
    with suppress(ValueError):
        return canonical_language(label)
    codes = (code for code, name in Locale("en").languages.items() if name.casefold() == label.casefold())
    code = next(codes, None) or _iso_codes().get(label.casefold())
    return names_language(code) if code and code != label else None


@cache
def _iso_names() -> dict[str, str]:
    """By their codes: the languages of ISO 639-3, and the groups of ISO 639-5, such as Nahuatl."""
    import pycountry

    single = {each.alpha_3: each.name for each in pycountry.languages if each.scope != "S"}
    groups = {each.alpha_3: each.name.removesuffix(" languages") for each in pycountry.language_families}
    return single | groups


@cache
def _iso_codes() -> dict[str, str]:
    return {name.casefold().partition(" (")[0]: code for code, name in _iso_names().items()}


@cache
def english_name(language: str) -> str:
    """`Sindhi (Devanagari)` for `sd_Deva`. A code that has no name stays as it is."""
    (base, _, script), english = language.partition("_"), Locale("en")
    # Papers do not call it Bangla, as the CLDR does.
    name = "Bengali" if base == "bn" else english.languages.get(base) or _iso_names().get(base)
    if not name or (script and script not in english.scripts):
        return language
    return f"{name} ({english.scripts[script]})" if script else name


def script_code(language: str) -> str:
    """The ISO 15924 code of the script of a language in its canonical spelling, such as `Deva`.

    It is Latin where the CLDR knows none, as for a group of languages.
    """
    return (language if "_" in language else get_global("likely_subtags").get(language, "_Latn")).split("_")[1]


def characters_per_word(language: str) -> float | None:
    """About how many characters make a word, if the language is written without spaces between its words."""
    return _UNSPACED.get(script_code(language))


def region(code: str) -> str | None:
    """`BR` for `pt_BR` and `pt-br`."""
    return next((part.upper() for part in re.split(r"[-_]", code)[1:] if len(part) in (2, 3)), None)


Language = Annotated[str, AfterValidator(canonical_language)]
