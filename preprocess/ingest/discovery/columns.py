"""Which columns of a table hold the pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from preprocess.errors import DataError
from preprocess.ingest.discovery import content
from preprocess.ingest.discovery.findings import Candidate, File, UndecidedError, Wishes
from preprocess.ingest.discovery.names import (
    SOURCE_WORDS,
    TARGET_WORDS,
    is_well_known,
    splits_among,
    word_set,
    words_of,
)
from preprocess.readers.columns import position
from preprocess.text.languages import names_language
from preprocess.text.tables import MOST_TITLE_ROWS

_ASIDES = word_set(
    "attribution author category comment comments context domain licence license note notes remarks topic"
)
_LABELS = {*SOURCE_WORDS, *TARGET_WORDS, *_ASIDES, "id", "score", "sentence", "text"}
_CHOOSE = "give --columns SOURCE,TARGET by name or by number from 1, or --skip the file"


@dataclass(frozen=True, eq=False)
class _Column:
    number: int
    heading: str
    cells: Sequence[str]
    words: frozenset[str]
    """Of its heading."""
    language: str | None
    """What its heading names, if its cells are in that script."""

    @property
    def why_no_language(self) -> str | None:
        if kind := content.why_no_sentences(self.cells):
            return kind
        if self.words & _ASIDES:
            return "remarks"
        return "repeated text" if not self.language and content.is_repeated(self.cells) else None

    def __str__(self) -> str:
        return f'"{self.heading}"' if self.heading else str(self.number)


def table_candidates(
    file: File, source: dict[str, Any], rows: list[list[str]], is_headed: bool, wishes: Wishes, has_split: bool
) -> Iterator[Candidate]:
    """`rows` are its first. If it `is_headed` for sure, they start with the header. `has_split` is by a flag."""
    if len(rows) <= is_headed:
        advice = "; if commas or semicolons part its columns, name it .csv" if file.location.suffix == ".tsv" else ""
        raise DataError(f"no row of it has two cells of text{advice}")
    header = 0 if is_headed else _header_index(rows, wishes.target)
    columns = _columns(rows, header, wishes.target)
    if not has_split and (mixed := next(filter(_holds_splits, columns), None)):
        raise UndecidedError(
            f"column {mixed} names each row's split; save each split as a file or a sheet of its own, or take all "
            "rows with --train, --dev or --test"
        )
    if mixed := next((each for each in columns if _holds_languages(each, wishes.target)), None):
        raise DataError(f"column {mixed} shows rows of several languages; save each as a file or a sheet of its own")
    headings = [each.heading for each in columns]
    if wishes.columns:
        sets = [[columns[position(each, headings, file.label)] for each in wishes.columns]]
        if len(set(sets[0])) < len(sets[0]):
            raise DataError("--columns names one of its columns twice; give two different ones")
    else:
        sets = _chosen(columns, file, wishes)
    for chosen in sets:
        by_name = header is not None and all(each.heading and headings.count(each.heading) == 1 for each in chosen)
        written = source | {"columns": [each.heading if by_name else each.number for each in chosen]}
        if header is not None and not by_name and not is_headed:
            written["header"] = True
        own = chosen[0]
        fitting = (
            word for word in file.name.languages(wishes.target) if content.is_in_script(own.cells, str(word.language))
        )
        if own.language or not (named := next(fitting, None)):
            yield Candidate([file], written, own.language, own.cells)
        else:
            yield Candidate([file], written, named.language, own.cells, named.in_folder)


def _header_index(rows: list[list[str]], target: str) -> int | None:
    """The top row with the most labels; or else a first row that has the only label, or is in the wrong script."""
    labels = [sum(_is_label(cell, target) for cell in cells) for cells in rows[:MOST_TITLE_ROWS]]
    if (most := max(labels)) > 1 and labels.count(most) == 1:
        return labels.index(most)
    has_only_label = labels[0] and not any(labels[1:]) and not any(map(_is_sentence, rows[0]))
    return 0 if has_only_label or any(_stands_out(cells, target) for cells in zip(*rows, strict=True)) else None


def _is_sentence(cell: str) -> bool:
    return len(words := cell.split()) > 4 or (len(words) > 1 and words[-1].endswith((".", "?", "!")))


def _is_label(cell: str, target: str) -> bool:
    words = [] if _is_sentence(cell) else words_of(cell, target)
    if len(words) == 1 and words[0].language and len(words[0].text) > 3:  # a rare language's name
        return True
    return len(words) < 4 and any(word.text in _LABELS or is_well_known(word.text) for word in words)


def _stands_out(cells: Sequence[str], target: str) -> bool:
    """Whether a column's first cell is in another script than the next ones."""
    first, *rest = cells[:11]
    usual = content.language_by_script(rest) or target
    is_regular = len(rest) > 2 and all(content.is_in_script([cell], usual) for cell in rest)
    return is_regular and any(map(str.isalpha, first)) and not content.is_in_script([first], usual)


