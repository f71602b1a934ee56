"""Translation memories."""

from itertools import islice
from xml.etree.ElementTree import Element

from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.markup.elements import XML_LANGUAGE, records, text_of
from preprocess.text.languages import names_language


def read_tmx(reading: Reading) -> Records:
    (file,), wanted, seen, pairs = reading.locations, (reading.language, reading.target), set(), 0
    for unit, _ in records(file, ["tu"]):
        sides: dict[str | None, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            seen.add(code := _code(variant))
            sides.setdefault(names_language(code), text_of(variant.iterfind("{*}seg"), file))
        if all(language in sides for language in wanted):
            pairs += 1
            yield sides[reading.language], sides[reading.target]
        else:
            yield Skipped("untranslated", list(sides.values()))
    if not pairs:
        raise DataError(f"{file}: no unit has both {' and '.join(wanted)}; its languages are {sorted(seen)}")


def tmx_languages(reading: Reading) -> list[str | None]:
    """Those of its first units."""
    units = islice(records(reading.locations[0], ["tu"]), 100)
    return list(
        dict.fromkeys(names_language(_code(variant)) for unit, _ in units for variant in unit.iterfind("{*}tuv"))
    )


def _code(variant: Element) -> str:
    return variant.get(XML_LANGUAGE) or variant.get("lang") or ""
