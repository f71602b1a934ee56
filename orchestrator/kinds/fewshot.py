"""A parent model evaluated on, or tuned to, another language."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from orchestrator.grid.experiment import Overrides
from orchestrator.grid.schema import Several
from orchestrator.kinds.child import Child
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.training_data import sampling_of, trained_languages, training_corpus
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import Language
from preprocess.text.scripts import changes
from preprocess.text.sizes import size_or
from results_store.storage.step import Step
from trainables.steps import Training


class FewshotAxes(BaseModel, frozen=True, extra="forbid"):
    examples: Annotated[int | Literal["all"], size_or("all")] = Field(
        "all",
        description="The number of training pairs to fine-tune on, or `all`. With 0 the parent is tested on the new "
        "language as it is.",
    )


class Fewshot(Child, frozen=True):
    languages: Several[Language] = Field(
        description="The new languages. The parent is fine-tuned on each of them separately."
    )

    Axes: ClassVar[type[BaseModel]] = FewshotAxes
    defaults: ClassVar[Mapping[str, Overrides]] = {"train": {"validate_every": "epoch", "patience": 10}}
    fixed: ClassVar[tuple[str, ...]] = (
        *(f"model.{name}" for name in ("layers", "encoder_layers", "decoder_layers", "dim", "ffn", "heads")),
        *(f"model.{name}" for name in ("share_embeddings", "byte_fallback", "activation", "normalise_before")),
        *(f"tokeniser.{name}" for name in ("type", "auto_factor")),
    )

    def languages_used(self) -> Sequence[str]:
        return self.languages

    def children(self, expansion: Expansion, parent: PlannedTrial, point: Point) -> Iterator[PlannedTrial]:
        for language in self.languages:
            if parent.stands_in and not changes(parent.script, language):
                continue
            model, corpora = parent.model, parent.corpora
            if point.own.examples:
                trained_languages(expansion, [language], point.settings)
                tested = expansion.tested_on([language])
                corpora = {
                    **corpora,
                    language: training_corpus(expansion, language, point.settings, parent.seed, tested),
                }
                model = _tuned(expansion, parent, point, language, corpora[language])
            elif point.settings.tokeniser.extend:
                expansion.warn("tokeniser.extend", "has no text to learn from with 0 examples, and adds nothing there")
            yield expansion.trial(point, [language], model, parent.script, corpora, parent=parent)


def _tuned(expansion: Expansion, parent: PlannedTrial, point: Point, language: str, corpus: Step) -> Training:
    data, settings, vocabulary, tags = expansion.data, point.settings, parent.model.vocabulary, parent.model.tags
    examples = None if point.own.examples == "all" else point.own.examples
    if pieces := settings.tokeniser.extend:
        # These are the very pairs that the training will pick.
        seen = (
            data.sampled(corpus, language, examples, parent.seed, expansion.keys("grid", "examples"))
            if examples
            else corpus
        )
        vocabulary = data.extended(vocabulary, data.in_script(seen, language, parent.script), pieces)
    if tags and language not in tags:
        tags = (*tags, language)
    tested = expansion.tested_on([language])
    pairs = expansion.pairs({language: corpus}, parent.script, vocabulary, settings, parent.direction, tags, tested)
    return replace(
        parent.model,
        parent=parent.model,
        pairs=pairs,
        vocabulary=vocabulary,
        temperature=1.0,
        model=settings.model,
        train=settings.train,
        bleu=settings.bleu,
        examples=examples,
        tags=tags,
        sampling=sampling_of(expansion, settings, vocabulary.settings()["size"]),
    )
