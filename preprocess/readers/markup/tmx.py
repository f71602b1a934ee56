"""Translation memories."""

from xml.etree.ElementTree import Element

from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.markup.elements import XML_LANGUAGE, records, text_of
from preprocess.readers.varieties import all_codes, declared, meant_codes, no_pair


def read(reading: Reading) -> Records:
    file, codes, has_pair = reading.file, _codes(reading), False
    meant = meant_codes(reading, codes)
    for unit, _ in records(file, ["tu"]):
        texts: dict[str, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            texts.setdefault(_code(variant), text_of(variant.iterfind("{*}seg"), file))
        source, target = (next((texts[code] for code in own if code in texts), None) for own in meant)
        if source is None or target is None:
            yield Skipped("untranslated", list(texts.values()))
        else:
            has_pair = True
            yield source, target
    if not has_pair:
        raise no_pair(reading, codes)


def preview(reading: Reading) -> list[str]:
    return all_codes(_codes(reading))


def _codes(reading: Reading) -> list[tuple[str, ...]]:
    units = records(reading.file, ["tu"])
    return list(dict.fromkeys(tuple(map(_code, unit.iterfind("{*}tuv"))) for unit, _ in units))


def _code(variant: Element) -> str:
    return declared(variant.get(XML_LANGUAGE) or variant.get("lang") or "")
