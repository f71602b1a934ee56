"""A parent model evaluated on, or tuned to, another language."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from orchestrator.grid.experiment import Overrides
from orchestrator.grid.schema import Several
from orchestrator.kinds.child import Child
from orchestrator.kinds.expansion import Expansion, Point
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import Language
from preprocess.text.scripts import changes
from preprocess.text.sizes import size_or
from results_store.report.kinds.base import Presentation
from results_store.report.kinds.fewshot import FewshotPresentation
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
    presentation: ClassVar[Presentation] = FewshotPresentation()
    defaults: ClassVar[Mapping[str, Overrides]] = {"train": {"validate_every": "epoch", "patience": 10}}
    fixed: ClassVar[tuple[str, ...]] = tuple(
        f"model.{name}" for name in ("layers", "dim", "ffn", "heads", "share_embeddings", "byte_fallback")
    )

    def languages_used(self) -> Sequence[str]:
        return self.languages

    def children(self, expansion: Expansion, parent: PlannedTrial, point: Point) -> Iterator[PlannedTrial]:
        settings, examples, vocabulary = point.settings, point.own.examples, parent.model.vocabulary
        for language in self.languages:
            if parent.stands_in and not changes(parent.script, language):
                continue
            model, corpora = parent.model, parent.corpora
            if examples:
                pairs = (expansion.pair(language, parent.script, vocabulary, settings),)
                recipe = (settings.model, settings.train, settings.bleu)
                model = Training(
                    pairs,
                    vocabulary,
                    1.0,
                    parent.seed,
                    *recipe,
                    model,
                    None if examples == "all" else examples,
                    parent.target,
                )
                corpora = {**corpora, language: expansion.data.train(language, settings.clean)}
            yield expansion.trial(point, [language], model, parent.script, corpora, parent=parent)
