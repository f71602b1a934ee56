"""From a language's name to its code, and back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import langcodes
from babel import Locale

from preprocess.text.languages import broad_language, code_language, parsed, script_code

_PAPERS_NAMES = {"bn": "Bengali", "prs": "Dari"}
"""The names that papers use in place of the standards'."""


@cache
def names_language(label: str) -> str | None:
    """The language that a code or a whole English name stands for: `Upper Sorbian`, `Portuguese (Brazil)`."""
    return code_language(label) or _with_qualifier(label) or code_language(_looked_up("language", label, "en") or "")


def language_of_foreign_name(label: str) -> str | None:
    """The well-known language that a name in any language stands for, such as `Español` or `हिन्दी`."""
    language = code_language(_looked_up("language", label, "und") or "")
    return language if language and is_well_known(language) else None


def is_well_known(code: str) -> bool:
    """Whether the CLDR names the language. Thousands of short words are some rarer language's code by chance."""
    language = names_language(code)
    return bool(language and broad_language(language).partition("_")[0] in Locale("en").languages)


def _with_qualifier(label: str) -> str | None:
    """The language of a name that has a script, a country or its own code in brackets."""
    if not (found := re.fullmatch(r"(.+?) ?\((.+)\)", label)) or not (language := names_language(found[1])):
        return None
    if (code := code_language(found[2])) and code.partition("_")[0] == language.partition("_")[0]:
        return code
    qualifier = _looked_up("script", found[2], "en") or _looked_up("territory", found[2], "en") or found[2]
    return code_language(f"{language}_{qualifier}")


def _looked_up(category: str, name: str, written_in: str) -> str | None:
    """Look up a whole name. The library's own search would take any name that starts with a language's."""
    from language_data.names import normalize_name

    codes = _names(category, written_in).get(" ".join(normalize_name(name.replace("_", " ")).split()))
    return codes[0].decode() if codes else None


@cache
def _names(category: str, written_in: str) -> Any:
    from language_data.names import load_trie
    from language_data.util import data_filename

    return load_trie(data_filename(f"trie/{written_in}/name_to_{category}.marisa"))


@cache
def english_name(language: str) -> str:
    """A name such as `Sindhi (Devanagari)` for `sd_Deva`. A code that names no one language stays as it is."""
    english, tag = Locale("en"), parsed(language)
    known = {**english.languages, **_PAPERS_NAMES}
    if language in known or not tag:
        return known.get(language, language)
    if not (name := known.get(tag.base) or _iso_name(tag.base)):
        return language
    variety = english.variants.get(tag.variety.upper(), tag.variety.removeprefix("x_"))
    details = [english.scripts.get(tag.script, tag.script), english.territories.get(tag.region, tag.region), variety]
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else name


def _iso_name(code: str) -> str | None:
    import pycountry

    if single := pycountry.languages.get(alpha_3=code):
        return single.name.removesuffix(" (individual language)")
    name = getattr(pycountry.language_families.get(alpha_3=code), "name", "").removesuffix(" languages")
    return name if names_language(name) == code else None  # "Nahuatl" is a language's name, and "Otomian" is not


def written_languages(grid: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """How a grid writes each language of its `corpora` and its `target`, by the canonical code."""
    corpora = grid.get("corpora")
    written = {"corpora": corpora if isinstance(corpora, dict) else (), "target": [str(grid.get("target", "en"))]}
    return {role: {own: code for code in codes if (own := code_language(code))} for role, codes in written.items()}


@dataclass(frozen=True)
class Labels:
    """What a grid calls its languages, by their canonical codes. People are shown these, and programs are not."""

    codes: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, grid: Mapping[str, Any]) -> Self:
        corpora, target = written_languages(grid).values()
        return cls(target | corpora, {own: grid["corpora"][code].get("name") for own, code in corpora.items()})

    def code(self, language: str) -> str:
        return self.codes.get(language, language)

    def name(self, language: str) -> str:
        standard = english_name(language)
        return self.names.get(language) or (self.code(language) if standard == language else standard)

    def spellings(self, language: str) -> list[str]:
        """The codes that a program without lexgrid should take for it: `gu`, `guj`, `guj_Gujr` and the grid's."""
        base, joint, rest = language.partition("_")
        long = langcodes.Language.get(base, normalize=False).to_alpha3() if len(base) == 2 else base
        return [language, long + joint + rest, *([] if rest else [f"{long}_{script_code(base)}"]), self.code(language)]
