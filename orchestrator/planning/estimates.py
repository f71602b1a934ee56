"""What a grid's unfinished trials will cost, before anything is spent."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rich.filesize import decimal

from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.changes import waiting_checkpoints
from orchestrator.planning.sizes import is_sized, pretrained_models, token_operations, tokens, trained_parameters
from orchestrator.planning.teaching import sentences_left
from results_store.storage.runs import RunRecord
from results_store.storage.workspace import View
from results_store.studies.rates import costliest_course, duration_text, remaining
from results_store.studies.study import Study
from trainables.steps import Translating

_COPIES_IN_A_CHECKPOINT = 3  # the last weights and Adam's two moments, besides the best weights
_CORE_OPERATIONS, _GPU_OPERATIONS, _GPU_LATENCY = 65e9, 40e12, 0.008
"""Operations per second, and the seconds that any update takes on a GPU. docs/performance.md gives their source."""
_SENTENCE_TOKENS, _GPU_SENTENCE = 20, 0.0005
"""Translating a sentence greedily costs as much as training on 20 tokens, and on a GPU half a millisecond more."""
_SMALL_MODEL, _SMALL_BATCH = 10_000_000, 4096  # parameters and tokens
_SMALL_ON_A_CARD, _SMALL_BYTES = 8, 3e9
"""How many such trials share a GPU, if it has this much memory for each. `make bench-cuda ARGS=sharing` measures it."""
_GAIN_OF_SHARING = 2
"""The most that a card's trials an hour are taken to grow by when they share it. That benchmark measures it too."""


@dataclass(frozen=True)
class Estimate:
    trainings: int
    disk_bytes: int
    """The size of the weights and checkpoints that stay after training."""
    checkpoint_bytes: int
    """The most that the checkpoints of one running trial take."""
    hours: float | None
    basis: str
    most_updates: int | None
    """The most updates that are still to be made, if the grid has `best` or `halving`."""
    updates_without_search: int | None
    guessed: int
    """The trainings whose time follows from their size alone, as none like them has been measured."""
    synthetic_sentences: int
    """The sentences that teachers have yet to translate."""
    translating_hours: float
    """The part of `hours` that they take, which is a guess from the teachers' sizes."""
    unsized: int
    """The trials that all of this leaves out, as they need a pretrained model that no launch has fetched yet."""

    def lines(self) -> list[str]:
        disk = (
            f"Disk: about {decimal(self.disk_bytes)} for {self.trainings} trainings, and up to "
            f"{decimal(self.checkpoint_bytes)} for each that is running. Corpora and token ids come on top."
        )
        time = f"{'roughly' if self.guessed else 'about'} {duration_text((self.hours or 0) * 3600)}"
        lines = [disk, f"Time: {time} of training{' and translating' if self.synthetic_sentences else ''}{self.basis}"]
        if self.synthetic_sentences:
            lines.append(
                f"Of that, teachers take roughly {duration_text(self.translating_hours * 3600)} to translate about "
                f"{self.synthetic_sentences:,} sentences. Text that is yet to be downloaded comes on top."
            )
        if self.most_updates is not None:
            lines.append(
                f"Search: at most {self.trainings} trainings and {self.most_updates:,} updates, against "
                f"{self.updates_without_search:,} without `best` and `halving`. Disk and time are for that most."
            )
        unknown = (
            f"{self.unsized} trials need a pretrained model that is not in the workspace yet. Their size and time are "
            "unknown until the first launch, or `lexgrid prepare`, has fetched it."
        )
        return [*(lines if self.trainings else ()), *([unknown] if self.unsized else ())]


