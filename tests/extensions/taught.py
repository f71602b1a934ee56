"""A kind whose training data another trial writes: a new model learns its parent's translations."""

from dataclasses import dataclass, replace
from functools import partial

from orchestrator.data.corpus_steps import CorpusStep
from orchestrator.data.step import shards
from orchestrator.kinds.children.child import Child
from preprocess.corpus.rewriting import rewrite
from preprocess.corpus.shards import text_table
from results_store.storage.records import HYPOTHESES
from results_store.storage.step import Step
from trainables.steps import Translating


@dataclass(frozen=True, eq=False)
class Synthetic(CorpusStep):
    """The sources of a corpus of one shard, paired with each translation of them."""

    corpus: Step
    translations: tuple[Translating, ...]

    def settings(self):
        return {"synthetic": True}

    def write(self, view, into):
        (shard,) = shards(view.get(self.corpus))
        lessons = (view.get(each).lines(HYPOTHESES) for each in self.translations)
        return rewrite([(shard, partial(_with_targets, targets)) for targets in lessons], into)


def _with_targets(targets, pairs):
    return text_table(source=pairs["source"].to_pylist(), target=targets)


def student(expansion, point, teachers):
    """A trial like the first teacher, on what all the teachers make of its training sources."""
    first, settings = teachers[0], point.settings
    (language,), vocabulary = first.languages, first.model.vocabulary
    corpus = first.corpora[language]
    way = first.evaluations[0].direction
    lessons = tuple(Translating(each.model, corpus, way, settings.decode) for each in teachers)
    corpora = {language: Synthetic(corpus, lessons)}
    pairs = expansion.pairs(corpora, first.script, vocabulary, settings, first.direction, (), frozenset())
    model = replace(first.model, pairs=pairs, train=settings.train)
    return expansion.trial(point, [language], model, first.script, corpora, parent=first)


class Taught(Child, frozen=True):
    fixed = ("data", "tokeniser", "model")

    def children(self, expansion, parent, point):
        yield student(expansion, point, [parent])
