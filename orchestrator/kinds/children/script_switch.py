"""A parent model tested on sentences that mix two scripts."""

from collections.abc import Iterator
from typing import ClassVar

from pydantic import BaseModel, Field

from orchestrator.kinds.children.child import Child
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import Language
from preprocess.text.scripts import ORIGINAL, Script, changes, native_script
from results_store.direction import Direction
from results_store.storage.step import Step
from results_store.studies.trial import Evaluation


class SwitchAxes(BaseModel, frozen=True, extra="forbid"):
    share: float = Field(
        0.5,
        ge=0,
        le=1,
        description="The fraction of each test sentence's words to rewrite in the other script, from 0 to 1.",
    )


class ScriptSwitch(Child, frozen=True):
    into: dict[Language, Script] = Field(
        min_length=1,
        description="For each language to test, the script that its words are rewritten in, such as `{gu: "
        "devanagari}`.",
    )

    Axes: ClassVar[type[BaseModel]] = SwitchAxes
    draws: ClassVar[bool] = True

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        for language in self.into.keys() & expansion.data.grid.corpora.keys():
            expansion.refuse_only_helpers([language], "switching scripts needs a test set", "into")
        switched = {language for parent in self.parents(expansion) for language in self._languages(parent)}
        for language in self.into.keys() - switched:
            message = (
                f'no chosen model of "{self.parent}" reads {language} and has another script for it; change `into`'
            )
            raise expansion.document.error(expansion.keys("into"), message)
        return super().trials(expansion)

    def children(self, expansion: Expansion, parent: PlannedTrial, point: Point) -> Iterator[PlannedTrial]:
        data = expansion.data

        def evaluations(language: str, seed: int) -> Iterator[Evaluation]:
            def as_read(held_out: Step) -> Step:
                other = self._other_script(language)
                return data.mixed(held_out, language, parent.script, other, point.own.share, seed)

            direction = Direction(language, parent.target)
            return expansion.evaluations(parent.model, direction, point.settings, parent.corpora, as_read)

        for seed in self.seeds_of(expansion, parent) if (languages := self._languages(parent)) else ():
            known = (languages, parent.model, parent.script, parent.corpora)
            every = [each for language in languages for each in evaluations(language, seed)]
            yield expansion.trial(point, *known, parent=parent, evaluations=every, seed=seed)

    def _languages(self, parent: PlannedTrial) -> list[str]:
        """Those that it reads, and that the other script changes. A model that only writes them reads none."""
        reads = parent.direction != f"from-{parent.target}"
        named = [language for language in parent.languages if language in self.into and reads]
        return [each for each in named if _spelling(parent.script, each) != _spelling(self.into[each], each)]

    def _other_script(self, language: str) -> str:
        return (native_script(language) or ORIGINAL) if self.into[language] == ORIGINAL else self.into[language]


def _spelling(script: str, language: str) -> str:
    return script if changes(script, language) else ORIGINAL
