"""Launch records without an `origin` may label a child with its parent's setting, or give two children one name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from results_store.storage.step import Step
from results_store.studies.naming import child_axes, trial_name
from results_store.studies.trial import Trial

_KINDS_AXES = {"fewshot": "examples", "script_switch": "share"}


def relabelled(trials: Sequence[Trial], experiments: Mapping[str, Any]) -> list[Trial]:
    """Give the trials the names and axes that a plan gives them now. `experiments` are as the grid wrote them."""
    by_name_and_model: dict[tuple[str | None, Step], Trial] = {}
    parents: dict[Trial, Trial] = {}
    parent_languages: dict[str, set[tuple[str, ...]]] = {}
    for trial in trials:
        by_name_and_model[trial.name, trial.model] = trial
        if trial.parent:
            parents[trial] = by_name_and_model[trial.parent, trial.starting_model]
            parent_languages.setdefault(trial.experiment, set()).add(parents[trial].languages)

    new = {trial: trial for trial in trials}
    for trial, old_parent in parents.items():
        parent, written = new[old_parent], experiments.get(trial.experiment, {})
        swept = (*written.get("grid", {}), _KINDS_AXES.get(trial.kind))
        own = {axis: value for axis, value in trial.axes.items() if axis in swept}
        overridden = [f"{section}.{key}" for section, part in written.items() if isinstance(part, dict) for key in part]
        differ = trial.kind == "fewshot" and len(parent_languages[trial.experiment]) > 1
        axes = child_axes(parent.axes, own, overridden, parent.languages if differ else ())
        name = trial_name(trial.experiment, trial.languages, axes, trial.seed)
        new[trial] = replace(trial, name=name, axes=axes, parent=parent.name)
    return list(new.values())
