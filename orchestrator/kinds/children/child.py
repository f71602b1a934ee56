"""What the kinds that start from another experiment's models have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from orchestrator.grid.document import suggestion
from orchestrator.grid.experiment import Values
from orchestrator.grid.schema import Settings
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.language_names import names_language
from preprocess.text.languages import fitting
from preprocess.text.scripts import changes
from results_store.axes.registry import START
from results_store.scoring.registry import METRICS
from results_store.studies.contests import Axes
from results_store.studies.naming import axis_text, child_axes
from results_store.studies.picking import offers, picked


class Child(Experiment, frozen=True):
    parent: str = Field(description="The name of the experiment whose models this one starts from.")
    where: dict[str, Values] = Field(
        {},
        description="Use only some of the parent's trials, such as `{vocab: 4k}`. Pick by an axis, by `language` or "
        "by `seed`, with one value or a list.",
    )
    best: int | None = Field(
        None,
        ge=1,
        description="Start only from this many of the parent's settings, those that are best on dev by their mean over "
        "seeds. Each group of languages has its own.",
    )
    per: Axes = Field((), description="The parent's axes whose values each have their own `best`, such as `[script]`.")

    fixed: ClassVar[tuple[str, ...]] = ("data", "tokeniser", "model", "train", "lora")
    """The settings, or whole sections, that stay the parent's."""
    takes_ensembles: ClassVar[bool] = False
    """Whether it needs only its parent's translations, and not one model's weights."""
    draws: ClassVar[bool] = False
    """Whether it draws random numbers of its own, and so has seeds where its parent has none."""

    def children(self, expansion: Expansion, parent: PlannedTrial, point: Point) -> Iterator[PlannedTrial]:
        """The trials of one parent at one point. A kind that joins several parents overrides `trials` instead."""
        yield from ()

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        self._refuse_fixed(expansion)
        parents = self.parents(expansion)
        groups = {parent.languages: self.languages_of(parent) for parent in parents}
        differ = len(served := [*filter(None, groups.values())]) > len(set(served))
        points: dict[int, list[Point]] = {}
        for parent in parents:
            if id(parent.settings) not in points:
                points[id(parent.settings)] = self.points(expansion, parent)
            for point in points[id(parent.settings)]:
                axes = child_axes(
                    parent.axes, point.axes, self.not_inherited(parent), parent.languages if differ else ()
                )
                yield from self.children(expansion, parent, replace(point, axes=axes))

    def not_inherited(self, parent: PlannedTrial) -> list[str]:
        """The axes whose values need not hold for a child. None starts where its parent did."""
        return [*self._overridden(), START]

    def points(self, expansion: Expansion, parent: PlannedTrial) -> list[Point]:
        return expansion.points(parent.settings)

    def seeds_of(self, expansion: Expansion, parent: PlannedTrial) -> Sequence[int]:
        """The children of a parent without a seed take the grid's."""
        return self.seeds or expansion.data.grid.seeds if parent.seed is None else [parent.seed]

    def languages_of(self, parent: PlannedTrial) -> tuple[str, ...]:
        """The languages of this parent's children."""
        return tuple(self.languages_used()) or parent.languages

    def deciding_metric(self, expansion: Expansion) -> str:
        """The metric that `best` goes by."""
        grid = expansion.data.grid
        return next((name for name in grid.metric_names if name in METRICS or name in grid.variants), "bleu")

    def parent_experiments(self) -> dict[str, str]:
        return {"parent": self.parent}

    def takes(self, languages: Sequence[str]) -> bool:
        wanted = self.where.get("language")
        return not wanted or any(fitting(names_language(str(each)) or "", languages) for each in wanted)

    def trials_per_point(self, expansion: Expansion) -> int:
        return self.seeded_parents(expansion) * max(1, len(self.languages_used()))

    def seeded_parents(self, expansion: Expansion) -> int:
        """The number of parents, each counted once for each seed of its children."""
        return sum(len(self.seeds_of(expansion, parent)) for parent in self.parents(expansion))

    def parents(self, expansion: Expansion, *, every_seed: bool = False) -> list[PlannedTrial]:
        chosen = self._candidates(expansion)
        if chosen and chosen[0].members and not self.takes_ensembles:
            message = f'a {self.kind} trial needs one model, and "{self.parent}" is an ensemble'
            remedy = f"use parent: {chosen[0].template.experiment}, or distil it into one model first"
            raise expansion.document.error(expansion.keys("parent"), f"{message}; {remedy}")
        if self.best and chosen and not chosen[0].evaluations:
            message = f'"{self.parent}" has no dev score to choose by; choose another parent, or remove `best`'
            raise expansion.document.error(expansion.keys("best"), message)
        if self.seeds and not every_seed and not (self.draws and all(each.seed is None for each in chosen)):
            chosen = self._pick(expansion, chosen, "seed", list(self.seeds), ("seeds",))
        for key, values in self.where.items():
            if key != "seed" or not every_seed:
                chosen = self._pick(expansion, chosen, key, values, ("where", key))
        if not chosen:
            raise expansion.document.error(expansion.keys("where"), f'no trial of "{self.parent}" fits; loosen `where`')
        return chosen

    def _overridden(self) -> list[str]:
        return [f"{section}.{name}" for section in Settings.model_fields for name in getattr(self, section)]

    def _candidates(self, expansion: Expansion) -> list[PlannedTrial]:
        """A script that changed none of a parent's languages may change this experiment's. The parent stands in."""
        stand_ins = [
            replace(trial, script=script, axes={**trial.axes, "script": script}, alike_scripts=(), stands_in=True)
            for trial in expansion.parents[self.parent]
            for script in trial.alike_scripts
            if any(changes(script, language) for language in self.languages_used())
        ]
        return [*expansion.parents[self.parent], *stand_ins]

    def _pick(
        self, expansion: Expansion, trials: list[PlannedTrial], key: str, values: list[Any], place: tuple[str, ...]
    ) -> list[PlannedTrial]:
        every = self._candidates(expansion)
        if every and key not in (known := offers(every[0])):
            raise expansion.document.error(expansion.keys(*place), f'unknown key "{key}"; {suggestion(key, known)}')
        for value in values:
            if not picked(key, value, every):
                offered = dict.fromkeys(axis_text(each) for trial in every for each in offers(trial)[key])
                message = f'"{self.parent}" has no {key} {value}; choose from: {", ".join(offered)}'
                raise expansion.document.error(expansion.keys(*place), message)
        wanted = {trial for value in values for trial in picked(key, value, trials)}
        return [trial for trial in trials if trial in wanted]

    def _refuse_fixed(self, expansion: Expansion) -> None:
        written = {
            f"{section}.{name}": (section, name) for section in Settings.model_fields for name in getattr(self, section)
        }
        for setting, keys in (written | {axis: ("grid", axis) for axis in self.grid}).items():
            if setting in self.fixed or setting.partition(".")[0] in self.fixed:
                message = f'a {self.kind} trial keeps its parent\'s {setting}; set it on "{self.parent}" instead'
                raise expansion.document.error(expansion.keys(*keys), message)
