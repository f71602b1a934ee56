"""Several of a parent's models that translate together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field

from orchestrator.grid.document import suggestion
from orchestrator.grid.schema import Settings
from orchestrator.kinds.children.child import Child
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.scripts import ORIGINAL
from results_store.axes.registry import CHECKPOINT, DIRECTION, axis_of
from results_store.grouping import grouped
from results_store.storage.step import digest_of
from results_store.studies.contests import Axes
from results_store.studies.naming import axes_text, axis_text, child_axes
from trainables.steps import Choice, Ensembling, Member, Method, Training

_SEED = "seed"
_SEARCH_KEYS = ("halving", "best", "per", "grid", "where", "seeds")
_Group = list[list[PlannedTrial]]
"""The trials that one ensemble is made of or chooses among, by setting."""


class Ensemble(Child, frozen=True):
    parent: str = Field(description="The name of the experiment whose models translate together.")
    best: int | None = Field(
        None,
        ge=1,
        description="Join this many of the parent's settings, those that are best on dev by their mean over `over`. "
        "Each group of languages has its own.",
    )
    over: Axes = Field(
        (_SEED,),
        min_length=1,
        description="The parent's trials that differ only in these axes form one ensemble. Without `seed` among them, "
        "each seed has its own.",
    )
    method: Method | None = Field(
        None,
        description="How the members translate together. With `average`, each token is written by their mean "
        "probability, which needs one vocabulary. With `mbr`, the candidate of any member that agrees best with all by "
        "chrF is kept. Without it, the first of these that fits is used.",
    )

    fixed: ClassVar[tuple[str, ...]] = (*Child.fixed, "clean")
    takes_ensembles: ClassVar[bool] = True

    def trials_per_point(self, expansion: Expansion) -> int:
        return len(self._groups(expansion))

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        self._refuse_fixed(expansion)
        groups, joined = self._groups(expansion), self._joined_axes(expansion)
        if not (several := [group for group in groups if self._most_members(group) > 1]):
            remedy = "raise `best`" if self.best == 1 else "name an axis that varies in `over`"
            message = f'an ensemble of "{self.parent}" would have one member; give it more `seeds`, or {remedy}'
            raise expansion.document.error(expansion.keys("over"), message)
        place = expansion.document.place(expansion.keys())
        for group in (each for each in groups if self._most_members(each) == 1):
            expansion.data.warnings[f"{place}: {group[0][0].name} has no other model to join, and is left out"] = None
        if self.best and (fewest := min(map(len, several))) < self.best:
            message = f'{place}: `best` is {self.best}, but "{self.parent}" has {fewest} to choose from; it takes all'
            expansion.data.warnings[message] = None
        method = self._method(expansion, several)
        for group in several:
            first = group[0][0]
            inherited = {axis: value for axis, value in first.axes.items() if axis not in joined}
            for point in expansion.points(_inherited(group)):
                point = replace(point, axes=child_axes(inherited, point.axes, self._overridden(), ()))
                model = self._model(expansion, group, method)
                trial = expansion.trial(point, first.languages, model, model.script, first.corpora, parent=first)
                names = tuple(each.name for setting in group for each in setting)
                yield replace(trial, members=names, first_member=first, alike_scripts=())

    def _groups(self, expansion: Expansion) -> list[_Group]:
        joined = self._joined_axes(expansion)

        def without(trial: PlannedTrial, left_out: Sequence[str]) -> object:
            axes = {axis: value for axis, value in trial.axes.items() if axis not in left_out}
            return trial.languages, axes_text(axes), None if _SEED in left_out else trial.seed

        groups = grouped(self.parents(expansion), lambda trial: without(trial, joined)).values()
        return [[*grouped(own, lambda trial: without(trial, self.over)).values()] for own in groups]

    def _joined_axes(self, expansion: Expansion) -> list[str]:
        """The axes in which one ensemble's members may differ."""
        parents, error = self.parents(expansion), expansion.document.error
        axes = list(parents[0].axes)
        for key, named, also in (("over", self.over, _SEED), ("per", self.per, "language")):
            for axis in (each for each in named if each not in (*axes, also)):
                raise error(
                    expansion.keys(key), f'"{self.parent}" has no axis "{axis}"; {suggestion(axis, [also, *axes])}'
                )
        for axis in filter(_is_common, self.over):
            raise error(expansion.keys("over"), f"an ensemble's members must have one {axis}; remove it from `over`")
        varied = (axis for axis in axes if len({axis_text(each.axes[axis]) for each in parents}) > 1)
        return [*self.over, *(axis for axis in varied if self.best and axis not in self.per and not _is_common(axis))]

    def _most_members(self, group: _Group) -> int:
        return sum(sorted(map(len, group), reverse=True)[: self.best])

    def _method(self, expansion: Expansion, groups: Sequence[_Group]) -> Method:
        """One method serves the whole experiment, so that its ensembles can be compared."""
        for first, *others in ([trial for setting in group for trial in setting] for group in groups):
            for other in others:
                if unlike := _unlike(first, other):
                    if self.method != "average":
                        return "mbr"
                    message = f"{first.name} and {other.name} cannot be averaged, as {unlike}; use method: mbr"
                    raise expansion.document.error(expansion.keys("method"), message)
        return self.method or "average"

    def _model(self, expansion: Expansion, group: _Group, method: Method) -> Ensembling:
        first, metric = group[0][0], self.deciding_metric(expansion)
        languages = dict.fromkeys((*first.languages, *first.corpora))
        members = tuple(
            Member(trial.model, trial.script, {each: trial.model.tag_for(each) for each in languages}, number)
            for number, setting in enumerate(group)
            for trial in setting
        )
        devs = dict.fromkeys(each.dev for own in group for trial in own for each in trial.evaluations if each.dev)
        searches = self._searches(expansion)
        return Ensembling(
            members=members,
            method=method,
            languages=first.languages,
            script=first.script if len({each.script for each in members}) == 1 else ORIGINAL,
            seed=None if _SEED in self.over else first.seed,
            choice=Choice(self.best, metric, tuple(devs)) if self.best else None,
            searches=[metric, *searches] if searches else [],
        )

    def _searches(self, expansion: Expansion) -> list[Any]:
        """If an ancestor's search may skip its candidates: the rules, and the keys that say who else competes."""
        ancestors, grid, name = [], expansion.data.grid, self.parent
        while name in grid.experiments:
            ancestors.append({key: _without_paths(grid.experiments[name].get(key)) for key in _SEARCH_KEYS})
            name = str(grid.experiments[name].get("parent", ""))
        return [list(grid.seeds), *ancestors] if any(each["halving"] or each["best"] for each in ancestors) else []


