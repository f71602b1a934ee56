"""A trial makes whatever of its model, evaluations and scores the workspace lacks."""

import traceback
from collections.abc import Generator
from contextlib import closing

from results_store.errors import StoreError
from results_store.runs import Progress, Run, RunRecord, current_runs
from results_store.scores import score
from results_store.workspace import View, Workspace
from trainables.assignment import Assignment
from trainables.errors import TrialError


def run_trial(assignment: Assignment) -> Generator[RunRecord, None, None]:
    """Yields its record about once a second. An error ends it with a last record that gives the cause."""
    view = Workspace(assignment.workspace).view()
    steps = (assignment.model, *assignment.evaluations, *filter(None, [assignment.analysis]))
    first = next((step for step in steps if not view.find(step)), assignment.model)
    fingerprint = view.fingerprint(first) or ""
    if (rival := current_runs(view.workspace).get(fingerprint)) and not rival.failure:
        return  # another launch took it up while this trial was queued
    with Run(view.workspace, assignment.trial, fingerprint) as run:
        yield run.record
        try:
            with closing(_work(assignment, view, run)) as work:
                for progress in work:
                    run.note(progress=progress)
                    yield run.record
        except Exception as error:
            plain = isinstance(error, TrialError | StoreError | OSError)
            run.note(failure=str(error) if plain else f"{type(error).__name__}: {error}")
            run.log(traceback.format_exc())
    yield run.record


def _work(assignment: Assignment, view: View, run: Run) -> Generator[Progress, None, None]:
    # Imported only now, so that the heartbeat covers the seconds that torch takes, and a broken one is reported.
    from trainables.device import Device, open_device
    from trainables.embeddings import analyse_model
    from trainables.evaluation import Evaluator
    from trainables.trainer import Trainer

    device = open_device(cuda=assignment.cuda, threads=assignment.threads)
    if not view.find(assignment.model):
        yield from Trainer(
            assignment.model, view, Device(device, assignment.precision, assignment.cuda_graphs), run.log
        ).run()
    evaluator = Evaluator(assignment.model, view, device, run.log)
    for step in assignment.evaluations:
        if not view.find(step):
            run.note(fingerprint=view.fingerprint(step))
            yield run.record.progress.model_copy(update={"activity": "evaluating"})
            evaluator.evaluate(step)
    if assignment.analysis and not view.find(assignment.analysis):
        analyse_model(assignment.analysis, view)
    for scoring in assignment.scores:
        score(view, scoring, keep=True)
    run.log("done")
