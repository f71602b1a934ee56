"""From files to sets of pairs, by what each file turns out to be."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from preprocess.errors import DataError
from preprocess.ingest.discovery.columns import table_candidates
from preprocess.ingest.discovery.content import why_no_sentences
from preprocess.ingest.discovery.findings import Candidate, File, Survey, Wishes
from preprocess.ingest.discovery.inventory import sheets_of
from preprocess.ingest.discovery.names import is_well_known
from preprocess.ingest.discovery.sides import Side, paired
from preprocess.ingest.formats import FORMATS, TABBED, UNREADABLE
from preprocess.ingest.sources import Source
from preprocess.readers.base import Reading
from preprocess.readers.files import read_lines
from preprocess.readers.markup import sgml, talks
from preprocess.readers.markup.any_xml import is_one_side
from preprocess.text.tables import LOOK_AHEAD

_NO_CORPUS = re.compile(r"(?i)(readme|licen[cs]e|copying|changelog)\b.*|.*\.(md|rst|ya?ml|py|sh|ipynb|schema\.json)")


def candidates(
    files: Sequence[File],
    wishes: Wishes,
    survey: Survey,
    is_skipped: Callable[[File], bool],
    flagged_splits: Callable[[File], Sequence[str]],
) -> Iterator[Candidate]:
    """The two functions say what the flags ask for a file."""
    sides = []
    for file in (file for file in files if not is_skipped(file)):
        with survey.trying(file):
            found = _recognised(file, wishes)
            if isinstance(found, Side):
                sides.append(found)
                continue
            is_workbook = file.location.named_format == "xlsx"
            for part, sheet in sheets_of(file, wishes.target) if is_workbook else [(file, None)]:
                with survey.trying(part):
                    if not is_skipped(part):
                        yield from _within(
                            part, found | ({"sheet": sheet} if sheet else {}), wishes, bool(flagged_splits(part))
                        )
    yield from paired(sides, wishes, survey)


def _recognised(file: File, wishes: Wishes) -> Side | dict[str, Any]:
    """One side of a set, or the source that it is by itself."""
    location = file.location
    if _NO_CORPUS.fullmatch(location.name):
        raise DataError("it is documentation, settings or a program")
    may_be_code = location.name.endswith(".tar") or (not location.is_archive and is_well_known(location.suffix[1:]))
    if location.why_no_text and not may_be_code:
        raise DataError(location.why_no_text)
    source, named = {"file": str(location)}, location.named_format
    if named and not (named == "xml" and is_one_side(location)):
        return source
    lines = list(islice(read_lines(location, wishes.encoding), LOOK_AHEAD))
    if not (filled := [line.strip("\r\n ") for line in lines if line.strip()]):
        raise DataError("it is empty")
    if filled[0].startswith("<") and any(map(sgml.START.search, filled[:20])):
        (segments, *_) = sgml.translations(read_lines(location, wishes.encoding), location)
        return Side(file, list(segments.values())[:LOOK_AHEAD], "sgml")
    if talks.describe_a_talk(filled):
        return Side(file, list(talks.spoken(filled)), "tags")
    if re.match(r"(?i)<(!doctype )?html", filled[0]):
        raise DataError(f"it is {UNREADABLE['.html']}")
    if re.match(r"<(\?xml|tmx|xliff|dataset)\b", filled[0]):
        return source | {"format": "xml"}
    if all(re.match(r'\{\s*"', line) for line in filled):
        return source | {"format": "jsonl"}
    if sum("\t" in line.strip() for line in filled) > 0.8 * len(filled):
        return source if location.suffix in TABBED else source | {"format": "tsv"}
    if sum(" ||| " in line for line in filled) > 0.8 * len(filled):
        return source | {"separator": " ||| "}
    if kind := why_no_sentences(filled):
        raise DataError(f"it holds {kind}, not sentences")
    return Side(file, filled, location.side_format)


def _within(file: File, source: dict[str, Any], wishes: Wishes, has_split: bool) -> Iterator[Candidate]:
    # It is not a whole source yet, as it may lack its columns. A faulty byte is for the reading proper to judge.
    partial = Source.model_construct(**source, encoding=wishes.encoding, skip_invalid=True)
    reading = Reading(partial, wishes.target, wishes.target, "train")
    form = FORMATS[str(reading.source.file_format)]
    preview = form.function(form.preview)(reading)
    if form.is_table:
        yield from table_candidates(file, source, preview, form.names_columns, wishes, has_split)
        return
    declared = [each for each in dict.fromkeys(preview) if each]
    if len(declared) > 1 and wishes.target not in declared:
        raise DataError(f"it is in {' and '.join(declared[:5])}, and the target is {wishes.target}; see --target")
    named = wishes.stated_language(file.name)
    for language in [each for each in declared if each != wishes.target] or [named]:
        yield Candidate([file], source, language)
