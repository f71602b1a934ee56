"""The steps from raw sources to clean text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from orchestrator.data.step import DataStep, destination, shards, summed
from preprocess.corpus.cleaning import Cleaning, clean_training
from preprocess.corpus.filters import estimates_words
from preprocess.corpus.leaks import HeldOutText
from preprocess.corpus.rewriting import normalise_held_out, reverse_held_out
from preprocess.corpus.shards import Rows
from preprocess.errors import DataError, EditedError
from preprocess.ingest.downloads import local_path
from preprocess.ingest.staging import stage
from preprocess.readers.base import Reading
from preprocess.readers.registry import read, reading_options
from preprocess.settings import CleanSettings
from preprocess.text.languages import broad_language
from preprocess.tokens.sampling import sample_corpus
from preprocess.work import Work
from results_store.storage.artifact import Artifact, Attempt
from results_store.storage.records import CorpusRecord
from results_store.storage.source_memory import file_sha256
from results_store.storage.step import Inputs, Step, changed
from results_store.storage.workspace import View


@dataclass(frozen=True, eq=False)
class Staged(DataStep):
    """A source as it was read. The driver makes it, as it alone sees the user's files."""

    reading: Reading
    files: Sequence[str | None]
    """The digests of the raw files, which a launch fills in as it reads them. No artifact matches a None."""
    place: str
    key: str
    """Its dotted key in the grid."""

    kind = "staged"

    def settings(self) -> Mapping[str, Any]:
        reading, read_as = self.reading, Unvetted(self).settings()
        languages, is_held_out = [reading.language, reading.target], reading.split != "train"
        vetted = {"languages": languages, "held_out": is_held_out, "checked": reading.source.checked}
        return read_as if reading.source.builtin else {**read_as, "vetted": vetted}

    @property
    def has_files(self) -> bool:
        return all(local_path(each).is_file() for each in self.reading.locations)

    def unvetted(self, view: View) -> Artifact | None:
        """What an earlier release read, to stand in for files that are gone.

        Of a format that is now read better, that must not be a mixture of varieties, nor spare a download.
        """
        reading = self.reading
        has_variety = any(each != broad_language(each) for each in (reading.language, reading.target))
        is_doubtful = has_variety or any(each.is_url for each in reading.locations)
        if self.has_files or (is_doubtful and reading.source.file_format not in (None, "tsv", "csv")):
            return None
        return view.find(Unvetted(self))

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        if earlier := self.unvetted(view):
            records = (tuple(row.values()) for shard in shards(earlier) for row in shard.read().to_pylist())
            rows, old = stage(self.reading, records, destination(attempt)), earlier.facts(CorpusRecord)
            counted = replace(rows, read=old.read, dropped={**old.dropped, **rows.dropped})
            attempt.commit(rows.digest, _record(counted))
            return
        paths = [local_path(location) for location in self.reading.locations]
        before = [*map(_stamp, paths)]
        rows = self.write(attempt)
        for location, path, digest, stamp in zip(self.reading.locations, paths, self.files, before, strict=True):
            if _stamp(path) != stamp or _sha256(path, stamp) != digest:
                raise EditedError(location.container)
        attempt.commit(rows.digest, _record(rows))
        yield from ()

    def write(self, attempt: Attempt) -> Rows:
        return stage(self.reading, read(self.reading), destination(attempt))


@dataclass(frozen=True, eq=False)
class Unvetted(Step):
    """A source as releases stored it before sources were vetted. It is only looked up."""

    source: Staged

    kind = "staged"
    version = 1

    def settings(self) -> Mapping[str, Any]:
        return {"files": list(self.source.files), **reading_options(self.source.reading)}


@dataclass(frozen=True, eq=False)
class HeldOut(DataStep):
    staged: Step
    language: str
    punctuation: bool

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        return {"held_out": self.language, "punctuation": self.punctuation}

    def inputs(self) -> Inputs:
        return {"staged": self.staged}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        work = normalise_held_out(shards(view.get(self.staged)), self.language, self.punctuation, destination(attempt))
        yield from commit_rows(attempt, (yield from work))


@dataclass(frozen=True, eq=False)
class Reversed(DataStep):
    """A dev or test set for translating out of the target."""

    staged: Step
    target: str
    punctuation: bool

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        return {"reversed": self.target, "punctuation": self.punctuation}

    def inputs(self) -> Inputs:
        return {"staged": self.staged}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        work = reverse_held_out(shards(view.get(self.staged)), self.target, self.punctuation, destination(attempt))
        yield from commit_rows(attempt, (yield from work))


@dataclass(frozen=True, eq=False)
class Cleaned(DataStep):
    staged: tuple[Step, ...] | frozenset[Step]
    """Named sources have no order of their own, and are joined in that of their digests."""
    own_sets: frozenset[Step]
    reserved_sets: frozenset[Step]
    language: str
    target: str
    clean: CleanSettings
    limit: int | None
    place: str

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        limit = {"limit": self.limit} if self.limit else {}
        words = {"words": "estimated"} if estimates_words((self.language, self.target), self.clean) else {}
        return {"language": self.language, "target": self.target, "clean": changed(self.clean), **limit, **words}

    def inputs(self) -> Inputs:
        return {"staged": self.staged, "own_sets": self.own_sets, "reserved_sets": self.reserved_sets}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        sources = [*map(view.get, self.staged)]
        if isinstance(self.staged, frozenset):
            sources.sort(key=lambda source: source.digest)
        own, reserved = (
            held_out_text(map(view.get, sets), self.target, self.clean) for sets in (self.own_sets, self.reserved_sets)
        )
        cleaning = Cleaning(self.language, self.target, self.clean, own, reserved, self.limit)
        staged = [(source.digest, shard) for source in sources for shard in shards(source)]
        rows = yield from clean_training([shard for _, shard in staged], cleaning, destination(attempt))
        by_source: dict[str, Counter[str]] = defaultdict(Counter)
        for (digest, _), dropped in zip(staged, rows.dropped_by_shard, strict=True):
            by_source[digest].update(dropped)
        yield from commit_rows(attempt, rows, dropped_by_source=by_source)


@dataclass(frozen=True, eq=False)
class Sampled(DataStep):
    corpus: Step
    language: str
    size: int
    seed: int
    place: str

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        return {"pairs": self.size, "seed": self.seed}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpus = view.get(self.corpus)
        if self.size > (kept := corpus.facts(CorpusRecord).kept):
            raise DataError(
                f"this asks for {self.size} pairs, but {self.language} has {kept} clean training pairs; "
                "ask for fewer, or for all"
            )
        rows = yield from sample_corpus(shards(corpus), self.size, self.seed, destination(attempt))
        yield from commit_rows(attempt, rows)


def held_out_text(sets: Iterable[Artifact], target: str, clean: CleanSettings) -> HeldOutText:
    return HeldOutText(tuple(map(shards, sets)), target, clean.punctuation, clean.leaks)


def commit_rows(attempt: Attempt, rows: Rows, **more: Any) -> Work[None]:
    yield from summed(attempt)
    attempt.commit(rows.digest, _record(rows, **more))


def _record(rows: Rows, **more: Any) -> CorpusRecord:
    return CorpusRecord(read=rows.read, kept=rows.kept, dropped=dict(rows.dropped), notes=list(rows.notes), **more)


def _stamp(path: Path) -> tuple[int, ...]:
    """Any write changes it, even one that is undone or hidden."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=64)
def _sha256(path: Path, stamp: tuple[int, ...]) -> str:
    """Once for an archive that holds many sources."""
    return file_sha256(path)
