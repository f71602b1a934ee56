"""Translation memories."""

from collections.abc import Iterator
from itertools import islice
from xml.etree.ElementTree import Element, ParseError

from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.files import open_bytes
from preprocess.text.languages import names_language

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CODES = ("bpt", "ept", "it", "ph", "ut")  # they hold the original document's markup, and no text


def read_tmx(reading: Reading) -> Records:
    """The file declares its own encoding."""
    (file,), wanted, seen, pairs = reading.locations, (reading.language, reading.target), set(), 0
    for unit in _units(reading):
        sides: dict[str | None, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            seen.add(code := _code(variant))
            sides.setdefault(names_language(code), "".join(map(_text, variant.iterfind("{*}seg"))).strip())
        if all(language in sides for language in wanted):
            pairs += 1
            yield sides[reading.language], sides[reading.target]
        else:
            yield Skipped("untranslated", list(sides.values()))
    if not pairs:
        raise DataError(f"{file}: no unit has both {' and '.join(wanted)}; its languages are {sorted(seen)}")


def tmx_languages(reading: Reading) -> list[str | None]:
    """Those of its first units."""
    variants = (variant for unit in islice(_units(reading), 100) for variant in unit.iterfind("{*}tuv"))
    return list(dict.fromkeys(names_language(_code(variant)) for variant in variants))


def _code(variant: Element) -> str:
    return variant.get(_LANGUAGE) or variant.get("lang") or ""


def _units(reading: Reading) -> Iterator[Element]:
    from defusedxml import DefusedXmlException, ElementTree

    (file,) = reading.locations
    with open_bytes(file) as stream:
        try:
            for _, element in ElementTree.iterparse(stream):
                if element.tag.rpartition("}")[2] == "tu":
                    yield element
                    element.clear()
        except DefusedXmlException:
            raise DataError(f"{file}: declares entities, which are not expanded; export it without them") from None
        except (ParseError, ValueError, LookupError) as error:
            raise DataError(f"{file}: this is not well-formed XML ({error}); mend it or export it again") from None


def _text(element: Element) -> str:
    inner = (("" if part.tag.rpartition("}")[2] in _CODES else _text(part)) + (part.tail or "") for part in element)
    return (element.text or "") + "".join(inner)
