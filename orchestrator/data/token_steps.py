"""The steps from clean text to vocabularies and token ids."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from orchestrator.data.corpus_steps import DerivedStep
from orchestrator.data.step import destination, shards, summed
from preprocess.tokens.extension import extended_model
from preprocess.tokens.token_ids import write_token_ids
from preprocess.tokens.vocabulary import MODEL_FILE, UNK, Vocabulary
from preprocess.tokens.vocabulary_training import CountedCorpus, VocabularyRecipe, train_vocabulary
from preprocess.tokens.words import count_tokens, count_words
from preprocess.work import Work, job
from results_store.storage.artifact import Attempt
from results_store.storage.frozen import FROZEN
from results_store.storage.records import TOKEN_COUNTS, CorpusRecord, TokenCountRecord
from results_store.storage.step import Step, digest_of
from results_store.storage.workspace import View


@dataclass(frozen=True, eq=False)
class Words(DerivedStep):
    corpus: Step

    kind = "words"

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpus = view.get(self.corpus)
        yield from count_words(shards(corpus), destination(attempt))
        yield from summed(attempt)
        attempt.commit(corpus.digest, corpus.facts(CorpusRecord))


class _Size(BaseModel):
    size: int


@dataclass(frozen=True, eq=False)
class LearntVocabulary(DerivedStep):
    words: tuple[Step, ...]
    recipe: VocabularyRecipe
    sibling_sizes: set[int]
    """Every size that the grid wants of this text. They share one training, which changes none of them."""
    place: str

    kind = "vocabulary"

    def settings(self) -> Mapping[str, Any]:
        recipe = self.recipe
        settings: dict[str, Any] = {"size": recipe.size, "temperature": recipe.temperature}
        if recipe.byte_fallback:
            settings["bytes"] = True
        if recipe.unigram:
            settings["type"] = "unigram"
        if recipe.size == "auto" and recipe.auto_factor != FROZEN["TokeniserSettings"]["auto_factor"]:
            settings["auto_factor"] = recipe.auto_factor
        return settings

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpora = [CountedCorpus(shards(words), words.facts(CorpusRecord).kept) for words in map(view.get, self.words)]
        vocabulary = yield from train_vocabulary(corpora, self.recipe, max(self.sibling_sizes, default=0))
        _commit_vocabulary(attempt, vocabulary)


@dataclass(frozen=True, eq=False)
class ExtendedVocabulary(DerivedStep):
    parent: Step
    words: Step
    pieces: int

    kind = "vocabulary"

    def settings(self) -> Mapping[str, Any]:
        return {"size": self.parent.settings()["size"], "extend": self.pieces}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        parent, words = view.get(self.parent).read(MODEL_FILE), shards(view.get(self.words))
        (model,) = yield [job(extended_model, parent, words, self.pieces)]
        _commit_vocabulary(attempt, Vocabulary(model))


def _commit_vocabulary(attempt: Attempt, vocabulary: Vocabulary) -> None:
    attempt.write(MODEL_FILE, vocabulary.model)
    attempt.commit(vocabulary.digest, _Size(size=len(vocabulary.pieces)))


@dataclass(frozen=True, eq=False)
class Encoded(DerivedStep):
    corpus: Step
    vocabulary: Step

    kind = "token_ids"

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpus, vocabulary = view.get(self.corpus), view.get(self.vocabulary)
        yield from write_token_ids(shards(corpus), vocabulary.read(MODEL_FILE), destination(attempt))
        yield from summed(attempt)
        attempt.commit(digest_of([corpus.digest, vocabulary.digest]), corpus.facts(CorpusRecord))


@dataclass(frozen=True, eq=False)
class TokenCounts(DerivedStep):
    words: Step
    vocabulary: Step

    kind = "token_counts"

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        source_side = shards(view.get(self.words))[0]
        ((counts, words),) = yield [job(count_tokens, source_side, view.get(self.vocabulary).read(MODEL_FILE))]
        record = TokenCountRecord(words=words, tokens=sum(counts), unknown=counts[UNK])
        counts[UNK] = 0  # two languages that are both unknown share nothing
        attempt.write(TOKEN_COUNTS, json.dumps(counts).encode())
        attempt.commit(digest_of(counts), record)
