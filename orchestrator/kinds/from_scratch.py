"""Bilingual and multilingual models."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

from pydantic import BaseModel, Field

from orchestrator.grid.schema import Several
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.expansion import Expansion, Point
from orchestrator.kinds.trial import PlannedTrial
from preprocess.settings import VocabularySize
from preprocess.text.languages import Language
from preprocess.text.scripts import ORIGINAL, Script, changes
from results_store.report.kinds.base import Presentation
from results_store.report.kinds.from_scratch import BilingualPresentation, MultilingualPresentation
from trainables.steps import Training


class BilingualAxes(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    script: Script = Field(
        ORIGINAL,
        description="The script that source sentences are rewritten in, such as `devanagari`. With `original` they "
        "stay as they are.",
    )
    vocab: VocabularySize = Field(
        8000,
        description="The number of BPE pieces in the vocabulary, which source and target share. With `char` the "
        "pieces are single characters.",
    )


class MultilingualAxes(BilingualAxes, frozen=True):
    temperature: float = Field(
        1.5,
        ge=0.1,
        description="How evenly the languages are sampled, for the vocabulary and in training. At 1 each is sampled "
        "in proportion to its size, and higher values favour the small ones.",
    )


class _FromScratch(Experiment, frozen=True):
    languages: Several[Language] = Field(
        description="The source languages to train on. Each needs an entry in `corpora`."
    )

    @abstractmethod
    def _groups(self) -> list[tuple[str, ...]]:
        """The languages of each model."""

    def languages_used(self) -> Sequence[str]:
        return self.languages

    def trials_per_point(self, expansion: Expansion) -> int:
        return len(self._groups()) * len(self.seeds or expansion.data.grid.seeds)

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        points = expansion.points(expansion.data.grid)
        scripts = dict.fromkeys(point.own.script for point in points)
        has_original, others = ORIGINAL in scripts, [script for script in scripts if script != ORIGINAL]
        for languages in self._groups():
            for point in points:
                script = point.own.script
                if script == ORIGINAL or not has_original or any(changes(script, each) for each in languages):
                    yield from self._seeds(expansion, languages, point, others if script == ORIGINAL else [])

    def _seeds(
        self, expansion: Expansion, languages: tuple[str, ...], point: Point, other_scripts: Sequence[str]
    ) -> Iterator[PlannedTrial]:
        data, settings, script = expansion.data, point.settings, point.own.script
        corpora = {language: data.train(language, settings.clean) for language in sorted(languages)}
        temperature = point.own.temperature if len(languages) > 1 else 1.0
        text = tuple(data.in_script(corpus, language, script) for language, corpus in corpora.items())
        vocabulary = data.vocabulary(
            text, temperature, point.own.vocab, settings.model.byte_fallback, expansion.keys("grid", "vocab")
        )
        pairs = tuple(expansion.pair(language, script, vocabulary, settings) for language in corpora)
        for seed in self.seeds or data.grid.seeds:
            recipe = (settings.model, settings.train, settings.bleu)
            model = Training(pairs, vocabulary, temperature, seed, *recipe, target=data.grid.target)
            yield expansion.trial(point, languages, model, script, corpora, other_scripts=other_scripts)


class Bilingual(_FromScratch, frozen=True):
    Axes: ClassVar[type[BaseModel]] = BilingualAxes
    presentation: ClassVar[Presentation] = BilingualPresentation()

    def _groups(self) -> list[tuple[str, ...]]:
        return [(language,) for language in self.languages]


class Multilingual(_FromScratch, frozen=True):
    Axes: ClassVar[type[BaseModel]] = MultilingualAxes
    presentation: ClassVar[Presentation] = MultilingualPresentation()

    def _groups(self) -> list[tuple[str, ...]]:
        return [self.languages]
