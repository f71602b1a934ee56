"""One side of a set in WMT's SGML or IWSLT's XML. Neither is reliably well-formed: a bare `&` or `<` is text."""

import html
import re
from collections import Counter
from collections.abc import Iterable
from html.parser import HTMLParser

from preprocess.errors import DataError
from preprocess.ingest.sources import Location
from preprocess.readers.files import checked_length
from preprocess.readers.markup.elements import MOST_REFERENCES, has_entities

Segments = dict[tuple[str, str], str]
"""Sentences by their document's id and their own, in the file's order."""

START = re.compile(r"<(mteval|srcset|refset|tstset|seg)[\s>]", re.IGNORECASE)
"""Matches a tag that such a file has near its top."""
_MOST_SEGMENTS, _BLOCK = 1_000_000, 1 << 16
_ESCAPED = re.compile(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)|&#?\w{1,32};")


def translations(lines: Iterable[str], file: Location) -> list[Segments]:
    """A file of references may hold each document several times, once for each translator."""
    parser = _Parser(file)
    block: list[str] = []
    size = 0
    for line in lines:
        block.append(f"{line}\n")
        if (size := size + len(line) + 1) > _BLOCK:
            parser.take("".join(block))
            block, size = [], 0
    parser.take("".join(block))
    return parser.finished()


class _Parser(HTMLParser):
    CDATA_CONTENT_ELEMENTS = ("seg",)  # type: ignore[misc]  # nothing within one is a tag

    def __init__(self, file: Location) -> None:
        super().__init__(convert_charrefs=False)
        self._file, self._found = file, list[Segments]([{}])
        self._copies: Counter[str] = Counter()
        self._document, self._count, self._line = "", 0, 1
        self._id: str | None = None
        self._text: list[str] = []

    def take(self, text: str) -> None:
        try:
            self.feed(text)
        except AssertionError as error:  # which is how the parser refuses
            raise self._error(f"this is not SGML ({error}); mend it") from None
        checked_length(self.rawdata, f"{self._file}:{self.getpos()[0]}")

    def finished(self) -> list[Segments]:
        if self._id is not None:
            raise self._error("this <seg> is not closed; check that the file is whole")
        if not self._count:
            raise self._error("has no <seg> elements; give format: text if its lines are the sentences")
        return self._found

    def handle_decl(self, decl: str) -> None:
        if "<!ENTITY" in decl.upper():
            raise has_entities(self._file)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        stated = dict(attrs)
        if tag == "doc":
            self._document = stated.get("docid") or stated.get("id") or f"number {len(self._copies) + 1}"
            self._copies[self._document] += 1
            if self._copies[self._document] > len(self._found):
                self._found.append({})
        elif tag == "seg":
            self._count += 1
            self._id, self._text, self._line = stated.get("id") or str(self._count), [], self.getpos()[0]
        if max(self._count, len(self._copies)) > _MOST_SEGMENTS or len(self._found) > MOST_REFERENCES:
            raise self._error(
                "holds too many segments or references to match them by their ids; convert it to lines of text"
            )

    def handle_data(self, data: str) -> None:
        if self._id is not None:
            self._text.append(data)

    def handle_endtag(self, tag: str) -> None:
        if tag != "seg" or self._id is None:
            return
        text = checked_length("".join(self._text), f"{self._file}:{self._line}")
        segments, key = self._found[max(self._copies[self._document], 1) - 1], (self._document, self._id)
        if re.search(r"(?i)<seg[\s>]", text):
            raise self._error("this <seg> is not closed; add its </seg>")
        if key in segments:
            raise self._error(f"an earlier segment of this document has the id {self._id}; number them")
        text = _ESCAPED.sub(lambda found: html.unescape(found[0]) if found[1] is None else found[1], text)
        segments[key], self._id = text.strip(), None

    def _error(self, problem: str) -> DataError:
        return DataError(f"{self._file}:{self._line}: {problem}")
