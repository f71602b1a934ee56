"""What can be made next, by the inputs of the steps. The store is the truth; a worker's word only says when to look."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Protocol

from orchestrator.data.prepare import ready_text_steps
from orchestrator.data.step import DataStep
from orchestrator.execution.forecast import Training, trainings_of
from orchestrator.kinds.trial import PlannedTrial, with_models
from orchestrator.planning.members import settle
from orchestrator.planning.teaching import shards_of
from results_store.errors import DamagedError
from results_store.report.score_lines import ScoreLines
from results_store.storage.checkpoints import update_reached
from results_store.storage.rungs import is_owed
from results_store.storage.runs import Run, RunRecord, current_runs, forget_failures
from results_store.storage.step import Step
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch
from results_store.studies.search import Search, skipped_text
from results_store.studies.study import Study
from results_store.studies.trial import Trial
from trainables.steps import ready_model_steps
from trainables.teaching import TranslatingShard

MOST_LOSSES = 3
"""How often in a row a trial may end unfinished, with nothing more of it stored, before it counts as failed."""
MEMORY_PAUSES = (5.0, 20.0, 80.0, 320.0)
"""The seconds that a trial waits after each shortage of memory in a row. One more shortage fails it."""
_LARGEST_SHARE = 32
"""Shards are dealt out evenly, as each worker takes a second to start, but in shares of no more than this."""


@dataclass(frozen=True)
class Outcome:
    trial: str
    state: Literal["done", "failed", "blocked", "skipped"]
    cause: str = ""
    log: str = ""
    scores: str = ""


class Task(NamedTuple):
    """One visit of a trial to a worker. It needs several if it pauses at rungs, or for text that its own steps give."""

    name: str
    trial: PlannedTrial
    steps: dict[str | None, Step]
    """Its model steps that are ready, by fingerprint. The worker goes on to those that follow from them."""
    rung: int | None
    was_lost: bool
    delay: float
    """The seconds that it waits in its place before it starts, so that a shortage does not use up the queue."""

    @property
    def shards(self) -> list[TranslatingShard]:
        """Its share of a teacher's translating. The trial stays on the agenda meanwhile, for other workers to join."""
        return [step for step in self.steps.values() if isinstance(step, TranslatingShard)]


class Observer(Protocol):
    def count(self, done: int, total: int, skipped: int) -> None: ...
    def expect(self, trainings: Mapping[str, Training]) -> None: ...
    def progress(self, record: RunRecord) -> None: ...
    def translated(self, trial: str, done: int, total: int) -> None: ...
    def ended(self, outcome: Outcome) -> None: ...
    def put_back(self, trial: str, why: str) -> None: ...
    def paused(self, trial: str, why: str) -> None: ...


