"""A worker makes those of a trial's model steps that the workspace lacks, as far as their inputs are stored."""

import errno
import gc
import traceback
from collections.abc import Generator
from contextlib import closing
from functools import lru_cache

from results_store.errors import DamagedError, StoreError
from results_store.scoring.scores import score
from results_store.storage.rungs import is_owed
from results_store.storage.runs import Progress, Run, RunRecord, StopRequest, current_runs
from results_store.storage.workspace import View, Workspace
from trainables.assignment import Assignment
from trainables.errors import Stopped, TrialError
from trainables.hardware.node import lexgrid_build
from trainables.steps import Analysing, ModelStep, Training, Translating, ready_model_steps
from trainables.stopping import Check, listening


def run_trial(assignment: Assignment) -> Generator[RunRecord, None, None]:
    """Yields its record about once a second. An error ends it with a last record that gives the cause."""
    view = Workspace(assignment.workspace, waits=True).view()
    if not (first := _next_step(assignment, view)):
        return
    fingerprint = view.fingerprint(first) or ""
    if (rival := current_runs(view.workspace).get(fingerprint)) and not rival.failure:
        return  # another launch took it up while this trial was queued
    run = Run(view.workspace, assignment.trial.name, fingerprint, echo=True)
    run.note(driver=assignment.driver)
    with run, listening(StopRequest(view.workspace, assignment.launch) if assignment.launch else None) as check:
        yield run.record
        try:
            with closing(_work(assignment, view, run, check)) as work:
                for progress in work:
                    run.note(progress=progress)
                    yield run.record
        except Stopped:
            run.log("stopped with the launch")
        except Exception as error:
            run.note(**_failure(error, view.workspace))
            run.log(traceback.format_exc())
    yield run.record


def _next_step(assignment: Assignment, view: View) -> ModelStep | None:
    trial, rung = assignment.trial, assignment.rung
    if rung and not is_owed(view, trial.model, rung):
        return None
    return next(iter(ready_model_steps(view, trial.missing_steps(view, owes_rung=bool(rung)))), None)


def _failure(error: Exception, workspace: Workspace) -> dict[str, object]:
    if isinstance(error, DamagedError):
        return {"failure": error.what, "damaged": error.folder}
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return {
            "failure": f"the disk of {workspace.location} is full; free space, as `lexgrid gc` does",
            "disk_full": True,
        }
    is_plain = isinstance(error, TrialError | StoreError | OSError)
    return {"failure": str(error) if is_plain else f"{type(error).__name__}: {error}"}


def _work(assignment: Assignment, view: View, run: Run, check: Check) -> Generator[Progress, None, None]:
    # Imported only now, so that the heartbeat covers the seconds that torch takes, and a broken one is reported.
    gc.disable()  # all that they make stays, and searching it for garbage would add a fifth to their time
    try:
        from trainables.decoding.translator import Translator
        from trainables.finished.embeddings import analyse_model
        from trainables.finished.evaluation import evaluate
        from trainables.finished.trained import TrainedModel
        from trainables.hardware.device import Device, open_device, peak_memory
        from trainables.training.curves import write_curves
        from trainables.training.trainer import Trainer
    finally:
        gc.enable()

    if assignment.build != lexgrid_build():
        raise TrialError(f"{run.record.host} has another lexgrid than the launch; install the same one on every node")
    check()
    trial, resources = assignment.trial, assignment.resources
    device = open_device(cuda=assignment.cuda, threads=max(1, int(resources.cpu)))

    def train(step: Training) -> Generator[Progress, None, None]:
        chosen = Device(device, assignment.precision, resources.cuda_graphs, resources.engine)
        is_resumable, has_curves, written = trial.keep == "resumable", bool(view.find(step)), 0
        trainer = Trainer(step, view, chosen, run.log, is_resumable, check, assignment.was_lost, assignment.rung)
        with closing(trainer.run()) as training:
            for progress in training:
                if progress.validations > written and not has_curves:
                    written = progress.validations
                    write_curves(view.workspace, trial.name, run.record.fingerprint, trainer.curve)
                yield progress

    @lru_cache(maxsize=1)
    def translator(model: Training) -> Translator:
        return TrainedModel(view, model).translator(device, check, resources.engine)

    while step := _next_step(assignment, view):
        run.note(fingerprint=view.fingerprint(step))
        match step:
            case Training():
                translator.cache_clear()  # another model's weights would stay on the device
                yield from train(step)
                if assignment.rung:
                    return
            case Translating():
                yield run.record.progress.model_copy(update={"activity": "evaluating"})
                evaluate(step, view, translator(step.model), run.log)
            case Analysing():
                analyse_model(step, view)
        view.get(step)  # a store that lost it would keep this loop going for ever
    if not trial.first_missing(view):
        for scoring in trial.scorings(assignment.metrics):
            score(view, scoring, keep=True)
        run.log(peak_memory(device))
        run.log("done")
