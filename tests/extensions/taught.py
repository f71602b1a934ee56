"""A kind whose training data another trial writes: a new model learns its parent's translations."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from orchestrator.data.corpus_steps import commit_rows
from orchestrator.data.step import DataStep, destination
from orchestrator.kinds.child import Child
from preprocess.corpus.rewriting import rewritten
from preprocess.corpus.shards import row_hashes, text_table
from preprocess.work import job
from results_store.storage.records import HYPOTHESES, SOURCES
from trainables.steps import Translating


@dataclass(frozen=True, eq=False)
class Synthetic(DataStep):
    translations: tuple[Translating, ...]

    kind = "corpus"

    def settings(self):
        return {"synthetic": True}

    def inputs(self):
        """A translation's digest leaves out its sources, so they are an input of their own."""
        return {"translations": self.translations, "sources": [each.sentences for each in self.translations]}

    def make(self, view, attempt):
        jobs = [
            job(_write, each.lines(SOURCES), each.lines(HYPOTHESES), destination(attempt).shard(number))
            for number, each in enumerate(map(view.get, self.translations))
        ]
        yield from commit_rows(attempt, (yield from rewritten(jobs)))


def _write(sources, hypotheses, shard):
    shard.write(pairs := text_table(source=sources, target=hypotheses))
    return row_hashes(pairs)


def student(expansion, point, teachers):
    """A trial like the first teacher, on what all the teachers make of its training sources."""
    first, settings = teachers[0], point.settings
    (language,), vocabulary = first.languages, first.model.vocabulary
    lessons = (Translating(each.model, first.corpora[language], settings.decode) for each in teachers)
    corpora = {language: Synthetic(tuple(lessons))}
    pairs = expansion.pairs(corpora, first.script, vocabulary, settings, first.direction, (), frozenset())
    model = replace(first.model, pairs=pairs, train=settings.train)
    return expansion.trial(point, [language], model, first.script, corpora, parent=first)


class NoAxes(BaseModel, frozen=True):
    pass


class Taught(Child, frozen=True):
    Axes = NoAxes
    fixed = ("data", "tokeniser", "model")

    def children(self, expansion, parent, point):
        yield student(expansion, point, [parent])
