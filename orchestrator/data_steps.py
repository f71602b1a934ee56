"""The data steps: what each artifact is made from, and which part of `preprocess` makes it."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from preprocess.cleaning import Cleaning, clean_training
from preprocess.leaks import HeldOutText, count_shared
from preprocess.rewriting import normalise_held_out, transliterate_corpus
from preprocess.settings import CleanSettings
from preprocess.shards import SHARDS, Destination, Rows, Shard
from preprocess.staging import Reading, stage
from preprocess.token_ids import write_token_ids
from preprocess.vocabulary import MODEL_FILE
from preprocess.vocabulary_training import CountedCorpus, train_vocabulary
from preprocess.words import count_words
from preprocess.work import Work
from results_store.artifact import Artifact, Attempt
from results_store.records import CorpusRecord, LeakRecord
from results_store.step import Inputs, Step, changed, digest_of
from results_store.workspace import View


class DataStep(Step):
    """A step that can fail on bad data has a `place`: where the grid asks for it."""

    version = 1

    @abstractmethod
    def make(self, view: View, attempt: Attempt) -> Work[None]:
        """Write the artifact and commit it."""


@dataclass(frozen=True, eq=False)
class Staged(DataStep):
    """A source as it was read. The driver makes it, as it alone sees the user's files."""

    reading: Reading
    files: tuple[str | None, ...]
    """The digests of the raw files; None for one that has not been read, which no artifact matches."""
    place: str

    kind = "staged"

    def settings(self) -> Mapping[str, Any]:
        return {"files": list(self.files), **self.reading.options()}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        _commit_rows(attempt, stage(self.reading, _destination(attempt)))
        yield from ()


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
        work = normalise_held_out(shards(view.get(self.staged)), self.language, self.punctuation, _destination(attempt))
        _commit_rows(attempt, (yield from work))


@dataclass(frozen=True, eq=False)
class Cleaned(DataStep):
    staged: tuple[Step, ...] | frozenset[Step]
    """Named sources have no order of their own, and are joined in that of their digests."""
    own_sets: frozenset[Step]
    reserved_sets: frozenset[Step]
    language: str
    target: str
    clean: CleanSettings
    place: str

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        return {"language": self.language, "target": self.target, "clean": changed(self.clean)}

    def inputs(self) -> Inputs:
        return {"staged": self.staged, "own_sets": self.own_sets, "reserved_sets": self.reserved_sets}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        sources = [*map(view.get, self.staged)]
        if isinstance(self.staged, frozenset):
            sources.sort(key=lambda source: source.digest)
        own, reserved = (
            _held_out_text([*map(view.get, sets)], self.target, self.clean.punctuation)
            for sets in (self.own_sets, self.reserved_sets)
        )
        cleaning = Cleaning(self.language, self.target, self.clean, own, reserved)
        staged = [shard for source in sources for shard in shards(source)]
        _commit_rows(attempt, (yield from clean_training(staged, cleaning, _destination(attempt))))


@dataclass(frozen=True, eq=False)
class Transliterated(DataStep):
    corpus: Step
    source: str
    target: str

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        return {"from": self.source, "into": self.target}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        work = transliterate_corpus(shards(view.get(self.corpus)), self.source, self.target, _destination(attempt))
        _commit_rows(attempt, (yield from work))


@dataclass(frozen=True, eq=False)
class Leaks(DataStep):
    train: Step
    sets: frozenset[Step]
    target: str
    punctuation: bool

    kind = "leaks"

    def settings(self) -> Mapping[str, Any]:
        return {"target": self.target, "punctuation": self.punctuation}

    def inputs(self) -> Inputs:
        return {"train": self.train, "sets": self.sets}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        sets = [*map(view.get, self.sets)]
        counts = yield from count_shared(
            shards(view.get(self.train)), _held_out_text(sets, self.target, self.punctuation)
        )
        shared = {held_out.digest: count for held_out, count in zip(sets, counts, strict=True)}
        attempt.commit(digest_of(shared), LeakRecord(shared=shared))


@dataclass(frozen=True, eq=False)
class Words(DataStep):
    corpus: Step

    kind = "words"

    def settings(self) -> Mapping[str, Any]:
        return {}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpus = view.get(self.corpus)
        yield from count_words(shards(corpus), _destination(attempt))
        attempt.commit(corpus.digest, corpus.facts(CorpusRecord))


class _Size(BaseModel):
    size: int


@dataclass(frozen=True, eq=False)
class LearntVocabulary(DataStep):
    words: tuple[Step, ...]
    temperature: float
    size: int | str
    sibling_sizes: set[int]
    """Every size that the grid wants of this text. They share one training, which changes none of them."""
    place: str

    kind = "vocabulary"

    def settings(self) -> Mapping[str, Any]:
        return {"size": self.size, "temperature": self.temperature}

    def inputs(self) -> Inputs:
        return {"words": self.words}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpora = [CountedCorpus(shards(words), words.facts(CorpusRecord).kept) for words in map(view.get, self.words)]
        vocabulary = yield from train_vocabulary(
            corpora, self.temperature, self.size, max(self.sibling_sizes, default=0)
        )
        attempt.write(MODEL_FILE, vocabulary.model)
        attempt.commit(vocabulary.digest, _Size(size=len(vocabulary.pieces)))


@dataclass(frozen=True, eq=False)
class Encoded(DataStep):
    corpus: Step
    vocabulary: Step

    kind = "token_ids"

    def settings(self) -> Mapping[str, Any]:
        return {}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus, "vocabulary": self.vocabulary}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpus, vocabulary = view.get(self.corpus), view.get(self.vocabulary)
        yield from write_token_ids(shards(corpus), vocabulary.read(MODEL_FILE), _destination(attempt))
        attempt.commit(digest_of([corpus.digest, vocabulary.digest]), corpus.facts(CorpusRecord))


def shards(artifact: Artifact) -> tuple[Shard, ...]:
    return tuple(Shard(artifact.folder.filesystem, artifact.checked_path(name)) for name in artifact.names(SHARDS))


def _held_out_text(sets: list[Artifact], target: str, punctuation: bool) -> HeldOutText:
    return HeldOutText(tuple(map(shards, sets)), target, punctuation)


def _destination(attempt: Attempt) -> Destination:
    return Destination(attempt.folder.filesystem, attempt.folder.path)


def _commit_rows(attempt: Attempt, rows: Rows) -> None:
    attempt.commit(rows.digest, CorpusRecord(read=rows.read, kept=rows.kept, dropped=dict(rows.dropped)))
