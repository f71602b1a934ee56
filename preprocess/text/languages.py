"""Language codes, by BCP 47 and ISO 639-3, and the scripts that languages are written in, by the Unicode CLDR."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Annotated, NamedTuple

import langcodes
from babel import Locale, localedata
from babel.core import get_global
from langcodes.data_dicts import MACROLANGUAGES
from pydantic import AfterValidator, ValidationInfo

# Rough figures, for filters that only catch pairs whose lengths are far apart.
_UNSPACED = {"Hans": 1.7, "Hant": 1.7, "Jpan": 2.3, "Thai": 5.0, "Laoo": 5.0, "Khmr": 6.0, "Mymr": 6.0, "Tibt": 6.0}

_STANDARDS = "als|arb|ayr|azj|cmn|dgo|ekk|gaz|gom|gug|khk|kmr|lvs|npi|ory|pbu|pes|plt|swh|uzn|ydd|zsm"
"""Each is what the code of its macrolanguage means in practice: FLORES's `npi` is everyone else's `ne`."""
_OWN_CODES = {"tl": "tl", "tgl": "tl", "sh": "sh", "hbs": "sh", "prs": "prs", "swc": "swc", "cnr": "cnr"}
"""Languages that the CLDR would take for another, or for a region of another."""
_REGIONS_WITH_CODES = {("fa", "AF"): "prs", ("sw", "CD"): "swc"}
_SEVERAL_STANDARDS = ("ar", "en", "es", "pt", "zh")
"""For any other language, the plain code is the same as that of its home region."""
OFTEN_PLAIN = ("en_US", "es_ES", "pt_PT")
"""The varieties that a corpus mostly means by the plain code."""


class Tag(NamedTuple):
    """All that a code says. What it leaves open is empty."""

    base: str
    script: str = ""
    region: str = ""
    variety: str = ""

    def __str__(self) -> str:
        return "_".join(filter(None, self))

    @property
    def likely(self) -> "Tag":
        """The tag with the script and the region that the CLDR expects. By default the script is Latin."""
        table = get_global("likely_subtags")
        usual = table.get(f"{self.base}_{self.region}") or table.get(self.base) or table.get(_broad_base(self.base))
        _, script, region = (usual or "und_Latn_ZZ").split("_")
        return self._replace(script=self.script or script, region=self.region or region)


@cache
def parsed(code: str) -> Tag | None:
    """Parse a code, which may be gettext's (`sr@latin`) or end in a Glottocode (`twi_Latn_asan1239`)."""
    code, _, modifier = code.partition("@")
    scripts = {name.lower(): short for short, name in Locale("en").scripts.items()} if modifier else {}
    try:
        tag = langcodes.Language.get(code, normalize=False)
    except ValueError:
        return None
    written = tag.language or "und"
    if tag.extlangs:  # as in `zh-yue`
        written = tag.extlangs[0] if [*map(MACROLANGUAGES.get, tag.extlangs)] == [written] else "und"
    base = _OWN_CODES.get(written) or str(langcodes.Language.get(written).language)
    base = _broad_base(base) if re.fullmatch(_STANDARDS, base) else base
    region = (tag.territory and langcodes.Language.get(code).territory) or ""
    if region in ("XX", "001") or (region == base.upper() and not localedata.exists(f"{base}_{region}")):
        region = ""  # as in mBART's `en_XX` and `ar_AR`
    registered = [each for each in tag.variants or () if not re.fullmatch(r"[a-z\d]{4}\d{4}", each)]
    details = langcodes.Language.make(script=tag.script, territory=region or None, variants=registered or None)
    if not _is_registered(written) or tag.extensions or not details.is_valid():
        return None
    base, region = (own, "") if (own := _REGIONS_WITH_CODES.get((base, region))) else (base, region)
    variety = [*(tag.variants or ()), *filter(None, [tag.private, "" if modifier in scripts else modifier])]
    return Tag(base, tag.script or scripts.get(modifier, ""), region, "_".join(variety).replace("-", "_"))