def estimate(
    view: View,
    trials: Sequence[PlannedTrial],
    runs: Mapping[str, RunRecord],
    gpus: int | None,
    cpus: int | None,
    study: Study,
) -> Estimate:
    """Estimate the costliest course that `best` and `halving` may take."""
    gpu = True if gpus else False if cpus else None
    limits = costliest_course(view, study, runs, gpu)
    unsized = {trial.name for trial in trials if not is_sized(view, trial)}
    every = [trial for trial in trials if trial.trains and not view.find(trial.model) and trial.name not in unsized]
    reached = waiting_checkpoints(view, every)

    def updates(trial: PlannedTrial, limit: int | None = None) -> int:
        cap = trial.training.train.max_updates
        return max(0, min(cap, cap if limit is None else limit) - reached.get(trial.name, 0))

    untrained = [trial for trial in every if trial.name not in limits or updates(trial, limits[trial.name])]
    weights = {trial.name: 4 * trained_parameters(view, trial.training) for trial in untrained}
    checkpoints = {
        each.name: weights[each.name] * (_COPIES_IN_A_CHECKPOINT + each.training.train.average) for each in untrained
    }
    models = sum(weights[each.name] for each in untrained if each.keep != "results" and each.name not in limits)
    paused = sum(checkpoints[each.name] for each in untrained if each.keep == "resumable" or each.name in limits)
    left = remaining(view, untrained, runs, gpu, limits)

    def share(trial: PlannedTrial) -> float:
        """The fraction of the hardware that the trial holds while it runs."""
        card = gpu_share(trial) or 1
        if trial.name not in left.seconds:  # a measured rate already includes the wait for the card's other trials
            card = max(card, 1 / _GAIN_OF_SHARING)
        return max(card / gpus if gpus else 0, trial.settings.resources.cpu / cpus if cpus else 0) or 1

    measured = {each.model for each in untrained if each.name in left.seconds}  # trials may share a model
    unmeasured = {each.model: each for each in untrained if each.model not in measured}
    on_gpu = {each.name: bool(gpus or (not cpus and each.settings.resources.gpu)) for each in untrained}
    seconds = left.seconds | {
        each.name: updates(each, limits.get(each.name)) * _guessed_pace(view, each, on_gpu[each.name])
        for each in unmeasured.values()
    }
    total = sum(seconds.get(trial.name, 0) * min(1, share(trial)) for trial in untrained)
    teaching = [*sentences_left(view, untrained)]
    translating = sum(
        count * _sentence_seconds(view, trial, whole, on_gpu[trial.name]) * min(1, share(trial))
        for trial, whole, count in teaching
    )
    hardware = " and ".join(f"{count} {unit}" for count, unit in ((gpus, "GPUs"), (cpus, "cores")) if count)
    basis = f" on {hardware}" if hardware else ", one trial at a time (give --gpus or --cpus)"
    if left.seconds:
        basis += f", at the rates measured on {', '.join(sorted(left.devices))}"
    basis += f".{replace(left, unmeasured=0).caveats()}"
    if unmeasured:
        where = "a mid-range GPU" if any(on_gpu[each.name] for each in unmeasured.values()) else "a CPU"
        basis += (
            f" For {len(unmeasured)} trainings that is a guess from the model's size, up to max_updates and on "
            f"{where}: none like them has finished there."
        )
    return Estimate(
        trainings=len(untrained),
        disk_bytes=models + paused,
        checkpoint_bytes=2 * max(checkpoints.values(), default=0),
        hours=(max(total, *seconds.values()) + translating) / 3600 if seconds else None,
        basis=basis,
        guessed=len(unmeasured),
        synthetic_sentences=round(sum(count for _, _, count in teaching)),
        translating_hours=translating / 3600,
        most_updates=sum(updates(trial, limits.get(trial.name)) for trial in untrained) if limits else None,
        updates_without_search=sum(map(updates, every)) if limits else None,
        unsized=len(unsized),
    )


def operations(view: View, trial: PlannedTrial) -> float:
    """The arithmetic operations in one update with full batches."""
    return token_operations(view, trial.model) * trial.training.train.batch_tokens * trial.training.train.accumulate


def _sentence_seconds(view: View, student: PlannedTrial, whole: Translating, on_gpu: bool) -> float:
    """The time of a teacher's translation of one sentence. Each further hypothesis of a beam adds half as much."""
    work, beam = (
        _SENTENCE_TOKENS * token_operations(view, whole.model),
        (1 + (whole.decode.mbr or whole.decode.beam)) / 2,
    )
    if on_gpu:
        return beam * (work / _GPU_OPERATIONS + _GPU_SENTENCE)
    return beam * work / (_CORE_OPERATIONS * max(1, student.settings.resources.cpu))


def _guessed_pace(view: View, trial: PlannedTrial, on_gpu: bool) -> float:
    """The seconds of an update, with its share of the validations."""
    if on_gpu:
        return operations(view, trial) / _GPU_OPERATIONS + _GPU_LATENCY
    return operations(view, trial) / (_CORE_OPERATIONS * max(1, trial.settings.resources.cpu))


def gpu_share(trial: PlannedTrial, memory: float = math.inf, crowd: float = math.inf) -> float:
    """The share of a GPU with so many bytes that a trial takes. By default, up to `crowd` small models share a card."""
    if (written := trial.settings.resources.gpu) is not None:
        return written
    if pretrained_models(trial):
        return 1
    model = trial.training
    if model.model.parameters(tokens(model)) > _SMALL_MODEL or model.train.batch_tokens > _SMALL_BATCH:
        return 1
    return 1 / int(max(1, min(_SMALL_ON_A_CARD, memory / _SMALL_BYTES, crowd)))
