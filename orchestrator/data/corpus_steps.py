"""The steps from raw sources to clean text."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from orchestrator.data.step import DataStep, destination, shards, summed
from preprocess.corpus.cleaning import Cleaning, StagedRows, clean
from preprocess.corpus.detokenising import Guide
from preprocess.corpus.filters import estimates_words
from preprocess.corpus.leaks import HeldOutText
from preprocess.corpus.rewriting import reverse_pairs, rewrite, rewrite_sources
from preprocess.corpus.shards import Destination, Rows, Treatment, paired_tag
from preprocess.errors import DataError, EditedError
from preprocess.ingest.downloads import local_path
from preprocess.ingest.staging import stage
from preprocess.readers.base import Reading
from preprocess.readers.registry import read, reading_options
from preprocess.settings import CleanSettings
from preprocess.text.languages import broad_language
from preprocess.text.normalisation import normalise
from preprocess.tokens.sampling import sample_corpus
from preprocess.work import Work
from results_store.analysis.corpus_counts import PAIRED_WITH
from results_store.grouping import grouped
from results_store.storage.artifact import Artifact, Attempt
from results_store.storage.records import CorpusRecord
from results_store.storage.source_memory import file_sha256
from results_store.storage.step import Inputs, Step, changed
from results_store.storage.workspace import View


@dataclass(frozen=True, eq=False)
class Staged(DataStep):
    """A source as it was read. The driver makes it, since only the driver sees the user's files."""

    reading: Reading
    files: Sequence[str | None]
    """The digests of the raw files, which a launch fills in as it reads them. No artifact matches a None."""
    place: str
    key: str
    """The source's dotted key in the grid."""

    kind = "staged"

    def settings(self) -> Mapping[str, Any]:
        reading, read_as = self.reading, Unvetted(self).settings()
        is_held_out = reading.split != "train"
        vetted = {"languages": list(reading.languages), "held_out": is_held_out, "checked": reading.source.checked}
        return read_as if reading.source.builtin else {**read_as, "vetted": vetted}

    @property
    def has_files(self) -> bool:
        return all(local_path(each).is_file() for each in self.reading.source.locations)

    def unvetted(self, view: View) -> Artifact | None:
        """Find what an earlier release read, to stand in for files that are gone.

        For a format that is now read better, it will not do if it may mix varieties, or if the file can be downloaded.
        """
        reading = self.reading
        has_variety = any(each != broad_language(each) for each in reading.languages)
        is_doubtful = has_variety or any(each.is_url for each in reading.source.locations)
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
        paths = [*map(local_path, locations := self.reading.source.locations)]
        before = [*map(_stamp, paths)]
        rows = self.write(attempt)
        for location, path, digest, stamp in zip(locations, paths, self.files, before, strict=True):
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


class DerivedStep(DataStep):
    """A step whose inputs are its fields that hold steps. The names of those fields are part of its fingerprint."""

    def settings(self) -> Mapping[str, Any]:
        return {}

    def inputs(self) -> Inputs:
        return {name: value for name, value in vars(self).items() if isinstance(value, (Step, tuple, frozenset))}


class CorpusStep(DerivedStep):
    """A step whose artifact is shards of sentence pairs."""

    kind = "corpus"

    @abstractmethod
    def write(self, view: View, into: Destination) -> Work[Rows]: ...

    def facts(self, view: View, rows: Rows) -> Mapping[str, Any]:
        """The fields of its `CorpusRecord` besides the counts of rows."""
        return {}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        rows = yield from self.write(view, destination(attempt))
        yield from summed(attempt)
        attempt.commit(rows.digest, _record(rows, **self.facts(view, rows)))


@dataclass(frozen=True, eq=False)
class HeldOut(CorpusStep):
    """A dev or test set with its sources normalised. Its references stay as they were given."""

    staged: Step
    language: str
    punctuation: bool

    def settings(self) -> Mapping[str, Any]:
        return {"held_out": self.language, "punctuation": self.punctuation}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        change = partial(normalise, language=self.language, punctuation=self.punctuation)
        return rewrite_sources(shards(view.get(self.staged)), change, into)


@dataclass(frozen=True, eq=False)
class Reversed(CorpusStep):
    """A dev or test set turned round, for a model that reads its first reference and writes its source."""

    staged: Step
    target: str
    punctuation: bool

    def settings(self) -> Mapping[str, Any]:
        return {"reversed": self.target, "punctuation": self.punctuation}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        change = partial(reverse_pairs, self.target, self.punctuation)
        return rewrite([(shard, change) for shard in shards(view.get(self.staged))], into)


@dataclass(frozen=True)
class DevSets:
    """The dev sets, as they were given, whose spelling says what tokenised text should look like."""

    sets: frozenset[Step]
    language: str | None
    """The language of their sources, unless they are other corpora's, which show only the target."""
    target: str

    def inputs(self) -> Inputs:
        return {"own_dev" if self.language else "other_devs": self.sets}

    def guide(self, view: View) -> Guide:
        stored = sorted(map(view.get, self.sets), key=lambda each: each.digest)
        own = [(self.language, "source")] if self.language else []
        return Guide(tuple(shard for each in stored for shard in shards(each)), (*own, (self.target, "target")))


