"""XLIFF 1.2 and 2, as translators' tools write them."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from xml.etree.ElementTree import Element

from preprocess.errors import DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.markup.elements import XML_LANGUAGE, records, text_of
from preprocess.text.languages import names_language

_UNFINISHED = ("new", "initial", "needs-translation", "needs-adaptation", "needs-l10n")
_SENTENCES = ".//{*}mrk[@mtype='seg']"


class _Segment(NamedTuple):
    codes: tuple[str, str]
    """Of its source and its target, as written. Either may be blank."""
    texts: tuple[str, str]
    is_finished: bool


def read_xliff(reading: Reading) -> Records:
    (file,), wanted = reading.locations, (reading.language, reading.target)
    seen, has_pair = set[str](), False
    for segment in _segments(file):
        seen.update(filter(None, segment.codes))
        orders = [order for order in (1, -1) if all(map(_may_be, segment.codes[::order], wanted))]
        if len(orders) > 1:
            raise DataError(f"{file}: does not say its languages; give its <file> a source-language")
        has_pair |= bool(orders)
        yield (
            segment.texts[:: orders[0]] if orders and segment.is_finished else Skipped("untranslated", [*segment.texts])
        )
    if not has_pair:
        raise DataError(f"{file}: no unit has both {' and '.join(wanted)}; its languages are {sorted(seen)}")


def xliff_languages(reading: Reading) -> list[str | None]:
    codes = (code for segment in islice(_segments(reading.locations[0]), 100_000) for code in segment.codes)
    return list(dict.fromkeys(map(names_language, codes)))


def _may_be(code: str, language: str) -> bool:
    return not code or names_language(code) == language


def _segments(file: Location) -> Iterator[_Segment]:
    for unit, around in records(file, ["trans-unit", "segment"]):
        stated = {key: value for element in (*around, unit) for key, value in element.items()}
        if (source := unit.find("{*}source")) is None:
            continue
        target = next(unit.iterfind("{*}target"), Element("target"))
        codes = (
            stated.get("source-language") or stated.get("srcLang") or source.get(XML_LANGUAGE, ""),
            stated.get("target-language") or stated.get("trgLang") or target.get(XML_LANGUAGE, ""),
        )
        is_finished = stated.get("translate") != "no" and target.get("state", unit.get("state")) not in _UNFINISHED
        # A tool that has split a paragraph marks its sentences, on both sides.
        translated = {each.get("mid"): each for each in target.iterfind(_SENTENCES)}
        marked = unit.findall("{*}seg-source" + _SENTENCES[1:]) if translated else []
        for sides in [(each, translated.get(each.get("mid"), Element("mrk"))) for each in marked] or [(source, target)]:
            original, translation = (text_of([side], file) for side in sides)
            yield _Segment(codes, (original, translation), is_finished and bool(translation))
