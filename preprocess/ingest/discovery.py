"""Guessing, from a folder's files, which corpora it holds. The guesses go in a grid for the user to check."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from babel import localedata

from preprocess.corpus.filters import script_share
from preprocess.errors import DataError
from preprocess.ingest.formats import FORMATS, FileFormat
from preprocess.ingest.sources import Location, Source, Split
from preprocess.readers.base import Reading, Skipped
from preprocess.readers.files import read_lines
from preprocess.readers.registry import read
from preprocess.text.languages import names_language

_SAMPLE = 200
_ENOUGH_PAIRS = 20_000
_SPLITS: dict[str, Split] = dict.fromkeys(("dev", "val", "valid", "validation", "newsdev"), "dev")
_SPLITS |= dict.fromkeys(("test", "devtest", "tst", "newstest"), "test")
_COMMONEST_OF_A_SCRIPT = ("hi", "bn", "pa", "gu", "or", "ta", "te", "kn", "ml", "si")


@dataclass(frozen=True)
class Found:
    language: str
    split: Split
    source: dict[str, Any]
    """As a grid writes it, with absolute paths."""
    pairs: int
    """Counted only as far as a starter grid cares."""
    by_script: bool = False
    """Whether only its script suggests the language."""


def discover(place: Path, target: str, language: str | None = None) -> tuple[list[Found], list[str]]:
    """The corpora in a folder or a file, and why each other file was left out. `language` is for unlabelled files."""
    root = place if place.is_dir() else place.parent
    files = sorted(_files(place)) if place.is_dir() else [place]
    labels = {path: _named_languages(path.relative_to(root.parent)) for path in files}
    plain = [path for path in files if not _format(path)]
    targets = [path for path in plain if labels[path][:1] == [target]]
    found, problems = list[Found](), []
    for path in (path for path in files if path not in targets):
        named = [each for each in (*labels[path], language) if each and each != target]
        try:
            guesses = _aligned(path, targets, named) if path in plain else _single(path, target, named)
            split = _split(path.relative_to(root))
            for own, source, by_script in list(guesses):
                records = islice(read(Reading(Source(**source), own, target, split)), _ENOUGH_PAIRS)
                pairs = sum(not isinstance(record, Skipped) for record in records)
                found.append(Found(own, split, source, pairs, by_script))
        except DataError as error:
            problems.append(str(error))
    return found, problems


_Guesses = Iterator[tuple[str, dict[str, Any], bool]]


def _files(folder: Path) -> Iterator[Path]:
    entries = list(folder.iterdir())
    if any(path.name in ("workspace.json", "pyvenv.cfg") for path in entries):
        return
    for path in entries:
        if not path.name.startswith(".") and path.suffix not in (".yaml", ".md", ".json"):
            yield from _files(path) if path.is_dir() and not path.is_symlink() else [path] * path.is_file()


def _format(path: Path) -> str | None:
    return Location(str(path)).named_format


def _words(text: object) -> list[str]:
    return re.findall(r"[a-z]+", str(text).lower())


def _named_languages(text: object) -> list[str]:
    """The last named first. Thousands of short words are some language's code, so it must be one with a locale."""
    named = map(names_language, reversed(_words(text)))
    return [language for language in named if language and localedata.exists(language)]


def _split(path: Path) -> Split:
    return next((_SPLITS[word] for word in reversed(_words(path)) if word in _SPLITS), "train")


def _share(lines: Sequence[str], language: str) -> float:
    return fmean([script_share(line, language) if any(map(str.isalpha, line)) else 0 for line in lines] or [0])


def _aligned(path: Path, targets: list[Path], named: list[str]) -> _Guesses:
    def unlabelled(file: Path) -> list[str]:
        return [part for part in re.split(r"[\W_]+", str(file)) if not _named_languages(part)]

    def closeness(file: Path) -> tuple[bool, bool]:
        return unlabelled(file) == unlabelled(path), bool(set(named[:1]) & set(_named_languages(file)))

    beside = [
        file for file in targets if file.parent == path.parent and _split(Path(file.name)) == _split(Path(path.name))
    ]
    partners = [file for file in targets if closeness(file)[0]] or beside * (len(beside) == 1)
    if not named or not partners:
        raise DataError(f"{path}: no file translates it; name line-aligned files like train.gu and train.en")
    if _share(list(islice(read_lines(Location(str(path)), "utf-8"), _SAMPLE)), named[0]) < 0.3:
        raise DataError(f"{path}: is not in the script of {named[0]}, as its name suggests; rename it")
    yield named[0], {"source": str(path), "target": str(max(partners, key=closeness))}, False


def _single(path: Path, target: str, named: list[str]) -> _Guesses:
    source: dict[str, Any] = {"file": str(path)}
    form = FORMATS[str(_format(path))]
    reading = Reading(Source(**source, **{"columns": (1, 2)} if form.is_table else {}), target, target, "train")
    if form.is_table:
        yield from _table(reading, form, named)
        return
    declared = form.function(form.preview)(reading)
    if not (languages := [each for each in declared if each and each != target] or named[:1]):
        raise DataError(f"{path}: does not say its language; give --language")
    yield from ((language, source, False) for language in languages)


def _table(reading: Reading, form: FileFormat, named: list[str]) -> _Guesses:
    file, target, rows = reading.source.file, reading.target, form.function(form.preview)(reading)
    columns = [list(cells) for cells in zip(*rows, strict=False)]
    headed = {
        names[0]: n
        for n, cells in enumerate(columns)
        if len(_words(cells[0])) < 3 and (names := _named_languages(cells[0])) and _share(cells[1:], names[0]) > 0.3
    }

    def written(language: str, column: int, other: int, by_script: bool = False) -> tuple[str, dict[str, Any], bool]:
        by_name = form.names_columns or {column, other} <= set(headed.values())
        chosen = [columns[n][0] if by_name else n + 1 for n in (column, other)]
        return language, {"file": file, "columns": chosen}, by_script

    def likeliest(language: str) -> int | None:
        texts = [n for n, cells in enumerate(columns) if _share(cells[1:], language) > 0.5]
        return max(texts, key=lambda n: sum(len(cell.split()) for cell in columns[n]), default=None)

    if target in headed and len(headed) > 1:
        yield from (written(language, n, headed[target]) for language, n in headed.items() if language != target)
        return
    other = likeliest(target)
    for language in (*named, *_COMMONEST_OF_A_SCRIPT):
        if other is not None and (column := likeliest(language)) is not None and column != other:
            yield written(language, column, other, language not in named)
            return
    raise DataError(f"{file}: its columns cannot be told apart; head them with language codes, such as gu and {target}")
