"""Which trial may start next. The store is the truth; what Tune reports only says when to look."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from orchestrator.kinds.trial import PlannedTrial
from results_store.storage.checkpoints import update_reached
from results_store.storage.rungs import is_owed
from results_store.storage.runs import Run, RunRecord, current_runs, forget_failures
from results_store.storage.step import Step
from results_store.storage.workspace import Workspace
from results_store.studies.search import Search, skipped_text
from results_store.studies.study import Study

MOST_LOSSES = 3
"""How often in a row a trial may end unfinished, with nothing more of it stored, before it counts as failed."""
_LOOK_AGAIN_SECONDS = 2.0


@dataclass(frozen=True)
class Outcome:
    trial: str
    state: Literal["done", "failed", "blocked", "skipped"]
    cause: str = ""
    log: str = ""
    damaged: str | None = None
    """The folder of the artifact that is to blame."""


class Observer(Protocol):
    def progress(self, record: RunRecord) -> None: ...
    def ended(self, outcome: Outcome) -> None: ...
    def put_back(self, trial: str, why: str) -> None: ...
    def paused(self, trial: str, rung: int) -> None: ...


class Agenda:
    def __init__(
        self, workspace: Workspace, trials: Sequence[PlannedTrial], observer: Observer, study: Study | None = None
    ) -> None:
        """With their `study`, the trials follow its `best` and `halving`."""
        self._workspace, self._observer = workspace, observer
        self._waiting = {trial.name: trial for trial in _longest_first(trials)}
        self._started: dict[str, PlannedTrial] = {}
        self._claims: dict[str, str | None] = {}
        """The fingerprint of each started trial's model."""
        self._last: dict[str, RunRecord] = {}
        self._updates: dict[str, int] = {}
        self._setbacks: Counter[tuple[str, str, int]] = Counter()
        self._lost: set[str] = set()
        self.is_stopping = False
        """Once this is set, no trial starts, and none is blamed for ending early."""
        self._elsewhere: set[str] = set()
        self._idle_until = 0.0
        self.outcomes: dict[str, Outcome] = {}
        self._view = view = workspace.view(brief=True)
        missing = filter(None, (trial.first_missing(view) for trial in trials))
        forget_failures(workspace, set(filter(None, map(view.fingerprint, missing))))
        self._search = Search(view, study.trials, study.contests) if study else Search(view, trials, ())
        self._rungs: dict[str, int | None] = {}

    @property
    def is_finished(self) -> bool:
        return not self._waiting and not self._started

    def next_trial(self) -> PlannedTrial | None:
        if self.is_stopping or time.monotonic() < self._idle_until:
            return None
        view, runs = self._view.look_again(), current_runs(self._workspace)
        search, before, is_awaited = self._decide(runs), len(self._waiting), bool(self._started)
        for trial in list(self._waiting.values()):
            if trial.parent in self._waiting or trial.parent in self._started:
                continue
            state, run = trial.standing(view, runs, parent_has_ended=True)
            if search.is_skipped(trial.name):
                self._end(Outcome(trial.name, "skipped", skipped_text(search.stopped_at(trial.name))))
            elif not search.is_unfinished(trial):
                self._end(Outcome(trial.name, "done"))
            elif search.must_wait(trial.name):
                continue
            elif state == "blocked":
                self._end(Outcome(trial.name, "blocked", f"its parent {trial.parent} has no model"))
            elif self._trains(trial) and view.fingerprint(trial.model) in self._claims.values():
                continue  # trials that differ only in decoding share a model, which the first of them trains
            elif not run:
                self._started[trial.name] = self._waiting.pop(trial.name)
                self._claims[trial.name] = view.fingerprint(trial.model)
                self._rungs[trial.name] = search.rungs.get(trial.name)
                return trial
            elif state == "failed":
                self._fail(trial.name, run)
            elif trial.name not in self._elsewhere:
                self._elsewhere.add(trial.name)
                self._observer.put_back(trial.name, f"waiting for process {run.pid} on {run.host}, which is making it")
            is_awaited = True
        if not is_awaited and len(self._waiting) == before:
            self._waiting.clear()  # they wait for a trial that a new decision has revived; the next agenda will have it
        self._idle_until = time.monotonic() + _LOOK_AGAIN_SECONDS
        return None

    def _trains(self, trial: PlannedTrial) -> bool:
        return not self._view.find(trial.model) or trial.name in self._search.rungs

    def rung(self, name: str) -> int | None:
        """The update at which a trial that has just been given out is to pause."""
        return self._rungs[name]

    def _decide(self, runs: Mapping[str, RunRecord]) -> Search:
        failed = {name for name, outcome in self.outcomes.items() if outcome.state in ("failed", "blocked")}
        self._search.update(runs, failed).store()
        return self._search

    def heard(self, record: RunRecord) -> None:
        self._last[record.trial], self._updates[record.trial] = record, record.progress.updates
        self._observer.progress(record)

    def returned(self, name: str, loss: str | None) -> None:
        """A trial's worker ended. If it was lost, `loss` says how."""
        trial, last = self._started.pop(name), self._last.pop(name, None)
        del self._claims[name]
        self._idle_until = 0.0
        view = self._view.look_again()
        rung, missing = self._rungs[name], trial.first_missing(view)
        if owes := rung and is_owed(self._workspace.view(), trial.model, rung):
            missing = trial.model
        if not missing:
            view.forget(trial.result_steps())
            self._end(Outcome(name, "done"))
            return
        if rung and not owes:
            self._waiting[name] = trial
            self._observer.paused(name, rung)
            return
        if not (last and last.failure) and not self.is_stopping:
            last = self._setback(trial, missing, loss)
        if last and last.failure:
            self._fail(name, last)
        else:
            self._waiting = {name: trial} | self._waiting

    def was_lost(self, name: str) -> bool:
        return name in self._lost

    @property
    def is_anyone_working(self) -> bool:
        return bool(self._last)

    def what_is_saved(self) -> dict[str, str]:
        """Of each trial that began and has not ended, as the store has it."""
        view, saved = self._view.look_again(), {}
        for name, trial in (self._waiting | self._started).items():
            if name in self._updates and trial.first_missing(view):
                if view.find(trial.model):
                    saved[name] = "its model is saved, and it has yet to be tested"
                else:
                    reached = update_reached(view, trial.model)
                    kept = f"saved at update {reached}" if reached else "nothing is saved"
                    lost = self._updates[name] - reached
                    saved[name] = f"{kept}; at least {lost} updates are lost" if lost > 0 else kept
        return saved

    def _setback(self, trial: PlannedTrial, missing: Step, loss: str | None) -> RunRecord | None:
        """Count it against the trial if the store holds no more of it than last time. The last one is a failure."""
        name, fingerprint = trial.name, self._view.fingerprint(missing) or ""
        if not loss and (rival := current_runs(self._workspace).get(fingerprint)) and not rival.failure:
            return None  # it gave way to another launch
        reached = update_reached(self._view, trial.model) if missing is trial.model else 0
        self._setbacks[name, fingerprint, reached] += 1
        if loss:
            self._lost.add(name)
        if self._setbacks[name, fingerprint, reached] < MOST_LOSSES:
            how = f"continuing from its checkpoint at update {reached}" if reached else "trying again"
            self._observer.put_back(name, f"{'its worker was lost' if loss else 'it ended unfinished'}; {how}")
            return None
        with Run(self._workspace, name, fingerprint) as run:
            if loss:
                run.log(loss)
                run.note(failure=f"its worker died {MOST_LOSSES} times with nothing gained, perhaps for lack of memory")
            else:
                advice = f"check that every node sees the same {self._workspace.location}"
                run.note(failure=f"it ended {MOST_LOSSES} times without storing its {missing.kind}; {advice}")
        return run.record

    def _fail(self, name: str, run: RunRecord) -> None:
        self._end(Outcome(name, "failed", run.failure or "", self._workspace.root.address(run.log), run.damaged))
        for other in list(self._waiting) if run.disk_full else ():  # each would train, and then lose its work
            self._end(Outcome(other, "blocked", "the disk is full"))

    def _end(self, outcome: Outcome) -> None:
        self._waiting.pop(outcome.trial, None)
        self._updates.pop(outcome.trial, None)
        self.outcomes[outcome.trial] = outcome
        self._observer.ended(outcome)


def _longest_first(trials: Sequence[PlannedTrial]) -> list[PlannedTrial]:
    """Parents, and then by a guess at the length, so that no long trial is left to run alone at the end."""
    parents = {trial.parent for trial in trials}

    def urgency(trial: PlannedTrial) -> tuple[bool, int, int]:
        return trial.name in parents, trial.trains * trial.model.train.max_updates, len(trial.languages)

    return sorted(trials, key=urgency, reverse=True)
