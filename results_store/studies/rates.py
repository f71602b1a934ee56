"""How long trials will take, from what the workspace's finished models and rungs took."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from results_store.storage.artifact import Recipe
from results_store.storage.checkpoints import update_reached
from results_store.storage.records import ModelSummary
from results_store.storage.rungs import Rung, RungRecord
from results_store.storage.runs import RunRecord
from results_store.storage.step import PRETRAINED, Step
from results_store.storage.workspace import View
from results_store.studies.search import Search
from results_store.studies.study import Study
from results_store.studies.trial import Trial, files_of, is_pretrained


@dataclass
class Remaining:
    """The time that training and validation will still take. Start-up and test decoding are not counted."""

    seconds: dict[str, float] = field(default_factory=dict)
    """The time that each trial would take on its own."""
    unmeasured: int = 0
    """Trainings of a size for which there is no rate."""
    to_cap: int = 0
    """Trainings taken to run to `max_updates`, since none like them has finished."""
    devices: set[str] = field(default_factory=set)
    capped: int = 0
    """Trainings taken to run to `max_updates`, since those like them ran to theirs."""

    def caveats(self) -> str:
        counts = {
            "taken to run to max_updates, as none like them has finished": self.to_cap,
            "taken to run to max_updates, as those like them did": self.capped,
            "left out, as their size has no measured rate": self.unmeasured,
        }
        parts = [f"{count} {why}" for why, count in counts.items() if count]
        return f" Trainings: {'; '.join(parts)}." if parts else ""


def remaining(
    view: View, trials: Iterable[Trial], runs: Mapping[str, RunRecord], gpu: bool | None, limits: Mapping[str, int]
) -> Remaining:
    """Estimate each size of model by the device that ran it last: a GPU, a CPU or, if `gpu` is None, either.

    `limits` has the update at which a trial is taken to be stopped.
    """
    paces: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    last_device: dict[str, str] = {}
    newest: dict[str, float] = defaultdict(float)
    lengths: dict[str, list[float]] = defaultdict(list)
    untrained = {trial.model: trial for trial in trials if trial.trains and not view.find(trial.model)}

    def note(size: str, device: str, pace: float, when: float) -> None:
        if gpu in (None, not device.startswith("cpu")):
            paces[size][device].append(pace)
            if when >= newest[size]:
                newest[size], last_device[size] = when, device

    published = _published_by_vocabulary(view) if any(map(is_pretrained, untrained)) else {}

    def base(recipe: Recipe) -> str | None:
        return published.get(recipe.inputs["vocabulary"][0])

    for _, rung in view.workspace.each_artifact("rung") if untrained else ():
        paused, manifest = rung.facts(RungRecord), rung.manifest
        size = _size(manifest.recipe.settings["model"], base(manifest.recipe))
        note(size, paused.device, paused.seconds_per_update, manifest.committed)
    for _, model in view.workspace.each_artifact("model") if untrained else ():
        record, recipe = model.facts(ModelSummary), model.manifest.recipe
        pace = (record.train_seconds + record.validation_seconds) / record.updates
        note(_size(recipe.settings, base(recipe)), record.machine.device, pace, model.manifest.committed)
        # One that ran into its cap would have gone on.
        length = record.updates if record.stopped_by == "patience" else math.inf
        lengths[_course(recipe.settings, recipe.inputs, base(recipe))].append(length)

    left = Remaining()
    for model_step, trial in untrained.items():
        settings, cap = model_step.settings(), limits.get(trial.name, model_step.budget() or 0)
        files = view.find(files_of(model_step)) if is_pretrained(model_step) else None
        size = _size(settings, digest := files.digest if files else None)
        if not (device := last_device.get(size, "")) or (is_pretrained(model_step) and not files):
            left.unmeasured += 1
            continue
        known = lengths.get(_course(settings, model_step.inputs(), digest))
        run = runs.get(view.fingerprint(model_step) or "")
        done = run.progress.updates if run else update_reached(view, model_step)
        updates = max(0, min(cap, median(known) if known else cap) - done)
        left.seconds[trial.name] = updates * median(paces[size][device])
        if trial.name not in limits:
            left.to_cap += not known
            left.capped += bool(known and median(known) == math.inf)
        left.devices.add(device)
    return left


def costliest_course(
    view: View, study: Study, runs: Mapping[str, RunRecord], gpu: bool | None = None
) -> dict[str, int]:
    """The trials that are skipped, each with its last update, if every open decision goes to the costliest ones."""
    if not study.contests:
        return {}
    left = remaining(view, study.trials, runs, gpu, {})
    untrained = [trial for trial in study.trials if trial.trains and not view.find(trial.model)]
    costs = Counter(
        {trial.name: float(trial.model.budget() or 0) for trial in untrained} if left.unmeasured else left.seconds
    )
    search = Search(view, study.trials, study.contests)
    for trial in reversed(study.trials):
        for parent in search.lineage.parents(trial):
            costs[parent] += costs[trial.name]
    return search.update(runs, guess=lambda entrant: sum(costs[name] for name in entrant.at_stake)).skipped


def seconds_until(view: View, model: Step, rung: int) -> float:
    """The time that a training had taken by this rung, or by its end if that came first."""
    if paused := view.find(Rung(model, rung)):
        return rung * paused.facts(RungRecord).seconds_per_update
    if not (ended := view.find(model)):
        return 0
    record = ended.facts(ModelSummary)
    return (record.train_seconds + record.validation_seconds) * min(1, rung / record.updates)


def duration_text(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} hours" if seconds >= 5400 else f"{seconds / 60:.{seconds < 600:d}f} minutes"


def _published_by_vocabulary(view: View) -> dict[str, str]:
    """For the digest of each fine-tuning's vocabulary, the digest of the pretrained model."""
    recipes = {each.digest: each.manifest.recipe for _, each in view.workspace.each_artifact("vocabulary")}
    return {digest: recipe.inputs["files"][0] for digest, recipe in recipes.items() if "files" in recipe.inputs}


def _size(settings: Mapping[str, Any], base: str | None) -> str:
    """Make a key of what decides the cost of an update. `base` is the digest of the pretrained model, if any."""
    shape = [settings["model"].get(name) for name in ("layers", "decoder_layers", "dim", "ffn")]
    batch = [settings["train"].get(name) for name in ("batch_tokens", "accumulate", "optimiser")]
    return json.dumps([*shape, *batch, settings.get("architecture") == PRETRAINED, base, settings.get("lora")])


def _course(settings: Mapping[str, Any], inputs: Mapping[str, Any], base: str | None) -> str:
    """Make a key that is equal for trainings that stop at about the same update."""
    recipe = [settings["model"], settings["train"], settings.get("examples"), settings.get("tokeniser")]
    return json.dumps([*recipe, _size(settings, base), len(inputs["train"]), "parent" in inputs], sort_keys=True)
