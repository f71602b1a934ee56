"""Bilingual and multilingual models."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

from pydantic import BaseModel, Field

from orchestrator.grid.schema import Several
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.direction import DirectionName
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point, in_distinct_scripts
from orchestrator.kinds.training_data import (
    TEMPERATURE,
    denoising,
    learnt_vocabulary,
    sampling_of,
    trained_languages,
    training_corpus,
    with_room_for_bytes,
)
from orchestrator.kinds.trial import PlannedTrial
from preprocess.settings import VocabularySize
from preprocess.text.languages import Language
from preprocess.text.scripts import ORIGINAL, Script
from trainables.registry import architecture_of
from trainables.steps import Training


class BilingualAxes(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    script: Script = Field(
        ORIGINAL,
        description="The script that the corpus's language is rewritten in: an Indic one such as `devanagari`, or "
        "`latin` or `uroman`. With `original` it stays as it is.",
    )
    vocab: VocabularySize = Field(
        8000,
        description="The number of pieces in the vocabulary, which source and target share. With `char` the pieces "
        "are single characters, and with `bytes` UTF-8 bytes. `auto` grows with the training text, by "
        "`tokeniser.auto_factor`.",
    )
    direction: DirectionName | None = Field(
        None,
        description="Which way the model translates: `to-en`, `from-en` or `both`, with the grid's `target` for `en`. "
        "Without it, the model translates into the target.",
    )


class MultilingualAxes(BilingualAxes, frozen=True):
    temperature: float = Field(
        TEMPERATURE,
        ge=0.1,
        description="How evenly the languages are sampled, for the vocabulary and in training. At 1 each is sampled "
        "in proportion to its size, and higher values favour the small ones.",
    )


class _FromScratch(Experiment, frozen=True):
    languages: Several[Language] = Field(
        description="The languages to train on, each paired with the target. Each needs an entry in `corpora`."
    )

    @abstractmethod
    def _groups(self) -> list[tuple[str, ...]]:
        """The languages of each model."""

    def languages_used(self) -> Sequence[str]:
        return self.languages

    def trials_per_point(self, expansion: Expansion) -> int:
        return len(self._groups()) * len(self.seeds or expansion.data.grid.seeds)

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        if expansion.sets("tokeniser.extend"):
            message = "tokeniser.extend adds to a parent's vocabulary; set it on a fewshot experiment instead"
            raise expansion.document.error(expansion.keys_of("tokeniser.extend"), message)
        points = [*map(with_room_for_bytes, expansion.points(expansion.data.grid))]
        for languages in self._groups():
            for point, others in in_distinct_scripts(points, languages):
                yield from self._seeds(expansion, languages, point, others)

    def _seeds(
        self, expansion: Expansion, languages: tuple[str, ...], point: Point, other_scripts: Sequence[str]
    ) -> Iterator[PlannedTrial]:
        data, settings, script = expansion.data, point.settings, point.own.script
        direction = expansion.checked_direction(point.own.direction, "grid", "direction")
        writes_them = direction != f"to-{data.grid.target}"
        trained = trained_languages(expansion, languages, settings)
        temperature = point.own.temperature if len(trained) > 1 else 1.0
        tags, tested = tuple(trained) if writes_them else (), expansion.tested_on(languages)
        sampling = sampling_of(expansion, settings, point.own.vocab)
        for seed in self.seeds or data.grid.seeds:
            corpora = {language: training_corpus(expansion, language, settings, seed, tested) for language in trained}
            vocabulary = learnt_vocabulary(expansion, point, corpora, script, temperature)
            pairs = expansion.pairs(corpora, script, vocabulary, settings, direction, tags, tested)
            recipe = (settings.model, settings.train, settings.bleu)
            model = Training(
                denoising(expansion, pairs, settings, script, vocabulary),
                vocabulary,
                temperature,
                seed,
                *recipe,
                target=data.grid.target,
                tags=tags,
                sampling=sampling,
                architecture=architecture_of(settings.resources.engine),
            )
            yield expansion.trial(
                point, languages, model, script, corpora, other_scripts=other_scripts, direction=direction
            )


class Bilingual(_FromScratch, frozen=True):
    Axes: ClassVar[type[BaseModel]] = BilingualAxes

    def _groups(self) -> list[tuple[str, ...]]:
        return [(language,) for language in self.languages]


class Multilingual(_FromScratch, frozen=True):
    Axes: ClassVar[type[BaseModel]] = MultilingualAxes

    def _groups(self) -> list[tuple[str, ...]]:
        return [self.languages]
