"""A trial makes whatever of its model, evaluations and scores the workspace lacks."""

import errno
import gc
import traceback
from collections.abc import Generator
from contextlib import closing

from results_store.errors import DamagedError, StoreError
from results_store.scoring.scores import score
from results_store.storage.rungs import is_owed
from results_store.storage.runs import Progress, Run, RunRecord, StopRequest, current_runs
from results_store.storage.workspace import View, Workspace
from trainables.assignment import Assignment
from trainables.errors import Stopped, TrialError
from trainables.hardware.node import lexgrid_build
from trainables.stopping import Check, listening


def run_trial(assignment: Assignment) -> Generator[RunRecord, None, None]:
    """Yields its record about once a second. An error ends it with a last record that gives the cause."""
    view = Workspace(assignment.workspace, waits=True).view()
    steps = (assignment.model, *assignment.evaluations, *filter(None, [assignment.analysis]))
    first = next((step for step in steps if not view.find(step)), assignment.model)
    fingerprint = view.fingerprint(first) or ""
    if (rival := current_runs(view.workspace).get(fingerprint)) and not rival.failure:
        return  # another launch took it up while this trial was queued
    run = Run(view.workspace, assignment.trial, fingerprint, echo=True)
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
        from trainables.finished.embeddings import analyse_model
        from trainables.finished.evaluation import Evaluator
        from trainables.hardware.device import Device, open_device, peak_memory
        from trainables.training.curves import write_curves
        from trainables.training.trainer import Trainer
    finally:
        gc.enable()

    if assignment.build not in (None, lexgrid_build()):
        raise TrialError(f"{run.record.host} has another lexgrid than the launch; install the same one on every node")
    check()
    device = open_device(cuda=assignment.cuda, threads=assignment.threads)
    is_trained = bool(view.find(assignment.model))
    if not is_trained or (assignment.rung and is_owed(view, assignment.model, assignment.rung)):
        chosen, written = Device(device, assignment.precision, assignment.cuda_graphs, assignment.engine), 0
        trainer = Trainer(
            assignment.model, view, chosen, run.log, assignment.resumable, check, assignment.was_lost, assignment.rung
        )
        with closing(trainer.run()) as training:
            for progress in training:
                if progress.validations > written and not is_trained:  # its whole curve is there
                    written = progress.validations
                    write_curves(view.workspace, assignment.trial, run.record.fingerprint, trainer.curve)
                yield progress
        del trainer  # with its optimiser's memory
    if assignment.rung:
        return
    evaluator = Evaluator(assignment.model, view, device, run.log, check, assignment.engine)
    for step in assignment.evaluations:
        if not view.find(step):
            run.note(fingerprint=view.fingerprint(step))
            yield run.record.progress.model_copy(update={"activity": "evaluating"})
            evaluator.evaluate(step)
    if assignment.analysis and not view.find(assignment.analysis):
        analyse_model(assignment.analysis, view)
    for scoring in assignment.scores:
        score(view, scoring, keep=True)
    run.log(peak_memory(device))
    run.log("done")
