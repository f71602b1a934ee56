"""The steps that move clean text into another script."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.data.corpus_steps import commit_rows
from orchestrator.data.step import DataStep, destination, shards
from preprocess.corpus.rewriting import mix_corpus, switch_corpus, transliterate_corpus
from preprocess.text.transliteration import EDITION
from preprocess.tokens.romanising import romanise_corpus
from preprocess.work import Work
from results_store.storage.artifact import Attempt
from results_store.storage.step import Inputs, Step
from results_store.storage.workspace import View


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
        work = transliterate_corpus(shards(view.get(self.corpus)), self.source, self.target, destination(attempt))
        yield from commit_rows(attempt, (yield from work), transliteration=EDITION)


@dataclass(frozen=True, eq=False)
class Switched(DataStep):
    corpus: Step
    source: str
    target: str
    share: float
    seed: int

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        return {"from": self.source, "into": self.target, "share": self.share, "seed": self.seed}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpus, into = shards(view.get(self.corpus)), destination(attempt)
        rows = yield from switch_corpus(corpus, self.source, self.target, self.share, self.seed, into)
        yield from commit_rows(attempt, rows, transliteration=EDITION)


@dataclass(frozen=True, eq=False)
class Romanised(DataStep):
    corpus: Step
    language: str
    script: str

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        return {"language": self.language, "into": self.script}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        work = romanise_corpus(shards(view.get(self.corpus)), self.language, self.script, destination(attempt))
        yield from commit_rows(attempt, (yield from work))


@dataclass(frozen=True, eq=False)
class Mixed(DataStep):
    """As `Switched`, where a script is not Indic. It starts from the language's own, as uroman has no way back."""

    corpus: Step
    language: str
    usual: str
    other: str
    share: float
    seed: int

    kind = "corpus"

    def settings(self) -> Mapping[str, Any]:
        scripts = {"language": self.language, "usual": self.usual, "into": self.other}
        return {**scripts, "share": self.share, "seed": self.seed}

    def inputs(self) -> Inputs:
        return {"corpus": self.corpus}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        corpus, into = shards(view.get(self.corpus)), destination(attempt)
        rows = yield from mix_corpus(corpus, self.language, self.usual, self.other, self.share, self.seed, into)
        yield from commit_rows(attempt, rows)
