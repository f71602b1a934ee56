"""WMT's XML since 2021: documents, each with its source, its references and systems' outputs."""

from collections.abc import Iterator
from itertools import product
from xml.etree.ElementTree import Element

from preprocess.errors import DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.markup.elements import MOST_REFERENCES, records, text_of
from preprocess.readers.varieties import all_codes, declared, meant_codes
from preprocess.text.languages import fits

_Codes = tuple[str, str]
"""The languages of a document's source and of one of its references."""


def read(reading: Reading) -> Records:
    """Each translator is a reference. Documents translated the other way are read only if there are no others."""
    file = reading.file
    translators = _translators(file)
    forward = [*product(*meant_codes(reading, translators))]
    ways = [*forward, *((target, source) for source, target in forward)]
    if not (direction := next((each for each in ways if each in translators), None)):
        held = ", ".join(f"{source} into {target}" for source, target in translators) or "none"
        raise DataError(
            f"{file}: has no references between {' and '.join(reading.codes)}; it has {held}, so give another"
        )
    for document, _ in records(file, ["doc"]):
        references = {name: _segments(each, file) for way, name, each in _references(document) if way == direction}
        for number, source in _segments(document.find("src"), file).items():
            texts = [references.get(name, {}).get(number, "") for name in translators[direction]]
            if not (first := next(filter(None, texts), "")):
                yield Skipped("untranslated", [source])
            elif direction not in forward:
                yield first, source
            else:
                yield (source, first) if reading.split == "train" else (source, *texts)


def preview(reading: Reading) -> list[str]:
    """The languages that the file pairs with the target, or else all that it has."""
    directions = list(_translators(reading.file))
    own = [way for way in directions if any(fits(code, reading.languages[1]) for code in way)]
    return all_codes(own or directions)


def _translators(file: Location) -> dict[_Codes, list[str]]:
    found: dict[_Codes, set[str]] = {}
    for document, _ in records(file, ["doc"]):
        for direction, name, _ in _references(document):
            found.setdefault(direction, set()).add(name)
    if any(len(names) > MOST_REFERENCES for names in found.values()):
        raise DataError(f"{file}: each of its many translators would be a reference; name them A, B and so on")
    return {direction: sorted(names) for direction, names in found.items()}


def _references(document: Element) -> Iterator[tuple[_Codes, str, Element]]:
    for source in document.findall("src")[:1]:
        for number, each in enumerate(document.iterfind("ref")):
            direction = declared(source.get("lang", "")), declared(each.get("lang", ""))
            yield direction, each.get("translator", str(number)), each


def _segments(side: Element | None, file: Location) -> dict[str, str]:
    found = [] if side is None else side.findall(".//seg")
    texts = {each.get("id", str(number)): text_of([each], file) for number, each in enumerate(found, 1)}
    if len(texts) < len(found):
        raise DataError(f"{file}: two segments of one document have the same id; number them")
    return texts
