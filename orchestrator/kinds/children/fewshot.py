"""A parent model evaluated on, or tuned to, another language."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from orchestrator.grid.experiment import Overrides
from orchestrator.grid.schema import Several
from orchestrator.kinds.children.child import Child
from orchestrator.kinds.continuing import Course, tags_with, training_of, vocabulary_for
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.training_data import TEMPERATURE, trained_languages, training_corpus
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import Language
from preprocess.text.scripts import changes
from preprocess.text.sizes import size_or
from results_store.storage.step import Step
from trainables.settings import SHAPE
from trainables.steps import Training

_NOTHING_TO_ADD = "has no text to learn from with 0 examples, and adds nothing there"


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
    draws: ClassVar[bool] = True
    defaults: ClassVar[Mapping[str, Overrides]] = {"train": {"validate_every": "epoch", "patience": 10}}
    fixed: ClassVar[tuple[str, ...]] = (
        "data.denoise",
        *(f"model.{name}" for name in ("layers", "encoder_layers", "decoder_layers", *SHAPE)),
        *(f"tokeniser.{name}" for name in ("type", "auto_factor")),
    )

    def languages_used(self) -> Sequence[str]:
        return self.languages

    def trials_per_point(self, expansion: Expansion) -> int:
        return self.seeded_parents(expansion) * len(self._groups())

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
            if not point.own.examples:
                if point.settings.tokeniser.extend and len(self.grid.get("examples", ())) < 2:
                    expansion.warn("tokeniser.extend", _NOTHING_TO_ADD)
                known = (languages, parent.model, parent.script, parent.corpora)
                yield expansion.trial(point, *known, parent=parent)
                continue
            tested, trained = expansion.tested_on(languages), trained_languages(expansion, languages, point.settings)
            for seed in self.seeds_of(expansion, parent):
                own = {each: training_corpus(expansion, each, point.settings, seed, tested) for each in trained}
                model = _tuned(expansion, parent, point, own, tested, seed)
                yield expansion.trial(point, languages, model, parent.script, {**parent.corpora, **own}, parent=parent)

    def _groups(self) -> list[tuple[str, ...]]:
        """The languages of each model."""
        return [self.languages] if self.together else [(language,) for language in self.languages]


def _tuned(
    expansion: Expansion,
    parent: PlannedTrial,
    point: Point,
    corpora: Mapping[str, Step],
    tested: frozenset[str],
    seed: int,
) -> Training:
    data, settings, keys = expansion.data, point.settings, expansion.keys("grid", "examples")
    examples = None if point.own.examples == "all" else point.own.examples
    temperature = (point.own.temperature or TEMPERATURE) if len(corpora) > 1 else 1.0
    # These are the very pairs that the training will pick.
    seen = {each: data.sampled(own, each, examples, seed, keys) if examples else own for each, own in corpora.items()}
    tags = tags_with(parent, parent.direction, corpora)
    if parent.pretrained:
        vocabulary = vocabulary_for(expansion, parent, seen, parent.direction)
    else:
        vocabulary = parent.training.vocabulary
        for language, corpus in seen.items() if (pieces := settings.tokeniser.extend) else ():
            vocabulary = data.extended(vocabulary, data.in_script(corpus, language, parent.script), pieces)
    pairs = expansion.pairs(corpora, parent.script, vocabulary, settings, parent.direction, tags, tested)
    return training_of(expansion, parent, settings, Course(pairs, vocabulary, tags, seed, temperature, examples))
