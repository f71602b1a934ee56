"""The steps that keep training data, dev sets and test sets apart."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.data.corpus_steps import commit_rows, held_out_text
from orchestrator.data.step import DataStep, destination, shards
from preprocess.corpus.holdout import hold_out
from preprocess.corpus.leaks import HeldOutText, count_shared, without_shared, write_held_out
from preprocess.corpus.shards import read_all
from preprocess.ingest.sources import Split
from preprocess.settings import CleanSettings
from preprocess.work import Work
from results_store.storage.artifact import Attempt
from results_store.storage.records import LeakRecord
from results_store.storage.step import Inputs, Step, digest_of
from results_store.storage.workspace import View


@dataclass(frozen=True, eq=False, kw_only=True)
class AgainstSets(DataStep):
    """It compares its text with cleaned dev or test sets."""

    sets: frozenset[Step]
    target: str
    clean: CleanSettings

    kind = "corpus"

    def comparing(self) -> dict[str, Any]:
        return {"target": self.target, "punctuation": self.clean.punctuation, "leaks": self.clean.leaks}

    def text(self, view: View) -> HeldOutText:
        return held_out_text(map(view.get, self.sets), self.target, self.clean)


@dataclass(frozen=True, eq=False)
class SplitOff(AgainstSets):
    """A dev or test set taken from the training sources. A dev set takes nothing that its `sets` have."""

    staged: frozenset[Step]
    split: Split
    size: int
    language: str
    place: str

    def settings(self) -> Mapping[str, Any]:
        avoiding = {"language": self.language, **self.comparing()} if self.sets else {}
        return {"split": self.split, "size": self.size, "target": self.target, **avoiding}

    def inputs(self) -> Inputs:
        return {"staged": self.staged, **({"sets": self.sets} if self.sets else {})}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        staged = [shard for source in self.staged for shard in shards(view.get(source))]
        work = hold_out(staged, self.split, self.size, self.language, self.text(view), destination(attempt))
        yield from commit_rows(attempt, (yield from work))


@dataclass(frozen=True, eq=False)
class DevApart(AgainstSets):
    """A dev set as it was given, less the pairs that share a side with these test sets."""

    corpus: Step
    language: str

    needs_workers = False

    def settings(self) -> Mapping[str, Any]:
        return {"apart": "dev", "language": self.language, **self.comparing()}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus, "sets": self.sets}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        pairs = read_all(shards(view.get(self.corpus)))
        is_shared = self.text(view).shared_by_given(pairs, self.language)
        rows = write_held_out(pairs.filter(~is_shared), pairs.filter(is_shared), destination(attempt))
        yield from commit_rows(attempt, rows)


@dataclass(frozen=True, eq=False)
class TrainingApart(AgainstSets):
    """A clean training corpus, less the pairs that share a side with other languages' sets."""

    corpus: Step
    language: str
    place: str

    def settings(self) -> Mapping[str, Any]:
        return {"apart": "train", "language": self.language, **self.comparing()}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus, "sets": self.sets}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        work = without_shared(shards(view.get(self.corpus)), self.text(view), destination(attempt))
        yield from commit_rows(attempt, (yield from work))


@dataclass(frozen=True, eq=False)
class Leaks(AgainstSets):
    """How many sentences of each set a model sees all the same, as it does under `exclude_leaks: false`."""

    seen: Step
    kept_out: frozenset[Step]
    """Its other sets, which nothing is left to share with."""

    kind = "leaks"

    @property
    def needs_workers(self) -> bool:  # type: ignore[override]
        return bool(self.sets)

    def settings(self) -> Mapping[str, Any]:
        return self.comparing()

    def inputs(self) -> Inputs:
        return {"train": self.seen, "sets": self.sets, "kept_out": self.kept_out}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        counts = (yield from count_shared(shards(view.get(self.seen)), self.text(view))) if self.sets else []
        shared = {view.get(held_out).digest: count for held_out, count in zip(self.sets, counts, strict=True)}
        shared = {view.get(held_out).digest: 0 for held_out in self.kept_out} | shared
        attempt.commit(digest_of(shared), LeakRecord(shared=shared))