def _is_registered(base: str) -> bool:
    if not re.fullmatch("(?!mis|mul|und|zxx)[a-z]{2,3}", base):
        return False
    # pycountry has the newest codes of ISO 639-3, and is slow to import.
    return langcodes.tag_is_valid(base) or bool(import_module("pycountry").languages.get(alpha_3=base))


def canonical_language(code: str) -> str:
    if not (language := code_language(code)):
        raise ValueError(f'unknown language "{code}"; use its ISO 639 or BCP 47 code, such as hi, guj or pt_BR')
    return language


@cache
def code_language(code: str) -> str | None:
    """One spelling per language: `guj`, `gu_IN` and `guj_Gujr` are `gu`. `sd_Deva`, `pt_BR` and `prs` stay."""
    if not (tag := parsed(code)) or not parsed(str(tag)):
        return None
    is_home = tag.base not in _SEVERAL_STANDARDS and tag.region == Tag(tag.base).likely.region
    tag = tag._replace(region="") if is_home else tag
    return str(tag._replace(script="") if tag.script == tag._replace(script="").likely.script else tag)


def as_written(code: str) -> str:
    """Tidy a code for use as a grid's key: `aym` stays `aym`, and `pt-br` is `pt_BR`."""
    language, tag = canonical_language(code), parsed(code)
    tidy = str(tag and tag._replace(base=re.split("[-_@]", code)[0].lower()))
    return tidy if code_language(tidy) == language else language


def are_related(first: str, second: str) -> bool:
    """Whether they are varieties of one language or macrolanguage."""
    bases = (broad_language(each).partition("_")[0] for each in (first, second))
    return len({MACROLANGUAGES.get(base, base) for base in bases}) == 1


def fits(first: str, second: str) -> bool:
    """Whether two codes may mean one language, as `pt` and `pt_BR` may, and `pt_BR` and `pt_PT` may not."""
    if not ((a := parsed(first)) and (b := parsed(second))) or a.base != b.base:
        return False
    agree = all(one == other or not (one and other) for one, other in zip(a, b, strict=True))
    return agree and (a.likely.script == b.likely.script or Tag("zh") in (a, b))


def fitting(wanted: str, codes: Iterable[str]) -> list[str]:
    """The codes that say just what `wanted` says, or else all that fit it."""
    found = [code for code in dict.fromkeys(codes) if fits(wanted, code)]
    return [code for code in found if parsed(code) == parsed(wanted)] or found


def meant_language(code: str, languages: Iterable[str]) -> str:
    """The one of these canonical `languages` that a code stands for, or else its own canonical spelling."""
    own, languages = canonical_language(code), list(languages)
    if own in languages or not (found := fitting(code, languages)):
        return own
    if found[1:]:
        raise ValueError(f'"{code}" could be {" or ".join(found)}; write one of them')
    return found[0]


def broad_language(language: str) -> str:
    """The language without its region and variety, as the CLDR files it. Stored models go by this."""
    tag = parsed(language) or Tag(language)
    return str(Tag(_broad_base(tag.base), tag.script))


def in_model_order(languages: Iterable[str]) -> list[str]:
    """The order in which a model has its corpora, which is part of its identity."""
    return sorted(languages, key=lambda language: (broad_language(language), language))


def _broad_base(base: str) -> str:
    return base if base in ("tl", "sh", "no") else str(get_global("language_aliases").get(base, base)).split("_")[0]


@cache
def script_code(language: str) -> str:
    """The ISO 15924 code of a language's script, such as `Deva`."""
    return (parsed(language) or Tag("und")).likely.script


def characters_per_word(language: str) -> float | None:
    """About how many characters make a word, if the language is written without spaces between its words."""
    return _UNSPACED.get(script_code(language))


def grid_language(code: str, info: ValidationInfo, role: str = "corpora") -> str:
    """A grid tells the validator its `corpora` and its `target`, so that `pt` can stand for its only Portuguese."""
    return meant_language(code, (info.context or {}).get(role, ()))


Code = Annotated[str, AfterValidator(canonical_language)]
"""The type of a key that introduces a language."""
Language = Annotated[str, AfterValidator(grid_language)]
"""The type of a key that refers to one of the grid's languages."""
