"""Which of the files that have no partner are monolingual text."""

from typing import Any

from preprocess.ingest.discovery.findings import FoundText, Survey
from preprocess.ingest.discovery.pairing import MonolingualFile, named_language, set_key
from preprocess.ingest.discovery.reading import MOST_COUNTED
from preprocess.ingest.text_sources import TextSource
from preprocess.ingest.text_staging import split_sentences, vetted_text
from preprocess.readers.base import Reading
from preprocess.readers.tables.headers import ROLE_WORDS, word_set
from preprocess.text.languages import canonical_language, fitting

SIDE_WORDS = ROLE_WORDS | word_set("hyp hypo hypotheses out output outputs pred predictions sys system")
"""A file with such a word in its name is one side of a set, or a system's translation of one."""
_SENTENCES_IN_PARAGRAPHS = 1.5


def take_texts(survey: Survey) -> None:
    """Take each lone file that is in one of the grid's languages, unless it is named as part of a set."""
    codes = [survey.options.naming.written_target, *(each.code for each in survey.found)]
    spelt = {canonical_language(code): code for code in codes}
    for file in (each for each in survey.alone if isinstance(each, MonolingualFile)):
        if not (word := named_language(file)) or _is_part_of_a_set(file, survey):
            continue
        languages = [word.language] if word.language in spelt else fitting(word.code, spelt)
        if len(languages) == 1:
            del survey.left_out[file.label], survey.lost[file.label]
            with survey.trying(file):
                survey.texts.append(_read(file, spelt[languages[0]], survey))


def _is_part_of_a_set(file: MonolingualFile, survey: Survey) -> bool:
    is_held_out = {*file.name.splits()} - {"train"} or survey.flagged_splits(file)
    is_side = any(word.text in SIDE_WORDS for word in file.name.parts[-1])
    has_skipped_side = set_key(file) in map(set_key, survey.skipped) and not file.is_named_monolingual
    return bool(is_held_out or is_side or has_skipped_side) or file.format not in ("text", "table")


def _read(file: MonolingualFile, code: str, survey: Survey) -> FoundText:
    encoding = survey.options.encoding
    keys: dict[str, Any] = {
        "file": str(file.location),
        "column": file.table_column,
        "encoding": encoding != "utf-8" and encoding,
        "paragraphs": len([*split_sentences(file.lines, code)]) > _SENTENCES_IN_PARAGRAPHS * len(file.lines),
        "checked": "checked" in survey.flags(file),
    }
    source = TextSource(**(written := {key: value for key, value in keys.items() if value}))
    count, sample = 0, ""
    for chunk in vetted_text(Reading(source.as_source(), (code, code), "train"), paragraphs=source.paragraphs):
        if lines := [*filter(str.strip, chunk)]:
            count, sample = count + len(lines), sample or lines[len(lines) // 2]
        if count >= MOST_COUNTED:
            break
    return FoundText(file, written, code, count, sample)
