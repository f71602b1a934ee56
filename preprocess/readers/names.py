"""Names of places, languages and currencies, as translated for the Unicode CLDR (babel) and iso-codes (pycountry)."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from preprocess.errors import DataError
from preprocess.ingest.sources import Split
from preprocess.text.languages import broad_language

_CATALOGUES = ("iso3166-1", "iso3166-2", "iso3166-3", "iso639-3", "iso639-5", "iso4217", "iso15924")
_SPLITS: dict[int, Split] = {0: "dev", 1: "test"}
_BUCKETS = 8


def names_edition() -> str:
    """The libraries' versions, which stand in for a file's digest. Models go by the rows, and not by this."""
    return f"babel {version('babel')}, pycountry {version('pycountry')}"


def read_names(language: str, target: str, split: Split, peers: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Dev and test hold only names that all of `peers` translate, so that they are the same in each."""
    own, in_target = _cldr_names(language), _cldr_names(target)
    if split != "train":
        shared = [key for key in in_target if all(key in _cldr_names(peer) for peer in peers)]
        by_name = {in_target[key]: own[key] for key in shared if _split_of(in_target[key]) == split}
        yield from ((by_name[name], name) for name in sorted(by_name))
        return
    held_out = {name.casefold() for name in in_target.values() if _split_of(name) != "train"}
    pairs = [(own[key], name) for key, name in in_target.items() if key in own]
    iso_target = _iso_names(target)
    for key, translation in _iso_names(language).items():
        if name := (key if broad_language(target) == "en" else iso_target.get(key)):
            pairs.append((translation, name))
    yield from ((source, name) for source, name in pairs if source != name and name.casefold() not in held_out)


def _split_of(name: str) -> Split:
    return _SPLITS.get(hashlib.sha256(name.casefold().encode()).digest()[0] % _BUCKETS, "train")


@cache
def _cldr_names(language: str) -> dict[str, str]:
    from babel import Locale, UnknownLocaleError
    from babel.localedata import exists

    try:
        locale = Locale.parse(language if exists(language) else broad_language(language))
    except UnknownLocaleError:
        raise DataError(f'builtin names has nothing in "{language}"; give that language a corpus of its own') from None
    # English leaves out the cities that its zone ids already spell.
    zones = (Locale("hi") if locale.language == "en" else locale).time_zones
    cities = {
        zone: locale.time_zones.get(zone, {}).get("city") or str(zone).rpartition("/")[2].replace("_", " ")
        for zone in zones
        if "city" in zones[zone]
    }
    kinds = (locale.territories, locale.languages, locale.currencies, cities)
    return {f"{number}/{key}": names[key] for number, names in enumerate(kinds) for key in sorted(names)}


def _iso_names(language: str) -> dict[str, str]:
    import pycountry
    from babel.messages.mofile import read_mo

    names: dict[str, str] = {}
    name = language if Path(pycountry.LOCALES_DIR, language).is_dir() else broad_language(language)
    for catalogue in _CATALOGUES:
        path = Path(pycountry.LOCALES_DIR, name, "LC_MESSAGES", f"{catalogue}.mo")
        if path.exists():
            with path.open("rb") as file:
                names |= {str(entry.id): str(entry.string) for entry in read_mo(file) if entry.id and entry.string}
    return names
