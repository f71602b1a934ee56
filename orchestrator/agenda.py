"""Which trial may start next. The store is the truth; what Tune reports only says when to look."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from orchestrator.kinds.base import PlannedTrial
from results_store.runs import Run, RunRecord, current_runs, forget_failures
from results_store.workspace import Workspace

MOST_LOSSES = 3
"""How often in a row a trial may lose its worker, without getting further, before it counts as failed."""
_LOOK_AGAIN_SECONDS = 2.0


@dataclass(frozen=True)
class Outcome:
    trial: str
    state: Literal["done", "failed", "blocked"]
    cause: str = ""
    log: str = ""
    damaged: str | None = None
    """The folder of the artifact that is to blame."""


class Observer(Protocol):
    def progress(self, record: RunRecord) -> None: ...
    def ended(self, outcome: Outcome) -> None: ...
    def put_back(self, trial: str, why: str) -> None: ...


class Agenda:
    def __init__(self, workspace: Workspace, trials: Sequence[PlannedTrial], observer: Observer) -> None:
        self._workspace, self._observer = workspace, observer
        self._waiting = {trial.name: trial for trial in _longest_first(trials)}
        self._started: dict[str, PlannedTrial] = {}
        self._claims: dict[str, str | None] = {}
        """The fingerprint of each started trial's model."""
        self._last: dict[str, RunRecord] = {}
        self._losses: Counter[tuple[str, int]] = Counter()
        self._elsewhere: set[str] = set()
        self._idle_until = 0.0
        self.outcomes: dict[str, Outcome] = {}
        self._view = view = workspace.view()
        missing = filter(None, (trial.first_missing(view) for trial in trials))
        forget_failures(workspace, set(filter(None, map(view.fingerprint, missing))))

    @property
    def is_finished(self) -> bool:
        return not self._waiting and not self._started

    def next_trial(self) -> PlannedTrial | None:
        if time.monotonic() < self._idle_until:
            return None
        view, runs = self._view.look_again(), current_runs(self._workspace)
        for trial in list(self._waiting.values()):
            if trial.parent in self._waiting or trial.parent in self._started:
                continue
            if not (missing := trial.first_missing(view)):
                self._end(Outcome(trial.name, "done"))
                continue
            if trial.parent and not view.find(trial.starting_model):
                self._end(Outcome(trial.name, "blocked", f"its parent {trial.parent} has no model"))
                continue
            # Trials that differ only in decoding share a model, which the first of them trains.
            if not view.find(trial.model) and view.fingerprint(trial.model) in self._claims.values():
                continue
            if not (run := runs.get(view.fingerprint(missing) or "")):
                self._started[trial.name] = self._waiting.pop(trial.name)
                self._claims[trial.name] = view.fingerprint(trial.model)
                return trial
            if run.failure:
                self._fail(trial.name, run)
            elif trial.name not in self._elsewhere:
                self._elsewhere.add(trial.name)
                self._observer.put_back(trial.name, f"waiting for process {run.pid} on {run.host}, which is making it")
        self._idle_until = time.monotonic() + _LOOK_AGAIN_SECONDS
        return None

    def heard(self, record: RunRecord) -> None:
        self._last[record.trial] = record
        self._observer.progress(record)

    def returned(self, name: str, loss: str | None) -> None:
        """A trial's worker ended. If it was lost, `loss` says how."""
        trial, last = self._started.pop(name), self._last.pop(name, None)
        del self._claims[name]
        self._idle_until = 0.0
        view = self._view.look_again()
        if not (missing := trial.first_missing(view)):
            view.forget(trial.products())
            self._end(Outcome(name, "done"))
            return
        if loss and not (last and last.failure):
            reached = (name, last.progress.validations if last else 0)
            self._losses[reached] += 1
            if self._losses[reached] < MOST_LOSSES:
                self._observer.put_back(name, "its worker was lost; continuing from its checkpoint")
            else:
                with Run(self._workspace, name, view.fingerprint(missing) or "") as run:
                    run.log(loss)
                    run.note(failure=f"its worker died {MOST_LOSSES} times, perhaps for lack of memory")
                last = run.record
        if last and last.failure:
            self._fail(name, last)
        else:
            self._waiting = {name: trial} | self._waiting

    def _fail(self, name: str, run: RunRecord) -> None:
        self._end(Outcome(name, "failed", run.failure or "", self._workspace.root.address(run.log), run.damaged))
        for other in list(self._waiting) if run.disk_full else ():  # each would train, and then lose its work
            self._end(Outcome(other, "blocked", "the disk is full"))

    def _end(self, outcome: Outcome) -> None:
        self._waiting.pop(outcome.trial, None)
        self.outcomes[outcome.trial] = outcome
        self._observer.ended(outcome)


def _longest_first(trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    """Parents, and then by a guess at the length, so that no long trial is left to run alone at the end."""
    parents = {trial.parent for trial in trials}

    def urgency(trial: PlannedTrial) -> tuple[bool, int, int]:
        return trial.name in parents, trial.trains * trial.model.train.max_updates, len(trial.languages)

    return sorted(trials, key=urgency, reverse=True)
