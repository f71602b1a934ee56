"""Which columns of a table hold the pairs, and which of its rows belong together."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from preprocess.errors import DataError
from preprocess.ingest.discovery import content
from preprocess.ingest.discovery.findings import Candidate, File, NoCorpusError, Survey, SurveyOptions, UndecidedError
from preprocess.ingest.discovery.names import splits_among
from preprocess.ingest.discovery.pairing import MonolingualFile
from preprocess.ingest.sources import Column
from preprocess.readers.base import Reading, Skipped
from preprocess.readers.registry import read
from preprocess.readers.tables import headers
from preprocess.readers.tables.columns import position
from preprocess.text.language_names import is_well_known
from preprocess.text.languages import are_related, code_language

_CHOOSE = "give --columns SOURCE,TARGET by name or by number from 1, or --skip the file"
_Group = tuple[dict[str, Any], dict[str, Any]]
"""Some rows of a table: the keys that select them in a source, and the fields that they give a `Candidate`."""


@dataclass(frozen=True, eq=False)
class _Column:
    """A table's column, with the `key` that a grid names it by, and the `code` of the language in its heading."""

    key: Column
    heading: str
    cells: Sequence[str]
    code: str

    @property
    def words(self) -> frozenset[str]:
        return frozenset(headers.heading_words(self.heading))

    @property
    def values(self) -> set[str]:
        return {cell.strip() for cell in self.cells} - {""}

    @property
    def is_language(self) -> bool:
        """Whether its heading names a language. `id` and `no` more often stand over the rows' numbers."""
        return bool(self.code) and self.heading.lower() not in ("id", "no")

    @property
    def why_no_text(self) -> str | None:
        if self.is_language and not self.values:  # its translator may have started further down
            return None
        if kind := content.why_no_sentences(self.cells):
            return kind
        if self.words & headers.REMARK_WORDS:
            return "remarks"
        is_repeated = content.is_repeated(self.cells) and (not self.code or len(self.values) <= len(self.cells) / 5)
        return "repeated text" if is_repeated else None

    def __str__(self) -> str:
        return f'"{self.key}"' if isinstance(self.key, str) else str(self.key)


def table_candidates(
    file: File, source: dict[str, Any], reading: Reading, survey: Survey
) -> Iterator[Candidate | MonolingualFile]:
    options, (columns, keys) = survey.options, _columns(file, reading, survey.options)
    groups = _groups(columns, reading.with_keys(**keys), file, survey)
    texts = [each for each in columns if not (each.why_no_text or _names_splits(each))]
    texts = [each for each in texts if not survey.skips(file.part(str(each.key)))]
    if options.columns:
        sets = [[columns[position(each, [each.heading for each in columns], file.label)] for each in options.columns]]
        if len(set(sets[0])) < len(sets[0]):
            raise DataError("--columns names one of its columns twice; give two different ones")
    elif len(texts) == 1 and len(groups) == 1 and any(word.code for word in file.name.words):
        yield MonolingualFile(file.location, file.label, file.name, texts[0].cells, "table", texts[0].key)
        return
    else:
        sets = _chosen(columns, texts, file, options)
        for each in set(columns).difference(*sets):
            if each.is_language or each.why_no_text in (None, "remarks"):
                why = f"holds {each.why_no_text}" if each.why_no_text else "is neither the source nor the target"
                survey.leave_out([file.part(str(each.key))], f"this column {why}")
    if not sets[1:] and "checked" not in survey.flags(file):
        _check_against_name(sets[0][0], file, options.target)
    for (own, *references), (where, said) in product(sets, groups):
        written = source | {"columns": [each.key for each in (own, *references)]} | keys | where
        part = file.part(str(own.key)) if sets[1:] else file
        word = None if own.code else next(file.name.languages(options.target), None)
        found = Candidate([part], written, word.code if word else own.code, own.cells, bool(word and word.in_folder))
        yield replace(found, **said, called=options.naming.english_name(own.heading))


def _check_against_name(column: _Column, file: File, target: str) -> None:
    direction = {word.code for two in file.name.directions()[:1] for word in two if two[1].joint}
    if column.code and target in direction and not any(are_related(each, column.code) for each in direction):
        raise UndecidedError(
            f"its name says {' and '.join(sorted(direction))}, but it has a column {column}; give "
            "--checked to go by the column, or --skip the file"
        )


def _columns(file: File, reading: Reading, options: SurveyOptions) -> tuple[list[_Column], dict[str, bool]]:
    """The table's columns, and any `header` key that the source needs to find the same header."""
    form = reading.form
    if len(rows := reading.reader.preview(reading)) <= form.names_columns:
        raise DataError("no row of it has two cells of text")
    expected = [options.target, *filter(None, [options.stated_language(file.name)])]
    header = headers.Header(0) if form.names_columns else headers.find_header(rows, expected, ())
    is_pair = not header or (not header.is_sure and (len({*rows[0]}) == 1 or any(map(headers.is_sentence, rows[0]))))
    row = None if is_pair or not header else header.row
    headings, body = ([""] * len(rows[0]), rows) if row is None else ([*map(str.strip, rows[row])], rows[row + 1 :])
    columns = [
        _Column(name if name and headings.count(name) == 1 else number, name, cells, options.naming.heading_code(name))
        for number, (name, *cells) in enumerate(zip(headings, *body, strict=True), 1)
    ]
    is_plain = not header or form.names_columns or all(isinstance(each.key, str) for each in columns)
    return columns, {} if is_plain else {"header": not is_pair}


