"""What a survey is asked for, and what it finds."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from preprocess.errors import DataError
from preprocess.ingest.discovery.names import Name
from preprocess.ingest.sources import Column, Location, Split
from preprocess.readers.files import RECODE


@dataclass(frozen=True)
class Wishes:
    """The flags of `init`."""

    target: str
    language: str | None = None
    splits: Mapping[Split, Sequence[str]] = field(default_factory=dict)
    """Patterns of the files that are to be each."""
    skip: Sequence[str] = ()
    columns: Sequence[Column] = ()
    encoding: str = "utf-8"

    def stated_language(self, name: Name) -> str | None:
        """The source language of a file that holds two: by the flag, or else by its name."""
        return self.language or next((word.language for word in name.languages(self.target)), None)


@dataclass(frozen=True)
class File:
    location: Location
    label: str
    """Its path within the place that is surveyed. A workbook's sheet is a file of its own."""
    name: Name


@dataclass(frozen=True, eq=False)
class Candidate:
    """A set of pairs, whose language may still be open and whose split is."""

    files: Sequence[File]
    source: dict[str, Any]
    language: str | None
    lines: Sequence[str] = ()
    """The first of its source side. There are none if the file declares its language, which then stands."""
    by_folder: bool = False
    """Whether only a folder names the language."""
    by_script: bool = False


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
    files: Sequence[str] = ()
    """Their labels."""
    title: str = "test"
    """What a grid calls it, among several test sets."""
    sample: Sequence[Sequence[str]] = ()
    """Its first pairs."""


class UndecidedError(DataError):
    """Two readings are plausible. The message names the flag that decides."""


@dataclass
class Survey:
    found: list[Found] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """The reasons, by the files' labels."""
    questions: list[str] = field(default_factory=list)
    """While there is one, no grid is written."""
    warnings: list[str] = field(default_factory=list)

    def leave_out(self, files: Sequence[File], why: str) -> None:
        for file in files:
            self.left_out.setdefault(file.label, why)

    def ask(self, files: Sequence[File], question: str) -> None:
        self.questions.append(f"{files[0].label}: {question}")
        self.leave_out(files, "undecided; see below")

    @contextmanager
    def trying(self, *files: File) -> Iterator[None]:
        """An error leaves these files out, and the survey goes on."""
        try:
            yield
        except UndecidedError as error:
            self.ask(files, str(error))
        except DataError as error:
            why = str(error).replace(RECODE, "save the file as UTF-8, or give --encoding, such as utf-16")
            for file in sorted(files, key=lambda file: -len(file.label)):
                why = why.replace(str(file.location), file.label)
            self.leave_out(files, why.removeprefix(f"{files[0].label}: ") if len(files) == 1 else why)
