"""Telling a table's title and header from its first pair, and reading a heading."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from preprocess.text.language_names import language_of_foreign_name, names_language
from preprocess.text.languages import code_language, fits
from preprocess.text.scripts import main_script
from preprocess.text.tables import MOST_TITLE_ROWS


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SOURCE_WORDS = word_set("src source sources original")
TARGET_WORDS = word_set("ref refs reference references tgt trg target targets translation translations")
ROLE_WORDS = SOURCE_WORDS | TARGET_WORDS
REMARK_WORDS = word_set(
    "attribution author category comment comments context domain label licence license note notes remarks speaker topic"
)
_FILLERS = word_set(
    "col column data input iso lang language left line output phrase right score segment sent sentence sentences "
    "split text texts translated unnamed word"
)
_PLAIN_WORDS = ROLE_WORDS | _FILLERS
"""These words say nothing of a column's language."""
_WORD = regex.compile(r"\d+|\p{Lu}+(?![\p{Ll}\p{M}])|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+")


class Header(NamedTuple):
    row: int
    """The header's index, from 0. The rows above it are a title."""
    is_sure: bool = True


def heading_words(heading: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(heading)]


def telling_part(heading: str) -> str:
    """The part that may name a language: `Upper Sorbian` of `Text 2 (Upper Sorbian)`. `source` and `refA` have none."""
    words = heading_words(heading)
    kept = [word for word in words if word not in _PLAIN_WORDS and not word.isdecimal()]
    if kept and names_language(heading.strip()):
        return heading.strip()
    return "_".join(word for word in kept if len(word) > 1 or not word.isascii())


def heading_language(heading: str) -> str | None:
    """The language that all its words name, so `Egyptian Arabic` is not Arabic. Of `a.hi`, the last part will do."""
    parts = filter(None, map(telling_part, (heading, heading.rpartition(".")[2])))
    found = (names_language(part) or (language_of_foreign_name(part) if len(part) > 3 else None) for part in parts)
    return next(filter(None, found), None)


def find_header(rows: Sequence[Sequence[str]], languages: Sequence[str], places: Sequence[int]) -> Header | None:
    """Find the header among a table's first rows. It may name `languages`. `places` are the columns to read."""
    labels = [{*filter(None, (_label(cell, languages) for cell in row))} for row in rows[:MOST_TITLE_ROWS]]
    counts = [*map(len, labels)]
    if (most := max(counts)) > 1 and counts.count(most) == 1:
        return Header(counts.index(most))
    first = first_full(rows)
    head, *body = ([row[place] for place in places if place < len(row)] or row for row in rows[first:])
    own = set() if any(map(is_sentence, head)) else labels[first].difference(*labels[first + 1 : first + 4])
    is_prose = sum(any(map(is_sentence, row)) for row in body) > len(body) / 2
    # In a list of words, `English` may stand beside its translation.
    names_one_side = sum(fits(heading_language(cell) or "", each) for cell in head for each in languages) == 1
    if len(own) > 1 or (own and (is_prose or names_one_side)):
        return Header(first)
    columns = ([row[place] for row in (head, *body) if place < len(row)] for place in range(len(head)))
    return Header(first, is_sure=False) if any(map(_stands_out, columns)) else None


def first_full(rows: Sequence[Sequence[str]]) -> int:
    """The index of the first row with several cells of text. A title has only one."""
    return next((n for n, row in enumerate(rows[:MOST_TITLE_ROWS]) if sum(bool(cell.strip()) for cell in row) > 1), 0)


def is_sentence(cell: str) -> bool:
    return len(words := cell.split()) > 4 or (len(words) > 1 and words[-1].endswith((".", "?", "!", "।")))


def _label(cell: str, languages: Sequence[str]) -> str | None:
    """The language that a heading names, or its plain words. Short words are some language's code by chance."""
    if is_sentence(cell) or not any(map(str.isalpha, cell)):
        return None
    words, language = heading_words(cell), heading_language(cell)
    if language and (not code_language(cell.strip()) or any(fits(language, each) for each in languages)):
        return language
    return " ".join(words) if words == ["id"] or {*words} <= REMARK_WORDS or _is_plain(cell) else None


def _is_plain(cell: str) -> bool:
    return not telling_part(cell) and bool(_PLAIN_WORDS.intersection(heading_words(cell)))


def _stands_out(cells: Sequence[str]) -> bool:
    """Whether a column's first cell is in another script than nearly all the others."""
    first, *rest = (main_script([cell]) for cell in cells[:MOST_TITLE_ROWS])
    return bool(first and (rest := [*filter(None, rest)])) and rest.count(first) < len(rest) / 10
