"""A worker makes those of a trial's model steps that the workspace lacks, as far as their inputs are stored."""

import errno
import gc
import time
import traceback
from collections.abc import Generator
from contextlib import closing

from results_store.errors import DamagedError, StoreError
from results_store.scoring.scores import score
from results_store.storage.rungs import is_owed
from results_store.storage.runs import Progress, Run, RunRecord, StopRequest, current_runs
from results_store.storage.step import Step
from results_store.storage.workspace import View, Workspace
from trainables.assignment import Assignment
from trainables.errors import Stopped, TrialError
from trainables.hardware.memory import is_shortage, way_to_fit
from trainables.hardware.node import lexgrid_build
from trainables.steps import ModelStep, Training, ready_model_steps
from trainables.stopping import Check, listening
from trainables.teaching import TranslatingShard


def run_trial(assignment: Assignment) -> Generator[RunRecord, None, None]:
    """Yields its record about once a second. An error ends it with a last record that gives the cause.

    A shortage of memory is raised instead, once the record says so. The worker is then lost, and the trial tried again.
    """
    view = Workspace(assignment.workspace, waits=True).view()
    if not (first := _next_step(assignment, view)):
        return
    fingerprint = view.fingerprint(first) or ""
    if (rival := current_runs(view.workspace).get(fingerprint)) and not rival.failure:
        return  # another launch took it up while this trial was queued
    run = Run(view.workspace, assignment.trial.name, fingerprint, echo=True)
    run.note(driver=assignment.driver, task=assignment.name)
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
            run.log(traceback.format_exc())
            if is_shortage(error):
                run.note(lacked_memory=True)
                yield run.record
                raise
            run.note(**_failure(error, view.workspace))
    yield run.record


def _next_step(assignment: Assignment, view: View) -> ModelStep | None:
    trial, rung = assignment.trial, assignment.rung
    if assignment.shards:
        return next((each for each in assignment.shards if not view.find(each)), None)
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


def _way_to_fit(failed: ModelStep | None, model: Step) -> str:
    """A student's worker also runs its teacher."""
    if isinstance(failed, TranslatingShard):
        return way_to_fit(failed.whole.model, trains=False)
    return way_to_fit(model, trains=isinstance(failed, Training))


def _work(assignment: Assignment, view: View, run: Run, check: Check) -> Generator[Progress, None, None]:
    # Imported only now, so that the heartbeat covers the seconds that torch takes, and a broken one is reported.
    gc.disable()  # all that they make stays, and searching it for garbage would add a fifth to their time
    try:
        from trainables.hardware.device import Device, open_device, peak_memory
        from trainables.model_steps import make_model_steps
    finally:
        gc.enable()

    if assignment.build != lexgrid_build():
        raise TrialError(f"{run.record.host} has another lexgrid than the launch; install the same one on every node")
    check()
    waits_until = time.monotonic() + assignment.delay
    while (left := waits_until - time.monotonic()) > 0:
        yield Progress(activity="waiting for memory")
        time.sleep(min(1, left))
        check()
    resources, trial = assignment.resources, assignment.trial
    opened = open_device(gpu=assignment.gpu, threads=max(1, int(resources.cpu)))
    device = Device(opened, assignment.precision, bool(assignment.gpu) and resources.cuda_graphs, resources.engine)
    try:
        yield from make_model_steps(
            iter(lambda: _next_step(assignment, view), None), assignment, view, device, run, check
        )
    except Exception as error:
        if is_shortage(error) and device.has_its_memory():
            lack = device.lack(_way_to_fit(_next_step(assignment, view), trial.model))
            raise TrialError(f"it runs out of memory even with the smallest batch, as {lack}") from error
        raise
    if not assignment.rung and not assignment.shards and not trial.first_missing(view):
        for scoring in trial.scorings(assignment.metrics):
            score(view, scoring, keep=True)
        run.log(peak_memory(opened))
        run.log("done")
