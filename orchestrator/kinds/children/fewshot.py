"""A parent model evaluated on, or tuned to, another language."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from orchestrator.grid.experiment import Overrides
from orchestrator.grid.schema import Several
from orchestrator.kinds.children.child import Child
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.training_data import TEMPERATURE, sampling_of, trained_languages, training_corpus
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import Language
from preprocess.text.scripts import changes
from preprocess.text.sizes import size_or
from results_store.storage.step import Step
from trainables.settings import SHAPE
from trainables.steps import Training


class FewshotAxes(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    examples: Annotated[int | Literal["all"], size_or("all")] = Field(
        "all",
        description="The number of training pairs of each language to fine-tune on, or `all`. With 0 the parent is "
        "tested on the new language as it is.",
    )
    temperature: float | None = Field(
        None,
        ge=0.1,
        description="With `together`, how evenly the languages are sampled. At 1 each is sampled in proportion to its "
        f"size, and higher values favour the small ones. Without it, that is {TEMPERATURE}.",
    )


class Fewshot(Child, frozen=True):
    languages: Several[Language] = Field(
        description="The new languages. The parent is fine-tuned on each of them separately, unless `together` is set."
    )
    together: bool = Field(
        False,
        description="Fine-tune one model on all the `languages`. Some of them may then be corpora that only help to "
        "train. `tokeniser.extend` adds its pieces for each language.",
    )

    Axes: ClassVar[type[BaseModel]] = FewshotAxes
    defaults: ClassVar[Mapping[str, Overrides]] = {"train": {"validate_every": "epoch", "patience": 10}}
    fixed: ClassVar[tuple[str, ...]] = (
        "data.denoise",
        *(f"model.{name}" for name in ("layers", "encoder_layers", "decoder_layers", *SHAPE)),
        *(f"tokeniser.{name}" for name in ("type", "auto_factor")),
    )

    def languages_used(self) -> Sequence[str]:
        return self.languages

    def trials_per_point(self, expansion: Expansion) -> int:
        return len(self.parents(expansion)) * len(self._groups())

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        if "temperature" in self.grid and not self.together:
            message = "temperature mixes the languages of one model, and here each has its own; add `together: true`"
            raise expansion.document.error(expansion.keys("grid", "temperature"), f"{message}, or remove it")
        can_help = not expansion.data.tested.isdisjoint(self.languages)
        way_out = "; to let it help the others, add `together: true`" if can_help else ""
        for languages in self._groups():
            expansion.refuse_only_helpers(languages, "a model needs a dev set", way_out=way_out)
        return super().trials(expansion)

    def children(self, expansion: Expansion, parent: PlannedTrial, point: Point) -> Iterator[PlannedTrial]:
        for languages in self._groups():
            if parent.stands_in and not any(changes(parent.script, each) for each in languages):
                continue
            model, corpora = parent.training, parent.corpora
            if point.own.examples:
                tested = expansion.tested_on(languages)
                own = {
                    language: training_corpus(expansion, language, point.settings, parent.training.seed, tested)
                    for language in trained_languages(expansion, languages, point.settings)
                }
                model, corpora = _tuned(expansion, parent, point, own, tested), {**corpora, **own}
            elif point.settings.tokeniser.extend:
                expansion.warn("tokeniser.extend", "has no text to learn from with 0 examples, and adds nothing there")
            yield expansion.trial(point, languages, model, parent.script, corpora, parent=parent)

    def _groups(self) -> list[tuple[str, ...]]:
        """The languages of each model."""
        return [self.languages] if self.together else [(language,) for language in self.languages]


def _tuned(
    expansion: Expansion, parent: PlannedTrial, point: Point, corpora: Mapping[str, Step], tested: frozenset[str]
) -> Training:
    data, settings, vocabulary, tags = expansion.data, point.settings, parent.training.vocabulary, parent.training.tags
    examples = None if point.own.examples == "all" else point.own.examples
    for language, corpus in corpora.items():
        if pieces := settings.tokeniser.extend:
            # These are the very pairs that the training will pick.
            keys = expansion.keys("grid", "examples")
            seen = data.sampled(corpus, language, examples, parent.training.seed, keys) if examples else corpus
            vocabulary = data.extended(vocabulary, data.in_script(seen, language, parent.script), pieces)
        if tags and language not in tags:
            tags = (*tags, language)
    return replace(
        parent.training,
        parent=parent.training,
        pairs=expansion.pairs(corpora, parent.script, vocabulary, settings, parent.direction, tags, tested),
        vocabulary=vocabulary,
        temperature=(point.own.temperature or TEMPERATURE) if len(corpora) > 1 else 1.0,
        model=settings.model,
        train=settings.train,
        bleu=settings.bleu,
        examples=examples,
        tags=tags,
        sampling=sampling_of(expansion, settings, vocabulary.settings()["size"]),
    )
