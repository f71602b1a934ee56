"""An experiment's `best` and `halving`, as contests among settings whose dev scores can be compared."""

from collections.abc import Iterator, Sequence

from orchestrator.grid.document import Keys, suggestion
from orchestrator.kinds.children.child import Child
from orchestrator.kinds.children.ensemble import Ensemble
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.trial import PlannedTrial
from results_store.axes.registry import DIRECTION, axis_of
from results_store.grouping import grouped
from results_store.studies.contests import Contest, Entrant, Halving
from results_store.studies.naming import axes_text

_AFTER_TRAINING = ("decode.", "resources.")
"""Trials that differ only in such axes share their model."""
_Setting = list[PlannedTrial]
"""The trials that differ only in their seed."""


def contests(expansion: Expansion, trials: Sequence[PlannedTrial]) -> Iterator[Contest]:
    experiment = expansion.experiment
    if isinstance(experiment, Child):
        if experiment.per and not experiment.best:
            raise expansion.document.error(expansion.keys("per"), "`per` goes with `best`; add that, or remove it")
        if experiment.best and not isinstance(experiment, Ensemble):  # which chooses its members, and skips no trial
            yield from _of_parents(expansion, experiment, trials)
    if experiment.halving:
        yield from _of_settings(expansion, experiment.halving, [trial for trial in trials if trial.trains])


def _of_parents(expansion: Expansion, experiment: Child, trials: Sequence[PlannedTrial]) -> Iterator[Contest]:
    parents, metric = experiment.parents(expansion, every_seed=True), experiment.deciding_metric(expansion)
    children = grouped(trials, lambda trial: (trial.parent, trial.script))

    def entrant(label: str, seeds: _Setting) -> Entrant:
        own = (child.name for parent in seeds for child in children.get((parent.name, parent.template.script), ()))
        return Entrant(label=label, judged=tuple(parent.name for parent in seeds), at_stake=tuple(own))

    for group, settings in _groups(expansion, parents, experiment.per, expansion.keys("per")).items():
        entrants = tuple(each for item in settings.items() if (each := entrant(*item)).at_stake)
        yield Contest(experiment=expansion.name, group=group, entrants=entrants, metric=metric, best=experiment.best)


def _of_settings(expansion: Expansion, halving: Halving, trials: Sequence[PlannedTrial]) -> Iterator[Contest]:
    if not trials:
        message = "this experiment trains nothing, so there is nothing to halve; use `best` to choose among parents"
        raise expansion.document.error(expansion.keys("halving"), message)
    _warn_of_first_rung(expansion, halving.first, trials)
    groups = _groups(expansion, trials, halving.per, expansion.keys("halving", "per"), in_training=True)
    for group, settings in groups.items():
        names = {label: tuple(trial.name for trial in seeds) for label, seeds in settings.items()}
        entrants = tuple(Entrant(label=label, judged=own, at_stake=own) for label, own in names.items())
        metric = next(iter(settings.values()))[0].settings.train.stop_on
        yield Contest(experiment=expansion.name, group=group, entrants=entrants, metric=metric, halving=halving)


def _groups(
    expansion: Expansion, trials: Sequence[PlannedTrial], per: Sequence[str], keys: Keys, *, in_training: bool = False
) -> dict[str, dict[str, _Setting]]:
    """Sort trials into groups of competing settings, by label. Scores of two directions or metrics never compete."""
    axes = list(trials[0].axes)
    for axis in per:
        if axis not in (*axes, "language"):
            raise expansion.document.error(keys, f'no axis "{axis}"; {suggestion(axis, axes)}')
    varied = [axis for axis in axes if len({str(trial.axes[axis]) for trial in trials}) > 1]
    unlike = (DIRECTION, "train.stop_on") if in_training else (DIRECTION,)
    apart = [axis for axis in varied if axis in (*per, *unlike) or axis_of(axis).changes_scoring]
    own = [axis for axis in varied if axis not in apart and not (in_training and axis.startswith(_AFTER_TRAINING))]

    def label(trial: PlannedTrial, named: Sequence[str]) -> str:
        return axes_text({axis: trial.axes[axis] for axis in named})

    groups = grouped(trials, lambda trial: "/".join(filter(None, ["+".join(trial.languages), label(trial, apart)])))
    return {group: grouped(members, lambda trial: label(trial, own)) for group, members in groups.items()}


def _warn_of_first_rung(expansion: Expansion, first: int, trials: Sequence[PlannedTrial]) -> None:
    warmup = max(trial.settings.train.warmup for trial in trials)
    longest = max(trial.settings.train.max_updates for trial in trials)
    if first >= longest:
        problem = f"is not below train.max_updates, {longest}, so no setting is stopped; lower it"
    elif first < warmup:
        problem = f"lies within the warm-up of {warmup} updates, where a slow starter looks bad; raise it"
    else:
        return
    place = expansion.document.place(expansion.keys("halving", "first"))
    expansion.data.warnings[f"{place}: halving.first, {first}, {problem}"] = None
