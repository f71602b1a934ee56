"""The steps that keep training data, dev sets and test sets apart."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from orchestrator.data.corpus_steps import CorpusStep, held_out_text
from orchestrator.data.step import DataStep, shards
from preprocess.corpus.holdout import hold_out
from preprocess.corpus.leaks import HeldOutText, count_shared, without_shared, write_held_out
from preprocess.corpus.shards import Destination, Rows, read_all
from preprocess.ingest.sources import Split
from preprocess.settings import CleanSettings
from preprocess.work import Work
from results_store.storage.artifact import Attempt
from results_store.storage.records import LeakRecord
from results_store.storage.step import Inputs, Step, digest_of
from results_store.storage.workspace import View


@dataclass(frozen=True, eq=False, kw_only=True)
class AgainstSets(DataStep):
    """A step that compares its text with cleaned dev or test sets."""

    sets: frozenset[Step]
    target: str
    clean: CleanSettings

    def settings(self) -> Mapping[str, Any]:
        return {"target": self.target, "punctuation": self.clean.punctuation, "leaks": self.clean.leaks}

    def text(self, view: View) -> HeldOutText:
        return held_out_text(view, self.sets, self.target, self.clean)


@dataclass(frozen=True, eq=False)
class SplitOff(AgainstSets, CorpusStep):
    """A dev or test set taken from the training sources. A dev set takes nothing that its `sets` have."""

    staged: frozenset[Step]
    split: Split
    size: int
    language: str
    place: str

    def settings(self) -> Mapping[str, Any]:
        avoiding = {"language": self.language, **super().settings()} if self.sets else {}
        return {"split": self.split, "size": self.size, "target": self.target, **avoiding}

    def inputs(self) -> Inputs:
        return {"staged": self.staged, **({"sets": self.sets} if self.sets else {})}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        staged = [shard for source in self.staged for shard in shards(view.get(source))]
        return hold_out(staged, self.split, self.size, self.language, self.text(view), into)


@dataclass(frozen=True, eq=False)
class _Apart(AgainstSets, CorpusStep):
    corpus: Step
    language: str
    split: ClassVar[Split]

    def settings(self) -> Mapping[str, Any]:
        return {"apart": self.split, "language": self.language, **super().settings()}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus, "sets": self.sets}


class DevApart(_Apart):
    """A dev set as it was given, less the pairs that share a side with these test sets."""

    split = "dev"
    needs_workers = False

    def write(self, view: View, into: Destination) -> Work[Rows]:
        pairs = read_all(shards(view.get(self.corpus)))
        is_shared = self.text(view).shared_by_given(pairs, self.language)
        yield from ()
        return write_held_out(pairs.filter(~is_shared), pairs.filter(is_shared), into)


@dataclass(frozen=True, eq=False)
class TrainingApart(_Apart):
    """A clean training corpus, less the pairs that share a side with other languages' sets."""

    place: str
    split = "train"

    def write(self, view: View, into: Destination) -> Work[Rows]:
        return without_shared(shards(view.get(self.corpus)), self.text(view), into)


@dataclass(frozen=True, eq=False)
class Leaks(AgainstSets):
    """The number of each test set's sentences that a model sees, as it may under `exclude_leaks: false`."""

    seen: Step
    kept_out: frozenset[Step]
    """The sets that were kept out of what the model sees, and so share nothing with it."""

    kind = "leaks"

    @property
    def needs_workers(self) -> bool:  # type: ignore[override]
        return bool(self.sets)

    def inputs(self) -> Inputs:
        return {"train": self.seen, "sets": self.sets, "kept_out": self.kept_out}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        counts = (yield from count_shared(shards(view.get(self.seen)), self.text(view))) if self.sets else []
        shared = {view.get(held_out).digest: count for held_out, count in zip(self.sets, counts, strict=True)}
        shared = {view.get(held_out).digest: 0 for held_out in self.kept_out} | shared
        attempt.commit(digest_of(shared), LeakRecord(shared=shared))