class Agenda:
    def __init__(
        self, workspace: Workspace, study: Study, observer: Observer, places: Callable[[PlannedTrial], int]
    ) -> None:
        """`places` says how many workers of a trial could run at once."""
        self._workspace, self._study, self._observer, self._places = workspace, study, observer, places
        self._view = view = workspace.view(brief=True)
        self._score_lines = ScoreLines(workspace, study)
        self._search = Search(view, study.trials, study.contests)
        self._trials = {trial.name: trial for trial in _longest_first(study.selected_trials(), self._search)}
        self._waiting = dict(self._trials)
        self._ensembles = [trial for trial in with_models(study.trials) if trial.members and trial.name in self._trials]
        self._started: dict[str, Task] = {}
        self._shares: Counter[str] = Counter()
        self._lacking_text = set(self._trials)
        """The trials that may miss a text step. Most grids soon have none, and then none is searched for."""
        self._skipped: set[str] = set()
        self._announced: set[str] | None = None
        """The trials that were last counted as still to run, and have not ended since."""
        self._last: dict[str, RunRecord] = {}
        self._updates: dict[str, int] = {}
        self._setbacks: Counter[tuple[str, str, int]] = Counter()
        self._lost: dict[str, float] = {}
        """The trials that have lost a worker, each with the delay of its next start."""
        self._elsewhere: set[str] = set()
        self._awaits_rival = False
        self.is_stopping = False
        """Once this is set, no trial is blamed for ending early."""
        self.failures: dict[str, Outcome] = {}
        self._earlier_failures = {run.log for run in current_runs(workspace).values() if run.failure}
        if self._earlier_failures:
            missing = view.missing(step for trial in self._trials.values() for step in trial.result_steps())
            forget_failures(workspace, {*filter(None, map(view.fingerprint, missing))})

    @property
    def has_trials_out(self) -> bool:
        return bool(self._started)

    @property
    def is_anyone_working(self) -> bool:
        return bool(self._last)

    @property
    def expects_more(self) -> bool:
        """Whether a worker, or another launch, is making something that is needed."""
        return self.has_trials_out or self._awaits_rival

    def look(self) -> None:
        """Learn what the store has gained, and make the decisions of `best` and `halving` that it allows."""
        self._view.look_again()
        runs = {key: run for key, run in current_runs(self._workspace).items() if run.log not in self._earlier_failures}
        self._search.update(runs, self.failures).store()
        while any(map(self._settle, self._ensembles)):  # its results may be stored already, and decide a contest
            self._search.update(runs, self.failures).store()
        revived = {name for name in self._skipped if not self._search.is_skipped(name)}
        self._skipped -= revived
        for name in (revived | self._search.rungs.keys()) & self._trials.keys():
            if name not in self._waiting and name not in self._started and name not in self.failures:
                self._waiting[name] = self._trials[name]
                self._lacking_text.add(name)
        for trial in {task.trial for task in self._started.values() if task.shards}:
            self._tell_translated(trial)

    def _settle(self, trial: PlannedTrial) -> bool:
        if (record := settle(self._view, self._search, trial)) and len(record.members) == 1:
            self._observer.put_back(
                trial.name, f"has one member, {trial.members[record.members[0]]}, and is no ensemble"
            )
        return bool(record)

    def _tell_translated(self, trial: PlannedTrial) -> None:
        shards = shards_of(self._view, trial)
        done = sum(each.sentences for each in shards if self._view.find(each))
        self._observer.translated(trial.name, done, sum(each.sentences for each in shards))

    def ready_text(self) -> list[DataStep]:
        missing: dict[Step, None] = {}
        for name in [name for name in self._trials if name in self._lacking_text] if self._lacking_text else ():
            own = [] if self._search.is_skipped(name) else self._missing(self._trials[name])
            missing |= dict.fromkeys(own)
            if not any(isinstance(step, DataStep) for step in own):
                self._lacking_text.remove(name)
        return ready_text_steps(self._view, missing)

    def next_task(self) -> Task | None:
        """On the way, it ends the trials that need no worker any more."""
        self._awaits_rival, taken = False, {key for task in self._started.values() for key in task.steps}
        for name, trial in list(self._waiting.items()):
            if name not in self._waiting or self._has_ended(trial) or not (task := self._task(trial, taken)):
                continue
            run = self._search.standing(trial).run
            if not run or run.fingerprint in taken:
                self._started[task.name] = task
                if task.shards:
                    self._shares[name] += 1
                else:
                    del self._waiting[name]
                return task
            if run.failure:
                self._fail(name, run)
                continue
            self._awaits_rival = True
            if name not in self._elsewhere:
                self._elsewhere.add(name)
                self._observer.put_back(name, f"waiting for process {run.pid} on {run.host}, which is making it")
        return None

    def _has_ended(self, trial: Trial) -> bool:
        name, search = trial.name, self._search
        if search.is_skipped(name):
            self._skipped.add(name)
            self._end(Outcome(name, "skipped", skipped_text(search.stopped_at(name))))
        elif not search.is_unfinished(trial):
            self._end(Outcome(name, "done"))
        elif not search.must_wait(name):
            for parent, step in search.awaited(trial).items():
                if search.has_failed(parent):
                    self._end(Outcome(name, "blocked", f"its parent {parent} has no {step.kind}"))
                    break
        return name not in self._waiting

    def _task(self, trial: Trial, taken: set[str | None]) -> Task | None:
        """None while it waits for a decision, for another trial, for text, or for steps that are `taken` by workers."""
        if not isinstance(trial, PlannedTrial) or self._search.must_wait(trial.name) or self._search.awaited(trial):
            return None
        if ready_text_steps(self._view, missing := self._missing(trial)):
            self._lacking_text.add(trial.name)
            return None
        steps: dict[str | None, Step] = {
            self._view.fingerprint(step): step for step in ready_model_steps(self._view, missing)
        }
        name, rung = trial.name, self._search.rungs.get(trial.name)
        if free := [key for key, step in steps.items() if isinstance(step, TranslatingShard) and key not in taken]:
            share = free[: min(math.ceil(len(steps) / self._places(trial)), _LARGEST_SHARE)]
            name, steps, rung = f"{name} (share {self._shares[name] + 1})", {key: steps[key] for key in share}, None
        if not steps or steps.keys() & taken:  # such as a model that is shared by trials that differ only in decoding
            return None
        return Task(name, trial, steps, rung, trial.name in self._lost, self._lost.get(trial.name, 0))

    def _missing(self, trial: Trial) -> list[Step]:
        return trial.missing_steps(self._view, owes_rung=trial.name in self._search.rungs)

    def announce(self) -> None:
        """Record the launch, so that its results can be read after a kill, and count its trials.

        It does so again only if a trial has started that was not counted as still to run.
        """
        if self._announced is not None and {task.trial.name for task in self._started.values()} <= self._announced:
            return
        record_launch(self._workspace, self._study)
        live = [trial for name, trial in self._trials.items() if not self._search.is_skipped(name)]
        to_run = [*filter(self._search.is_unfinished, live)]
        self._announced = {trial.name for trial in to_run}
        self._observer.count(len(live) - len(to_run), len(self._trials), len(self._trials) - len(live))
        self._observer.expect(trainings_of(self._view, with_models(to_run)))

    def heard(self, record: RunRecord) -> None:
        self._last[record.task] = record
        if record.task == record.trial:
            self._updates[record.trial] = record.progress.updates
            self._observer.progress(record)

    def returned(self, name: str, loss: str | None) -> None:
        """A task's worker ended. If it was lost, `loss` says how."""
        task, last, view = self._started.pop(name), self._last.pop(name, None), self._view.look_again()
        if task.trial.name in self._lost:
            self._lost[task.trial.name] = 0
        if task.shards:
            self._share_returned(task, loss, last)
            return
        trial, steps, rung = task.trial, task.steps, task.rung
        self._waiting = {name: trial} | self._waiting
        owes_rung = bool(rung and is_owed(self._workspace.view(), trial.model, rung))
        unmade = ready_model_steps(view, trial.missing_steps(view, owes_rung=owes_rung))
        if not owes_rung and not trial.first_missing(view):
            view.forget(trial.result_steps())
            self._end(Outcome(name, "done"))
        elif rung and not owes_rung:
            self._waiting[name] = self._waiting.pop(name)  # its rivals come first
            self._observer.paused(name, f"has reached the rung at update {rung}")
        elif last and last.failure:
            self._fail(name, last)
        elif not unmade or (not loss and not set(unmade).intersection(steps.values())):
            self._observer.paused(name, "has made all that it can for now")
        elif not self.is_stopping:
            self._setback(trial, unmade[0], loss, lacked_memory=bool(last and last.lacked_memory))

    def _share_returned(self, task: Task, loss: str | None, last: RunRecord | None) -> None:
        if task.trial.name not in self._waiting:  # another share has failed it, or it has gone on
            return
        self._tell_translated(task.trial)
        if last and last.failure:
            self._fail(task.trial.name, last)
        elif (unmade := [each for each in task.shards if not self._view.find(each)]) and not self.is_stopping:
            self._setback(task.trial, unmade[0], loss, lacked_memory=bool(last and last.lacked_memory))

    def what_is_saved(self) -> dict[str, str]:
        """For each trial that began and has not ended, what the store holds of it."""
        view, saved = self._view.look_again(), {}
        for name, updates in self._updates.items():
            trial = self._trials[name]
            if not view.find(trial.model):
                reached = update_reached(view, trial.model)
                kept = f"saved at update {reached}" if reached else "nothing is saved"
                saved[name] = f"{kept}; at least {updates - reached} updates are lost" if updates > reached else kept
            elif trial.first_missing(view):
                saved[name] = "its model is saved, and it has yet to be tested"
        return saved

    def _setback(self, trial: Trial, unmade: Step, loss: str | None, *, lacked_memory: bool) -> None:
        """Count it against the trial if the store holds no more of it than last time. The last one is a failure."""
        name, fingerprint = trial.name, self._view.fingerprint(unmade) or ""
        if not loss and (rival := current_runs(self._workspace).get(fingerprint)) and not rival.failure:
            return  # it gave way to another launch
        reached = update_reached(self._view, unmade) if unmade is trial.model else 0
        self._setbacks[name, fingerprint, reached] += 1
        count = self._setbacks[name, fingerprint, reached]
        if lacked_memory:
            has_another_try = count <= len(MEMORY_PAUSES)
            self._lost[name] = delay = MEMORY_PAUSES[count - 1] if has_another_try else 0
            what = f"memory is short, so it waits {delay:g} s"
            failure = (
                f"memory was short {count} times with nothing gained; free its GPU or machine of other programs, "
                "or raise resources.gpu or resources.cpu so that fewer trials share it"
            )
        elif loss:
            has_another_try, what, self._lost[name] = count < MOST_LOSSES, "its worker was lost", 0
            failure = f"its worker died {count} times with nothing gained, perhaps for lack of memory"
        else:
            has_another_try, what = count < MOST_LOSSES, "it ended unfinished"
            advice = f"check that every node sees the same {self._workspace.location}"
            failure = f"it ended {count} times without storing its {unmade.kind}; {advice}"
        if has_another_try:
            how = f"continuing from its checkpoint at update {reached}" if reached else "trying again"
            self._observer.put_back(name, f"{what}; {how}")
            return
        with Run(self._workspace, name, fingerprint) as run:
            if loss:
                run.log(loss)
            run.note(failure=failure)
        self._fail(name, run.record)

    def _fail(self, name: str, run: RunRecord) -> None:
        self._end(Outcome(name, "failed", run.failure or "", self._workspace.root.address(run.log)))
        if run.damaged:
            raise DamagedError(run.failure or "", run.damaged)
        if run.disk_full:  # each would train, and then lose its work
            self._lacking_text.clear()
            for other in [*filter(self._search.is_unfinished, self._waiting.values())]:
                self._end(Outcome(other.name, "blocked", "the disk is full"))

    def _end(self, outcome: Outcome) -> None:
        del self._waiting[outcome.trial]
        self._updates.pop(outcome.trial, None)
        if outcome.state in ("failed", "blocked"):
            self.failures[outcome.trial] = outcome
        if self._announced and outcome.trial in self._announced:
            self._announced.remove(outcome.trial)
            scores = self._score_lines.of(self._trials[outcome.trial]) if outcome.state == "done" else ""
            self._observer.ended(replace(outcome, scores=scores))


def _longest_first(trials: Sequence[Trial], search: Search) -> list[Trial]:
    """Parents, and then by a guess at the length, so that no long trial is left to run alone at the end."""
    parents = {parent for trial in trials for parent in search.lineage.parents(trial)}

    def urgency(trial: Trial) -> tuple[bool, int, int]:
        updates = trial.model.budget() if trial.trains else 0
        return trial.name in parents, updates or 0, len(trial.languages)

    return sorted(trials, key=urgency, reverse=True)
