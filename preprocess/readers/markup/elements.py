"""XML, a record at a time, so that no file can fill the memory. The file declares its own encoding."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from preprocess.errors import DataError
from preprocess.ingest.sources import Location
from preprocess.readers.files import checked_length, open_bytes

XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
MOST_REFERENCES = 100
_DEEPEST, _MOST_ELEMENTS, _MOST_BYTES = 100, 300_000, 20_000_000  # the last two are of one record
_CODES = ("bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec")  # they stand for the original's markup
_DELETED = ("x-sdl-deleted", "del")  # tracked changes, in Trados and in memoQ
_BREAKS = ("lb", "cb", "pb", "xlf:lb", "xlf:pb", "x-lb", "x-br", "x-tab")
_BREAK = re.compile(r"(?i)<(\w+:)?(br|tab|line-break|/p|/li)\b|\\(line|par|tab|n)\b|^\s+$")


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def root_name(file: Location) -> str:
    with open_bytes(file) as stream:
        return name_of(next(_events(_Metered(stream, file)))[1])


def records(file: Location, names: Collection[str]) -> Iterator[tuple[Element, list[Element]]]:
    """Yield each element of one of these names, with its ancestors. They are emptied when the next is read."""
    with open_bytes(file) as stream:
        yield from _records(_Metered(stream, file), names, strays=False)


def check_limits(stream: IO[bytes], file: Location, records: Collection[str]) -> None:
    """Refuse XML that is too large for a library that streams these `records`, and may keep all else in memory."""
    others = 0
    for element, _ in _records(_Metered(stream, file), records, strays=True):
        others += name_of(element) not in records
        if others > _MOST_ELEMENTS:
            raise _too_large(file)


def text_of(elements: Iterable[Element], file: Location) -> str:
    return checked_length("".join(map(_text, elements)), file).strip()


def _text(element: Element) -> str:
    return (element.text or "") + "".join(_inline(part) + (part.tail or "") for part in element)


def _inline(part: Element) -> str:
    """What an element within a sentence stands for."""
    name, kinds = name_of(part), [value for key, value in part.items() if key.endswith(("type", "Type"))]
    if name == "del" or any(kind in _DELETED for kind in kinds):
        return ""
    if name == "cp":  # XLIFF 2's control characters
        return " "
    if name not in _CODES:
        return _text(part)
    equivalent = part.get("equiv-text") or part.get("equiv") or ""
    if any(kind in _BREAKS for kind in kinds) or _BREAK.search(equivalent or part.text or ""):
        return " "
    return "" if equivalent.startswith("<") else equivalent


class _Metered:
    """A stream that counts its bytes since the last record."""

    def __init__(self, stream: IO[bytes], file: Location) -> None:
        self._stream, self.file, self.held = stream, file, 0

    def read(self, size: int) -> bytes:
        # More at once where much is held, as the parser starts an unfinished tag afresh with each block.
        block = self._stream.read(max(size, self.held // 8))
        self.held += len(block)
        if self.held > _MOST_BYTES:
            raise _too_large(self.file)
        return block


def _records(stream: _Metered, names: Collection[str], strays: bool) -> Iterator[tuple[Element, list[Element]]]:
    """Yield the records, and with `strays` also the elements that lie in no record."""
    open_elements: list[Element] = []
    record, parts = None, 0
    for event, element in _events(stream):
        if event == "start":
            open_elements.append(element)
            record = element if record is None and name_of(element) in names else record
            if (parts := parts + 1) > _MOST_ELEMENTS or len(open_elements) > _DEEPEST:
                raise _too_large(stream.file)
            continue
        open_elements.pop()
        if record is None or element is record:
            if element is record or strays:
                yield element, open_elements
            record, parts, stream.held = None, 0, 0
            if open_elements:
                del open_elements[-1][:]


def _events(stream: _Metered) -> Iterator[tuple[str, Element]]:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        yield from ElementTree.iterparse(stream, ("start", "end"))
    except DefusedXmlException:
        raise has_entities(stream.file) from None
    except (ParseError, ValueError, LookupError) as error:
        raise DataError(f"{stream.file}: this is not well-formed XML ({error}); mend it or export it again") from None


def has_entities(file: Location) -> DataError:
    return DataError(f"{file}: declares entities, which are not expanded; export it without them")


def _too_large(file: Location) -> DataError:
    return DataError(f"{file}: an element is too large or too deeply nested to hold sentences; export it again")
