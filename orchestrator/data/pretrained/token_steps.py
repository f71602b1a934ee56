"""The steps from clean text to a pretrained model's ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from orchestrator.data.plan import DataPlan, once
from orchestrator.data.step import DataStep, destination, shards, summed
from preprocess.tokens.token_ids import write_encoded
from preprocess.work import Work, job
from results_store.direction import Direction
from results_store.storage.artifact import Attempt
from results_store.storage.records import FILES, CorpusRecord
from results_store.storage.step import PRETRAINED, Inputs, Step, digest_of
from results_store.storage.workspace import View
from trainables.pretrained.naming import Naming
from trainables.pretrained.steps import Pretrained

Corpora = tuple[tuple[Direction, Step], ...]


@dataclass(frozen=True, eq=False)
class FittedVocabulary(DataStep):
    """A pretrained model's vocabulary, with the language tokens and characters that a fine-tuning needs."""

    pretrained: Pretrained
    parent: Step | None
    corpora: Corpora
    place: str

    kind = "vocabulary"

    def settings(self) -> Mapping[str, Any]:
        return {"size": PRETRAINED, "naming": [self.pretrained.naming(way) for way, _ in self.corpora]}

    def inputs(self) -> Inputs:
        earlier = {"parent": self.parent} if self.parent else {}
        return {"files": self.pretrained.files, "corpora": [corpus for _, corpus in self.corpora], **earlier}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        from trainables.pretrained.preparing import additions

        naming = Naming.of(view, self.pretrained, self.parent)
        text = tuple((way, shards(view.get(corpus))) for way, corpus in self.corpora)
        (added,) = yield [job(additions, self.packed(view, naming), text)]
        attempt.commit(digest_of([view.get(self.pretrained.files).digest, added.model_dump(mode="json")]), added)

    def packed(self, view: View, naming: Naming) -> Any:
        from trainables.pretrained.hub import small_files
        from trainables.pretrained.preparing import Packed

        stored = view.get(self.pretrained.files)
        return Packed({name: stored.read(FILES + name) for name in small_files(naming.pin.files)}, naming)


@dataclass(frozen=True, eq=False)
class DirectedIds(DataStep):
    """A corpus's ids for one direction, each side after what names its language."""

    corpus: Step
    vocabulary: FittedVocabulary
    direction: Direction

    kind = "token_ids"

    def settings(self) -> Mapping[str, Any]:
        return {"direction": [self.direction.source, self.direction.target], "reversed": self.direction.is_reversed}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus, "vocabulary": self.vocabulary}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        from trainables.pretrained.preparing import encoded

        corpus, vocabulary = view.get(self.corpus), self.vocabulary
        encode = partial(
            encoded, vocabulary.packed(view, Naming.of(view, vocabulary.pretrained, vocabulary)), self.direction
        )
        yield from write_encoded(shards(corpus), encode, destination(attempt))
        yield from summed(attempt)
        digest = digest_of([corpus.digest, view.get(vocabulary).digest, self.settings()])
        attempt.commit(digest, corpus.facts(CorpusRecord))


@once
def fitted_vocabulary(
    data: DataPlan, pretrained: Pretrained, parent: Step | None, corpora: Corpora, place: str
) -> Step:
    return FittedVocabulary(pretrained, parent, corpora, place)


@once
def token_ids(data: DataPlan, corpus: Step, vocabulary: Step, direction: Direction) -> Step:
    """The ids under any vocabulary. Under one of lexgrid's own, both directions share them."""
    if isinstance(vocabulary, FittedVocabulary):
        return DirectedIds(corpus, vocabulary, direction)
    return data.token_ids(corpus, vocabulary)