def _without_paths(written: Any) -> Any:
    """A checkpoint may be a folder's path, which a bundle must not show."""
    has_one = isinstance(written, dict) and CHECKPOINT in written
    return written | {CHECKPOINT: digest_of(written[CHECKPOINT])} if has_one else written


def _inherited(group: _Group) -> Settings:
    """The first member's settings, with a length limit and an engine that suit all of them."""
    first, *_ = every = [trial.settings for setting in group for trial in setting]
    decode, resources = max((each.decode for each in every), key=lambda each: each.max_length_ratio), first.resources
    if any(each.resources.engine != resources.engine for each in every):
        resources = resources.model_copy(update={"engine": "auto"})
    return first.model_copy(update={"decode": decode, "resources": resources})


def _is_common(axis: str) -> bool:
    """Whether it shapes how an ensemble as a whole reads, decodes or is scored."""
    return axis in (DIRECTION, "clean.punctuation") or axis.startswith("decode.") or axis_of(axis).changes_scoring


def _unlike(first: PlannedTrial, other: PlannedTrial) -> str:
    """Say why two trials' probabilities are not of the same tokens, if they are not."""
    one, two = first.model, other.model
    if first.members or other.members:
        return "they are ensembles themselves"
    if first.script != other.script:
        return "their scripts differ"
    if (
        isinstance(one, Training)
        and isinstance(two, Training)
        and one.has_vocabulary(two.vocabulary)
        and one.tags == two.tags
    ):
        return ""
    return "their vocabularies differ"
