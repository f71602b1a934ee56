"""From files to sets of pairs, by what each file turns out to be."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from preprocess.ingest.discovery.columns import table_candidates
from preprocess.ingest.discovery.content import is_vocabulary, why_no_sentences
from preprocess.ingest.discovery.findings import Candidate, File, NoCorpusError, Survey, SurveyOptions
from preprocess.ingest.discovery.inventory import sheets_of
from preprocess.ingest.discovery.pairing import MonolingualFile, paired
from preprocess.ingest.formats import TABBED, UNREADABLE
from preprocess.ingest.sources import Source
from preprocess.ingest.vetting import IN_PIECES, is_in_pieces
from preprocess.readers.base import Reading
from preprocess.readers.files import read_lines
from preprocess.readers.markup import sgml, talks
from preprocess.readers.markup.any_xml import is_one_side
from preprocess.text.language_names import is_well_known
from preprocess.text.languages import as_written, code_language, fitting
from preprocess.text.tables import LOOK_AHEAD

_NO_CORPUS = re.compile(
    r"(?i)(readme|licen[cs]e|copying|changelog|makefile|requirements)\b.*|.*\.(md|rst|ya?ml|py|sh|ipynb|schema\.json)"
)


def candidates(files: Sequence[File], survey: Survey) -> Iterator[Candidate]:
    found: list[Candidate | MonolingualFile] = []
    for file in (file for file in files if not survey.skips(file)):
        if _NO_CORPUS.fullmatch(file.location.name):
            survey.leave_out([file], "it is documentation, settings or a program")
            continue
        with survey.trying(file):
            if isinstance(source := _recognised(file, survey.options), MonolingualFile):
                found.append(source)
                continue
            is_workbook = file.location.named_format == "xlsx"
            for part, sheet in sheets_of(file, survey.options.naming) if is_workbook else [(file, None)]:
                with survey.trying(part):
                    if not survey.skips(part):
                        found += _within(part, source | ({"sheet": sheet} if sheet else {}), survey)
    yield from (each for each in found if isinstance(each, Candidate))
    yield from paired([each for each in found if isinstance(each, MonolingualFile)], survey)


def _recognised(file: File, options: SurveyOptions) -> MonolingualFile | dict[str, Any]:
    """What the file is: one side of a set, or a source by itself, whose keys are returned."""
    location = file.location
    may_be_code = location.name.endswith(".tar") or (not location.is_archive and is_well_known(location.suffix[1:]))
    if location.why_no_text and not may_be_code:
        raise NoCorpusError(location.why_no_text)
    source, named = {"file": str(location)}, location.named_format
    if named and not (named == "xml" and is_one_side(location)):
        return source
    lines = islice(filter(str.strip, read_lines(location, options.encoding)), LOOK_AHEAD)
    if not (filled := [line.strip("\r\n ") for line in lines]):
        raise NoCorpusError("it is empty")
    monolingual = partial(MonolingualFile, location, file.label, file.name)
    if filled[0].startswith("<") and any(map(sgml.START.search, filled[:20])):
        (segments, *_) = sgml.translations(read_lines(location, options.encoding), location)
        return monolingual(list(segments.values())[:LOOK_AHEAD], "sgml")
    if talks.describe_a_talk(filled):
        return monolingual(list(talks.spoken(filled)), "tags")
    if re.match(r"(?i)<(!doctype )?html", filled[0]):
        raise NoCorpusError(f"it is {UNREADABLE['.html']}")
    if re.match(r"<(\?xml|tmx|xliff|dataset)\b", filled[0]):
        return source | {"format": "xml"}
    if all(re.match(r'\{\s*"', line) for line in filled):
        return source | {"format": "jsonl"}
    if is_vocabulary(filled):
        raise NoCorpusError("it is a tokeniser's vocabulary, not sentences")
    if is_in_pieces(filled):
        raise NoCorpusError(f"it {IN_PIECES}")
    if sum("\t" in line.strip() for line in filled) > 0.8 * len(filled):
        return source if location.suffix in TABBED else source | {"format": "tsv"}
    if sum(" ||| " in line for line in filled) > 0.8 * len(filled):
        return source | {"separator": " ||| "}
    if kind := why_no_sentences(filled):
        raise NoCorpusError(f"it holds {kind}, not sentences")
    return monolingual(filled, location.side_format)


def _within(file: File, source: dict[str, Any], survey: Survey) -> Iterator[Candidate | MonolingualFile]:
    options, target = survey.options, survey.options.naming.written_target
    # It is not a whole source yet, as it may lack its columns. A faulty byte is for the reading proper to judge.
    draft = Source.model_construct(**source, encoding=options.encoding, skip_invalid=True)
    reading = Reading(draft, (options.target, options.target), "train")
    if reading.form.is_table:
        yield from table_candidates(file, source, reading, survey)
        return
    declared = [as_written(code) for code in reading.reader.preview(reading) if code_language(code)]
    others = list({code_language(code): code for code in declared if code not in fitting(target, declared)}.values())
    if others[1:] and not fitting(target, declared):
        raise NoCorpusError(f"it is in {' and '.join(others[:5])}, and the target is {target}; see --target")
    for code in others or [options.stated_language(file.name)]:
        if not survey.skips(part := file.part(code) if others[1:] else file):
            yield Candidate([part], source, code)