def _groups(columns: list[_Column], reading: Reading, file: File, survey: Survey) -> list[_Group]:
    """Divide the rows, if a column names each row's split or language."""
    splits = [each for each in columns if _names_splits(each) and not survey.flagged_splits(file)]
    is_headed = any(each.code not in ("", survey.options.target) and not each.why_no_text for each in columns)
    languages = [each for each in columns if _names_languages(each) and not is_headed]
    values = {each: _all_values(each, reading) for each in (*splits, *languages)}
    if not (mixed := [each for each in values if values[each][1:]]):
        constant = [splits_among([values[each][0].lower()])[0] for each in splits]
        return [({}, {"split": constant[0]} if constant and not file.name.splits() else {})]
    if mixed[1:]:
        raise UndecidedError(f"columns {mixed[0]} and {mixed[1]} both divide its rows; save a file for each {mixed[1]}")
    groups = []
    for value in values[column := mixed[0]]:
        meaning = splits_among([value.lower()])[:1] if column in splits else [survey.options.naming.code(value)]
        if not any(meaning) or meaning == [survey.options.target]:
            raise UndecidedError(
                f'column {column} divides its rows, and "{value}" fits no set; mend it, or give --train or --skip'
            )
        said = {"split" if column in splits else "code": meaning[0]}
        groups.append(({"where": {"column": column.key, "value": value}}, said))
    return groups


def _names_splits(column: _Column) -> bool:
    """A slip in some rows must not make training data of them all."""
    named = sum(bool(splits_among([cell.strip().lower()])) for cell in column.cells if " " not in cell.strip())
    return bool(named) and (named > len(column.cells) / 2 or "split" in column.words)


def _names_languages(column: _Column) -> bool:
    is_known = code_language if column.words & {"lang", "language", "iso"} else is_well_known
    return 0 < len(column.values) <= len(column.cells) / 5 and all(map(is_known, column.values))


def _all_values(column: _Column, reading: Reading) -> list[str]:
    """The column's values in the whole file, which may be sorted by them."""
    records = read(reading.with_keys(columns=(column.key,), skip_ragged=True))
    cells = (record[0].strip() for record in records if not isinstance(record, Skipped))
    return list({cell.casefold(): cell for cell in cells}.values())


def _chosen(columns: list[_Column], texts: list[_Column], file: File, options: SurveyOptions) -> list[list[_Column]]:
    """For each source language: its column, and those of the references."""
    if len(texts) < 2:
        others = "".join(f", column {each} has {each.why_no_text}" for each in columns[:6] if each.why_no_text)
        as_side = "if it is one side of a set, put its language in its name; else " if texts else ""
        as_csv = "" if columns[1:] else "; if commas or semicolons part its columns, name it .csv"
        raise NoCorpusError(f"it lacks two columns of sentences{others}; {as_side}see --columns{as_csv}")
    target, stated = options.target, options.stated_language(file.name)
    references = _references(texts, target, stated)
    if not (rest := [each for each in texts if each not in references]):
        raise NoCorpusError(f"all its sentences are in {target}")
    unknown = [each for each in rest if not each.code and headers.telling_part(each.heading)]
    if unknown and (rest[1:] or not options.language):
        heading, label = unknown[0].heading, file.part(str(unknown[0].key)).label
        raise UndecidedError(
            f"no one language that lexgrid knows is called {' or '.join(map(str, unknown))}; give each its code, as in "
            f"--language {shlex.quote(f'{heading}=CODE')}, or leave it out, as in --skip {shlex.quote(label)}"
        )
    if not (sources := [each for each in rest if each.code]):
        fitting = [each for each in rest if stated and content.is_in_script(each.cells, stated)]
        labelled = [each for each in rest if each.words & headers.ROLE_WORDS]
        foreign = [each for each in rest if not content.is_in_script(each.cells, target)]
        sources = next((each for each in (rest, fitting, foreign, labelled) if len(each) == 1), rest)
    if len({code_language(each.code) for each in sources}) < len(sources):
        raise UndecidedError(f"columns {' and '.join(map(str, sources))} could each be the source; {_CHOOSE}")
    return [[each, *references] for each in sources]


def _references(texts: list[_Column], target: str, other: str) -> list[_Column]:
    able = [each for each in texts if not each.code and content.is_in_script(each.cells, target)]
    found = [each for each in texts if each.code == target]
    if not found and not able:
        raise NoCorpusError(f"no column of it is in {target}, the --target")
    numbered = [each for each in able if each.words & headers.TARGET_WORDS and any(map(str.isdecimal, each.words))]
    if not found and len(numbered) > 1:
        found = numbered
    if not found and (place := content.target_among([each.cells for each in able], target, other)) is not None:
        found = [able[place]]
    stems = {frozenset(word for word in each.words if not word.isdecimal()) for each in found}
    if len(stems) != 1:
        raise UndecidedError(f"columns {' and '.join(map(str, found or able))} could each be in {target}; {_CHOOSE}")
    return found