@dataclass(frozen=True, eq=False)
class Cleaned(CorpusStep):
    staged: tuple[Staged, ...] | frozenset[Staged]
    """Named sources have no order of their own, and are joined in that of their digests."""
    own_sets: frozenset[Step]
    reserved_sets: frozenset[Step]
    language: str
    target: str
    clean: CleanSettings
    limit: int | None
    place: str
    devs: DevSets | None
    """None where nothing is to be detokenised."""

    def settings(self) -> Mapping[str, Any]:
        limit = {"limit": self.limit} if self.limit else {}
        languages = (self.language, self.target, *(each.reading.languages[1] for each in self.staged))
        words = {"words": "estimated"} if estimates_words(languages, self.clean) else {}
        return {"language": self.language, "target": self.target, "clean": changed(self.clean), **limit, **words}

    def inputs(self) -> Inputs:
        """A source with a weight, a tag or a third language has a second role, which says so."""
        treated = grouped(self.staged, lambda source: _role(source.reading))
        roles = {role: frozenset[Step](sources) for role, sources in treated.items() if role}
        return {**super().inputs(), **roles, **(self.devs.inputs() if self.devs else {})}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        own = held_out_text(view, self.own_sets, self.target, self.clean)
        reserved = held_out_text(view, self.reserved_sets, self.target, self.clean)
        sources = [
            StagedRows(shards(stored), Cleaning(self.language, other, self.clean, own, reserved), treatment)
            for stored, treatment, other in self._in_order(view)
        ]
        return clean([(sources, self.limit)], self.devs.guide(view) if self.devs else None, into)

    def facts(self, view: View, rows: Rows) -> Mapping[str, Any]:
        return facts_by_source((stored for stored, _, _ in self._in_order(view)), rows)

    def _in_order(self, view: View) -> list[tuple[Artifact, Treatment, str]]:
        """Each source with its treatment and the language of its other side. A source's digest names its mark."""
        sources = []
        for step in self.staged:
            stored, written = view.get(step), step.reading.source
            tag, other = stored.digest if written.tag else "", _paired_with(step.reading)
            treatment = Treatment(float(written.weight), paired_tag(other, tag) if other else tag)
            sources.append((stored, treatment, other or self.target))
        if isinstance(self.staged, frozenset):
            sources.sort(key=lambda source: (source[0].digest, source[1]))
        return sources


def _paired_with(reading: Reading) -> str | None:
    return reading.languages[1] if reading.source.paired_with else None


def _role(reading: Reading) -> str:
    source, other = reading.source, _paired_with(reading)
    words = [f"weight {float(source.weight)}"] if source.weight != 1 else []
    words += ["tag"] if source.tag else []
    return ", ".join([*words, f"{PAIRED_WITH}{other}"] if other else words)


@dataclass(frozen=True, eq=False)
class Sampled(CorpusStep):
    corpus: Step
    language: str
    size: int
    seed: int
    place: str

    def settings(self) -> Mapping[str, Any]:
        return {"pairs": self.size, "seed": self.seed}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        corpus = view.get(self.corpus)
        if self.size > (kept := corpus.facts(CorpusRecord).kept):
            raise DataError(
                f"this asks for {self.size} pairs, but {self.language} has {kept} clean training pairs; "
                "ask for fewer, or for all"
            )
        return sample_corpus(shards(corpus), self.size, self.seed, into)


def facts_by_source(sources: Iterable[Artifact], rows: Rows) -> Mapping[str, Any]:
    """The facts of a cleaning, given the sources in the order that it read them."""
    dropped, detokenised = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    digests = (source.digest for source in sources for _ in shards(source))
    for digest, lost, mended in zip(digests, rows.dropped_by_shard, rows.detokenised_by_shard, strict=True):
        dropped[digest].update(lost)
        detokenised[digest].update(mended)
    return {"dropped_by_source": dropped, "detokenised": {digest: +own for digest, own in detokenised.items() if +own}}


def held_out_text(view: View, sets: Iterable[Step], target: str, clean: CleanSettings) -> HeldOutText:
    return HeldOutText(tuple(shards(view.get(each)) for each in sets), target, clean.punctuation, clean.leaks)


def _record(rows: Rows, **more: Any) -> CorpusRecord:
    return CorpusRecord(read=rows.read, kept=rows.kept, dropped=dict(rows.dropped), notes=list(rows.notes), **more)


def _stamp(path: Path) -> tuple[int, ...]:
    """A file's stamp changes at every write, even one that is undone or that hides its time."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=64)
def _sha256(path: Path, stamp: tuple[int, ...]) -> str:
    """The digest is cached by the stamp, so that an archive that holds many sources is read once."""
    return file_sha256(path)
