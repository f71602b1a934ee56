"""The steps from another system's output file to a translation that is scored like any other."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

from orchestrator.data.corpus_steps import DerivedStep, Staged
from orchestrator.data.leak_steps import DevApart
from preprocess.corpus.shards import Rows
from preprocess.errors import DataError
from preprocess.readers.files import read_lines
from preprocess.work import Work
from results_store.storage.artifact import Attempt
from results_store.storage.evaluations import commit_translation, record_without_model
from results_store.storage.records import HYPOTHESES
from results_store.storage.step import Inputs, Step, digest_of
from results_store.storage.workspace import View
from results_store.studies.sentences import corpus_columns


class OutputFile(Staged):
    """Another system's output file, line for line. A blank line is an empty translation."""

    def settings(self) -> Mapping[str, Any]:
        return {"files": list(self.files[:1]), "outputs": True}

    def write(self, attempt: Attempt) -> Rows:
        lines = list(read_lines(self.reading.file, "utf-8", remedy="save the file as UTF-8"))
        attempt.write_lines(HYPOTHESES, lines)
        return Rows(digest_of(lines), read=len(lines), kept=len(lines))


@dataclass(frozen=True, eq=False)
class GivenTranslation(DerivedStep):
    file: OutputFile
    sentences: Step
    set_name: str
    given: Step
    """The set before it was normalised."""

    kind = "evaluation"
    needs_workers = False

    @property
    def place(self) -> str:
        return self.file.place

    def inputs(self) -> Inputs:
        return {"outputs": self.file, "sentences": self.sentences}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        (sources, *references), lines = corpus_columns(view.get(self.sentences)), view.get(self.file).lines(HYPOTHESES)
        if isinstance(self.given, DevApart):
            lines = _of_kept_pairs(lines, *(corpus_columns(view.get(each)) for each in (self.given.corpus, self.given)))
        if len(lines) < len(sources) or any(map(str.strip, lines[len(sources) :])):
            raise DataError(
                f"{self.file.reading.file} has {len(lines)} lines, and {self.set_name} has {len(sources)} "
                "sentences; give one translation a line, in the set's order"
            )
        record = record_without_model({}, len(sources))
        commit_translation(attempt, sources, lines[: len(sources)], references, record)
        yield from ()


def _of_kept_pairs(lines: list[str], whole: list[list[str]], kept: list[list[str]]) -> list[str]:
    """A file may translate the whole of a dev set that has since lost pairs to the test sets."""
    if len(lines) < len(whole[0]):
        return lines
    rows = set(zip(*kept, strict=True))
    is_kept = [row in rows for row in zip(*whole, strict=True)]
    return [*compress(lines, is_kept), *lines[len(is_kept) :]]
