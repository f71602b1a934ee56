"""XLIFF 1.2 and 2, as translators' tools write them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from preprocess.errors import DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.markup.elements import XML_LANGUAGE, records, text_of
from preprocess.readers.varieties import all_codes, declared, meant_codes, no_pair

_UNFINISHED = ("new", "initial", "needs-translation", "needs-adaptation", "needs-l10n")
_ACCEPTED = ("translated", "signed-off", "final")
_SUGGESTED = ("fuzzy-match", "leveraged-mt", "mt-suggestion", "tm-suggestion")
_TRADOS_UNFINISHED = ("Draft", "RejectedTranslation", "RejectedSignOff")
_SENTENCES = ".//{*}mrk[@mtype='seg']"


class _Segment(NamedTuple):
    codes: tuple[str, str]
    """The codes of its source and its target, as written. Either may be blank."""
    texts: tuple[str, str]
    is_finished: bool


def read(reading: Reading) -> Records:
    file, codes, has_pair = reading.file, _codes(reading), False
    meant = meant_codes(reading, codes)
    for segment in _segments(file):
        ways = {way: zip(segment.codes[::way], meant, strict=True) for way in (1, -1)}
        orders = [way for way, sides in ways.items() if all(not code or code in own for code, own in sides)]
        if len(orders) > 1:
            raise DataError(f"{file}: does not say its languages; give its <file> a source-language")
        has_pair |= bool(orders)
        is_pair = orders and segment.is_finished
        yield segment.texts[:: orders[0]] if is_pair else Skipped("untranslated", [*segment.texts])
    if not has_pair:
        raise no_pair(reading, codes)


def preview(reading: Reading) -> list[str]:
    return all_codes(_codes(reading))


def _codes(reading: Reading) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(tuple(filter(None, each.codes)) for each in _segments(reading.file)))


def _is_finished(target: Element, stated: Mapping[str, str]) -> bool:
    """A suggestion from a memory or a machine is no translation until someone has accepted it."""
    state, origin = target.get("state", stated.get("state")), target.get("state-qualifier", "")
    if stated.get("translate") == "no" or target.get("equiv-trans") == "no" or origin.startswith("rejected"):
        return False
    is_accepted = state in _ACCEPTED or stated.get("approved") == "yes"
    return state not in _UNFINISHED and (is_accepted or origin not in _SUGGESTED)


def _segments(file: Location) -> Iterator[_Segment]:
    for unit, around in records(file, ["trans-unit", "segment"]):
        stated = {key: value for element in (*around, unit) for key, value in element.items()}
        if (source := unit.find("{*}source")) is None:
            continue
        target = next(unit.iterfind("{*}target"), Element("target"))
        codes = (
            declared(stated.get("source-language") or stated.get("srcLang") or source.get(XML_LANGUAGE, "")),
            declared(stated.get("target-language") or stated.get("trgLang") or target.get(XML_LANGUAGE, "")),
        )
        drafts = {each.get("id") for each in unit.iterfind("{*}seg-defs/*") if each.get("conf") in _TRADOS_UNFINISHED}
        # A tool that has split a paragraph marks its sentences, on both sides.
        translated = {each.get("mid"): each for each in target.iterfind(_SENTENCES)}
        marked = unit.findall("{*}seg-source" + _SENTENCES[1:]) if translated else []
        for sides in [(each, translated.get(each.get("mid"), Element("mrk"))) for each in marked] or [(source, target)]:
            original, translation = (text_of([side], file) for side in sides)
            is_finished = _is_finished(target, stated) and sides[0].get("mid", "") not in drafts
            yield _Segment(codes, (original, translation), is_finished and bool(translation))