def _columns(rows: list[list[str]], header: int | None, target: str) -> list[_Column]:
    columns = []
    for number, cells in enumerate(zip(*rows, strict=True), 1):
        heading, body = ("", cells) if header is None else (cells[header].strip(), cells[header + 1 :])
        words = words_of(heading, target)
        meant = (word for word in reversed(words) if word.language and (word is words[-1] or is_well_known(word.text)))
        fitting = (word.language for word in meant if word.text != "id" or len(words) == 1 or word.joint == ".")
        language = next((each for each in fitting if each and content.is_in_script(body, each)), None)
        columns.append(_Column(number, heading, body, frozenset(word.text for word in words), language))
    return columns


def _holds_splits(column: _Column) -> bool:
    values = {cell.strip().lower() for cell in column.cells}
    return bool(values) and all(splits_among([value]) for value in values)


def _holds_languages(column: _Column, target: str) -> bool:
    values = {cell.strip() for cell in column.cells}
    if len(values) > len(column.cells) / 5 or not all(map(is_well_known, values)):
        return False
    return len({*map(names_language, values)} - {target}) > 1


def _chosen(columns: list[_Column], file: File, wishes: Wishes) -> list[list[_Column]]:
    """For each source language: its column, and those of the references."""
    texts, target = [each for each in columns if not each.why_no_language], wishes.target
    if len(texts) < 2:
        others = "".join(f", column {each} has {each.why_no_language}" for each in columns[:6] if each not in texts)
        remedy = "if it is one side of a set, keep only its sentences; else see --columns" if texts else "see --columns"
        raise DataError(f"it lacks two columns of sentences{others}; {remedy}")
    stated = wishes.stated_language(file.name)
    references = _references(texts, target, stated)
    rest = [each for each in texts if each not in references]
    sources = [each for each in rest if each.language]
    if not sources:
        fitting = [each for each in rest if stated and content.is_in_script(each.cells, stated)]
        foreign = [each for each in rest if not content.is_in_script(each.cells, target)]
        labelled = [each for each in rest if each.words & (SOURCE_WORDS | TARGET_WORDS)]
        sources = next((each for each in (rest, fitting, foreign, labelled) if len(each) == 1), rest)
    if not sources:
        raise DataError(f"all its sentences are in {target}")
    if len({each.language for each in sources}) < len(sources):
        raise UndecidedError(f"columns {' and '.join(map(str, sources))} could each be the source; {_CHOOSE}")
    return [[each, *references] for each in sources]


def _references(texts: list[_Column], target: str, other: str | None) -> list[_Column]:
    unnamed = [each for each in texts if not each.language]
    able = [each for each in unnamed if content.is_in_script(each.cells, target)]
    found = [each for each in texts if each.language == target]
    if not found and not able:
        raise DataError(f"no column of it is in {target}, the --target")
    numbered = [each for each in able if each.words & TARGET_WORDS and any(map(str.isdecimal, each.words))]
    if not found and len(numbered) > 1:
        found = numbered
    if not found and (place := content.the_target_among([each.cells for each in able], target, other)) is not None:
        found = [able[place]]
    stems = {frozenset(word for word in each.words if not word.isdecimal()) for each in found}
    if len(stems) != 1:
        raise UndecidedError(f"columns {' and '.join(map(str, found or able))} could each be in {target}; {_CHOOSE}")
    return found
