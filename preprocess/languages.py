"""Language codes and the scripts that languages are written in, from the Unicode CLDR."""

import re
from contextlib import suppress
from functools import cache
from typing import Annotated

from babel.core import Locale, get_global
from pydantic import AfterValidator


@cache
def canonical_language(code: str) -> str:
    """One spelling per language: `guj`, `gu_IN`, `guj_Gujr` and `GU` are `gu`. An unusual script stays: `sd_Deva`."""
    base, *rest = re.split(r"[-_]", code.lower())
    if len(base) == 3:
        base = get_global("language_aliases").get(base, base).split("_")[0]
    if (
        any(not re.fullmatch(r"[a-z]{2}|[a-z]{4}|\d{3}", part) for part in rest)
        or base == "und"
        or base not in get_global("likely_subtags")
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
    return next((names_language(code) for code in codes if code != label), None)


def script_code(language: str) -> str:
    """The ISO 15924 code of the script of a language in its canonical spelling, such as `Deva`."""
    return (language if "_" in language else get_global("likely_subtags")[language]).split("_")[1]


Language = Annotated[str, AfterValidator(canonical_language)]
