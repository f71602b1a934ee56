"""The steps that move clean text into another script."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from orchestrator.data.corpus_steps import CorpusStep
from orchestrator.data.step import shards
from preprocess.corpus.rewriting import rewrite_sources
from preprocess.corpus.shards import Destination, Rows
from preprocess.text.spelling import respelt
from preprocess.text.switching import switch_words
from preprocess.text.transliteration import EDITION, transliterate_lines
from preprocess.tokens.romanising import romanise_corpus
from preprocess.work import Work
from results_store.storage.step import Step
from results_store.storage.workspace import View


@dataclass(frozen=True, eq=False)
class Transliterated(CorpusStep):
    corpus: Step
    source: str
    target: str

    def settings(self) -> Mapping[str, Any]:
        return {"from": self.source, "into": self.target}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        change = partial(transliterate_lines, source=self.source, target=self.target)
        return rewrite_sources(shards(view.get(self.corpus)), change, into)

    def facts(self, view: View, rows: Rows) -> Mapping[str, Any]:
        return {"transliteration": EDITION}


@dataclass(frozen=True, eq=False)
class Switched(Transliterated):
    """A set with only a random share of each sentence's words transliterated."""

    share: float
    seed: int

    def settings(self) -> Mapping[str, Any]:
        return {**super().settings(), "share": self.share, "seed": self.seed}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        other = partial(transliterate_lines, source=self.source, target=self.target)
        change = partial(switch_words, usual=list, other=other, share=self.share, seed=self.seed)
        return rewrite_sources(shards(view.get(self.corpus)), change, into)


@dataclass(frozen=True, eq=False)
class Romanised(CorpusStep):
    corpus: Step
    language: str
    script: str

    def settings(self) -> Mapping[str, Any]:
        return {"language": self.language, "into": self.script}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        return romanise_corpus(shards(view.get(self.corpus)), self.language, self.script, into)


@dataclass(frozen=True, eq=False)
class Mixed(CorpusStep):
    """Like `Switched`, where a script is not Indic. It starts from the language's own, as uroman has no way back."""

    corpus: Step
    language: str
    usual: str
    other: str
    share: float
    seed: int

    def settings(self) -> Mapping[str, Any]:
        scripts = {"language": self.language, "usual": self.usual, "into": self.other}
        return {**scripts, "share": self.share, "seed": self.seed}

    def write(self, view: View, into: Destination) -> Work[Rows]:
        usual, other = (partial(respelt, language=self.language, script=each) for each in (self.usual, self.other))
        change = partial(switch_words, usual=usual, other=other, share=self.share, seed=self.seed)
        return rewrite_sources(shards(view.get(self.corpus)), change, into)
