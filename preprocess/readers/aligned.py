"""Sets whose sides are files of their own: aligned by line, or by the ids of SGML's segments or of tables' rows."""

from collections.abc import Iterable
from itertools import zip_longest

from preprocess.errors import DataError
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading, Records, Skipped
from preprocess.readers.files import source_lines
from preprocess.readers.markup import sgml, talks
from preprocess.readers.tables import monolingual


def read_aligned(reading: Reading) -> Records:
    """One side may go on with blank lines after the other has ended."""
    are_tables = {*reading.source.side_formats} == {"table"}
    if are_tables and all(monolingual.has_ids(each, reading) for each in reading.source.locations):
        yield from _by_id(reading)
        return
    for row in zip_longest(*(sentences for _, sentences in sides(reading))):
        if None not in row:
            yield row
        elif any(line and line.strip() for line in row):
            counts = " but ".join(f"{file} has {sum(1 for _ in lines)} lines" for file, lines in sides(reading))
            raise DataError(f"the sides differ in length: {counts}; each line must have its translation")


def _by_id(reading: Reading) -> Records:
    files = reading.source.locations
    tables = [monolingual.by_id(*each, reading) for each in zip(files, reading.source.side_columns, strict=True)]
    for key in dict.fromkeys(key for side in tables for key in side):
        lacking = [file for file, side in zip(files, tables, strict=True) if key not in side]
        if lacking and reading.split != "train":
            raise DataError(f'{lacking[0]}: has no row with the id "{key}"; give the two sides of one set')
        texts = [side.get(key, "") for side in tables]
        yield Skipped("untranslated", texts) if lacking else tuple(texts)


def sides(reading: Reading) -> list[tuple[Location, Iterable[str]]]:
    """The file and the sentences of the source, and then of each reference."""
    found: list[tuple[Location, Iterable[str]]] = []
    first: tuple[Location, sgml.Segments] | None = None
    source = reading.source
    for file, form, column in zip(source.locations, source.side_formats, source.side_columns, strict=True):
        lines = source_lines(file, reading)
        if form == "table":
            found.append((file, (text for text, *_ in monolingual.sentences(file, column, reading))))
        elif form == "sgml" and _starts_with_tag(file, reading):
            versions = sgml.translations(lines, file)
            first = first or (file, versions[0])
            _check_ids(first, (file, versions[0]))
            _check_ids((file, versions[0]), first)
            wanted = versions if found and reading.split != "train" else versions[:1]
            found += [(file, [each.get(key, "") for key in first[1]]) for each in wanted]
        else:
            found.append((file, talks.spoken(lines) if form == "tags" else lines))
    return found


def _starts_with_tag(file: Location, reading: Reading) -> bool:
    """One side of a set in SGML may be plain lines."""
    return next(filter(None, map(str.strip, source_lines(file, reading))), "").startswith("<")


def _check_ids(whole: tuple[Location, sgml.Segments], other: tuple[Location, sgml.Segments]) -> None:
    if missing := next((key for key in whole[1] if key not in other[1]), None):
        raise DataError(
            f'{other[0]}: lacks segment {missing[1]} of document "{missing[0]}", which {whole[0]} has; give the two '
            "sides of one set"
        )
