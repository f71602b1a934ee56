"""What a survey is asked for, and what it finds."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from preprocess.errors import DataError
from preprocess.ingest.discovery.names import Name, Naming
from preprocess.ingest.sources import Column, Location, Split
from preprocess.ingest.vetting import VOUCH
from preprocess.readers.files import RECODE
from preprocess.readers.varieties import CHOOSE_VARIETY


@dataclass(frozen=True)
class SurveyOptions:
    """The flags of `init`."""

    naming: Naming
    language: str | None
    patterns: Mapping[str, Sequence[str]]
    """The patterns of files that each flag was given. A flag is a split, `skip` or `checked`."""
    columns: Sequence[Column]
    encoding: str
    direction: str
    """`to`, `from` or `both`."""

    @property
    def target(self) -> str:
        return self.naming.target

    def stated_language(self, name: Name) -> str:
        """The source language of a file that holds two: by the flag, or else by its name."""
        return self.language or next((word.code for word in name.languages(self.target)), "")


@dataclass(frozen=True, eq=False)
class File:
    location: Location
    label: str
    """The file's path within the place that is surveyed."""
    name: Name

    def part(self, label: str) -> "File":
        """One of its sheets, columns or languages, which flags can name as `FILE::PART`."""
        return replace(self, label=f"{self.label}::{label}")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A set of pairs that has not been read. Its language and its split may still be unknown."""

    files: Sequence[File]
    source: dict[str, Any]
    """The source as a grid writes it, with absolute paths."""
    code: str
    """The source language as the files or the flags spell it, or empty."""
    lines: Sequence[str] = ()
    """The first source sentences. There are none if the file declares its language, which then stands."""
    is_named_by_folder: bool = False
    split: Split | None = None
    called: str | None = None
    """What a column's heading calls the language."""
    title: str = ""
    """What a grid calls the set, among several test sets."""

    @property
    def name(self) -> Name:
        return self.files[0].name

    @property
    def label(self) -> str:
        return self.files[0].label

    @property
    def is_blind(self) -> bool:
        return ("source" in self.source) != ("target" in self.source)

    def with_keys(self, **keys: Any) -> Self:
        return replace(self, source=self.source | keys)


@dataclass(frozen=True, eq=False, kw_only=True)
class Found(Candidate):
    """A set that has been read, as far as a starter grid needs to know it."""

    split: Split
    hashes: NDArray[np.int64]
    """A hash of each pair that has both sides, whatever its case, spacing, punctuation, escapes and Unicode form."""
    spaces: int
    sample: Sequence[str]
    """One pair, with all its references."""
    skipped: Counter[str]
    notes: Sequence[str]

    @property
    def pairs(self) -> int:
        return len(self.hashes)


@dataclass(frozen=True)
class FoundText:
    """A file of monolingual text that has been read."""

    file: File
    source: dict[str, Any]
    """The source as a grid writes it, with an absolute path."""
    code: str
    lines: int
    sample: str


class UndecidedError(DataError):
    """Two readings are plausible. The message names the flag that decides."""


class NoCorpusError(DataError):
    """A file is sound, and is not what this grid can use."""


@dataclass
class Survey:
    root: Path
    options: SurveyOptions
    found: list[Found] = field(default_factory=list)
    texts: list[FoundText] = field(default_factory=list)
    with_third_language: list[Candidate] = field(default_factory=list)
    """Training sets whose other side is not the target. They have not been read, and a grid only suggests them."""
    alone: list[File] = field(default_factory=list)
    """The files of one language that have no partner."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each file was left out, by its label."""
    lost: dict[str, File] = field(default_factory=dict)
    """The files that were left out although someone may have meant them to be used."""
    skipped: list[File] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)
    """The questions for the user, by what each is about. While there is one, no grid is written."""
    notes: list[str] = field(default_factory=list)
    matched: set[tuple[str, str]] = field(default_factory=set)
    """The flags and patterns that have named a file."""

    def flags(self, *files: File) -> list[str]:
        """The flags that name any of these files."""
        patterns = ((flag, pattern) for flag, own in self.options.patterns.items() for pattern in own)
        named = [each for each in patterns if any(self._matches(file.label, each[1]) for file in files)]
        self.matched.update(named)
        return list(dict.fromkeys(flag for flag, _ in named))

    def flagged_splits(self, *files: File) -> list[Split]:
        return [split for split in get_args(Split) if split in self.flags(*files)]

    def skips(self, file: File) -> bool:
        if is_skipped := "skip" in self.flags(file):
            self.leave_out([file], "--skip names it")
            self.skipped.append(file)
        return is_skipped

    def leave_out(self, files: Sequence[File], why: str, *, is_loss: bool = False) -> None:
        for file in files:
            self.left_out.setdefault(file.label, why)
            if is_loss:
                self.lost[file.label] = file

    def ask(self, files: Sequence[File], question: str) -> None:
        self.questions.setdefault(", ".join(file.label for file in files), question)
        self.leave_out(files, "")

    @contextmanager
    def trying(self, *files: File, is_set: bool = False) -> Iterator[None]:
        """A fault is a question if these files are a set, or are named as a split. Else they are left out."""
        try:
            yield
        except UndecidedError as error:
            self.ask(files, str(error))
        except DataError as error:
            why = _with_flags(str(error), files)
            is_meant = is_set or (files[0].name.splits() and not isinstance(error, NoCorpusError))
            if is_meant or self.flagged_splits(*files):
                self.ask(files, f"{why}; or give --skip {shlex.quote(files[0].label)}")
            else:
                self.leave_out(files, why, is_loss=True)

    def _matches(self, label: str, pattern: str) -> bool:
        """A pattern may name a file, its path, or a folder, an archive or a workbook that it lies in."""
        parts, pattern = re.split("/|::", label), pattern.replace("::", "/").rstrip("/")
        within = {"/".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end)}
        whole = {str(self.root.joinpath(*parts[:end])) for end in range(1, len(parts) + 1)}
        ways = [(within, pattern), (whole, str(Path(pattern).resolve()))] if "/" in pattern else [(within, pattern)]
        return any(path == wanted or fnmatchcase(path, wanted) for paths, wanted in ways for path in paths)


def _with_flags(message: str, files: Sequence[File]) -> str:
    """Reword a reader's error for `init`: with names for its paths, and flags for its grid keys."""
    checked = f"--checked {shlex.quote(files[0].label)}"
    remedies = {
        RECODE: "save the file as UTF-8, or give --encoding, such as utf-16",
        VOUCH: f"if it is right as it is, give {checked}",
        CHOOSE_VARIETY: f"give one of them as --target, or {checked} to mix them",
        "correct the language's code": "give --language or --target",
    }
    for file in sorted(files, key=lambda file: -len(str(file.location))):
        message = message.replace(str(file.location), file.location.name)
    for key, flag in remedies.items():
        message = message.replace(key, flag)
    return re.sub(
        rf"^{re.escape(files[0].location.name)}:( |(?=\d))", lambda found: "" if found[1] else "line ", message
    )
