"""What a grid's unfinished trials will cost, before anything is spent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.filesize import decimal

from orchestrator.kinds.trial import PlannedTrial
from results_store.storage.runs import RunRecord
from results_store.storage.workspace import View
from results_store.studies.rates import duration_text, remaining
from trainables.settings import ModelSettings

_GUESSED_PIECES = {"char": 300, "bytes": 261, "auto": 8000}
_COPIES_IN_A_CHECKPOINT = 3  # the last weights and Adam's two moments, besides the best weights


@dataclass(frozen=True)
class Estimate:
    trainings: int
    disk_bytes: int
    """What `keep` leaves of the models."""
    checkpoint_bytes: int
    """What each running trial needs besides, at most."""
    hours: float | None
    basis: str

    def lines(self) -> list[str]:
        disk = (
            f"Disk: about {decimal(self.disk_bytes)} for {self.trainings} trainings, and up to "
            f"{decimal(self.checkpoint_bytes)} for each that is running. Corpora and token ids come on top."
        )
        time = "no estimate" if self.hours is None else f"about {duration_text(self.hours * 3600)} of training"
        return [disk, f"Time: {time}{self.basis}"] if self.trainings else []


def estimate(
    view: View, trials: Sequence[PlannedTrial], runs: Mapping[str, RunRecord], gpus: int | None, cpus: int | None
) -> Estimate:
    untrained = [trial for trial in trials if trial.trains and not view.find(trial.model)]
    weights = {trial.name: 4 * parameters(trial.model.model, _pieces(trial)) for trial in untrained}
    checkpoints = {
        each.name: weights[each.name] * (_COPIES_IN_A_CHECKPOINT + each.model.train.average) for each in untrained
    }
    models = sum(weights[trial.name] for trial in untrained if trial.keep != "results")
    left = remaining(view, untrained, runs, gpu=True if gpus else False if cpus else None)

    def share(trial: PlannedTrial) -> float:
        """Of the hardware, while the trial runs."""
        resources = trial.settings.resources
        return max((resources.gpu or 1) / gpus if gpus else 0, resources.cpu / cpus if cpus else 0) or 1

    total = sum(left.seconds.get(trial.name, 0) * min(1, share(trial)) for trial in untrained)
    hardware = " and ".join(f"{count} {unit}" for count, unit in ((gpus, "GPUs"), (cpus, "cores")) if count)
    where = f" on {hardware}" if hardware else ", one trial at a time (give --gpus or --cpus)"
    basis = f"{where}, at the rates measured on {', '.join(sorted(left.devices))}.{left.caveats()}"
    unmeasured = f", as no model of this size has finished{' on such hardware' * bool(hardware)} in this workspace."
    return Estimate(
        trainings=len(untrained),
        disk_bytes=models + sum(checkpoints[trial.name] for trial in untrained if trial.keep == "resumable"),
        checkpoint_bytes=2 * max(checkpoints.values(), default=0),
        hours=max(total, *left.seconds.values()) / 3600 if left.seconds else None,
        basis=basis if left.seconds else unmeasured,
    )


def parameters(model: ModelSettings, pieces: int) -> int:
    dim, norm = model.dim, 2 * model.dim
    (encoder, decoder), norms = model.depths, 4 if model.normalise_before else 2
    attention, feed_forward = 4 * dim * (dim + 1) + norm, 2 * dim * model.ffn + model.ffn + dim + norm
    embeddings = (1 if model.share_embeddings else 3) * (pieces + 1) * dim
    return embeddings + (encoder + 2 * decoder) * attention + (encoder + decoder) * feed_forward + norms * norm


def _pieces(trial: PlannedTrial) -> int:
    settings = trial.model.vocabulary.settings()
    return _GUESSED_PIECES.get(settings["size"], settings["size"]) + settings.get("extend", 0) + len(trial.model.tags)
