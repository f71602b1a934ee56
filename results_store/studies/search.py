"""How far a study's contests have come, from the workspace alone: who is stopped, who waits, and what is to run."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from results_store.merit import Merit
from results_store.scoring.scores import dev_merit
from results_store.storage.rungs import Deciding, DecisionRecord, Rung, is_owed, merit_at
from results_store.storage.runs import RunRecord
from results_store.storage.step import Step, digest_of
from results_store.storage.workspace import View
from results_store.studies.contests import Contest, Entrant, going_on
from results_store.studies.trial import Lineage, Trial

State = Literal["pending", "running", "done", "failed", "blocked", "skipped"]


class Standing(NamedTuple):
    state: State
    run: RunRecord | None = None
    """The record of a trial that is running or has failed."""


@dataclass(frozen=True)
class Decision:
    contest: Contest
    updates: int | None
    """The update of the rung, or None for `best`."""
    merits: Mapping[Entrant, Sequence[Merit | None]]
    """Each entrant's scores, in the order of its `judged` trials."""
    stopped: Sequence[Entrant]
    step: Deciding
    record: DecisionRecord

    def without_score(self) -> list[str]:
        pairs = (pair for each, seeds in self.merits.items() for pair in zip(each.judged, seeds, strict=True))
        return [name for name, found in pairs if found is None]


def skipped_text(stopped_at: int) -> str:
    return f"halving stopped it at update {stopped_at}" if stopped_at else "its parent is not among the best on dev"


class _DevScore(NamedTuple):
    merit: Merit | None
    source: str
    """A digest of what was scored, which is equal for trials that are bound to have the same score."""


class Search:
    """A decision waits for every seed of every setting, and so does not depend on which finished first."""

    def __init__(self, view: View, trials: Sequence[Trial], contests: Sequence[Contest]) -> None:
        """The contests of a parent come before those of its children."""
        self._view, self._trials = view, {trial.name: trial for trial in trials}
        self.lineage = Lineage(trials)
        self._contests = [contest for contest in contests if contest.trials <= self._trials.keys()]
        self._records = view.workspace.view() if view.is_brief else view
        self._scores: dict[tuple[str, int | None, str], _DevScore] = {}
        self.decisions: list[Decision] = []
        self.rungs: dict[str, int] = {}
        """The rung that each trial is to run to next, by its name."""
        self._stopped: dict[str, int] = {}
        """The update at which each trial that lost ends, by its name."""
        self._waiting: set[str] = set()

    def update(
        self,
        runs: Mapping[str, RunRecord],
        failed: Collection[str] = (),
        guess: Callable[[Entrant], float] | None = None,
    ) -> "Search":
        """Follow the contests as far as the scores go. With `guess`, the highest guesses win what is still open."""
        self._runs, self._failed, self._guess = runs, failed, guess
        self.decisions, self.rungs, self._stopped, self._waiting = [], {}, {}, set()
        if self._records is not self._view:
            self._records.look_again()
        for contest in self._contests:
            self._follow(contest)
        return self

    @property
    def skipped(self) -> dict[str, int]:
        """The rung at which each skipped trial was stopped, or 0 if it never starts."""
        return {name: self.stopped_at(name) for name in self._trials if self.is_skipped(name)}

    def stopped_at(self, name: str) -> int:
        return self._stopped.get(name, 0)

    def is_skipped(self, name: str) -> bool:
        """Whether it or an ancestor lost, even if it is finished. A seed that owes a rung its score is tried again."""
        if not self._stopped or name in self.rungs:
            return False
        if members := self._trials[name].members:  # an ensemble does without those that lost
            return all(map(self.is_skipped, members))
        return name in self._stopped or any(map(self.is_skipped, self.lineage.parents(self._trials[name])))

    def must_wait(self, name: str) -> bool:
        """Whether a decision on it, or on an ancestor, is still to come."""
        if not self._waiting:
            return False
        if name in self._waiting and name not in self.rungs:
            return True
        return any(each in self.rungs or self.must_wait(each) for each in self.lineage.parents(self._trials[name]))

    def is_unfinished(self, trial: Trial) -> bool:
        """Whether it lacks a result, or owes a rung its score."""
        return trial.name in self.rungs or bool(trial.first_missing(self._view))

    def awaited(self, trial: Trial) -> dict[str, Step]:
        """By the name of each trial that has yet to make something that this one reads: that step."""
        if trial.members:
            live = () if self._view.find(trial.model) else (name for name in trial.members if not self.is_skipped(name))
            return {name: step for name in live if (step := self._trials[name].first_missing(self._view))}
        return {maker: step for step, maker in self.lineage.borrowed(trial).items() if not self._view.find(step)}

    def standing(self, trial: Trial) -> Standing:
        """Its state, for `plan`, `status` and the scheduler alike."""
        if self.is_skipped(trial.name):
            return Standing("skipped")
        if not trial.first_missing(self._view):
            return Standing("done")
        if awaited := self.awaited(trial):
            return Standing("blocked" if any(map(self.has_failed, awaited)) else "pending")
        for step in self._view.missing(trial.result_steps()) if self._runs else ():
            if run := self._runs.get(self._view.fingerprint(step) or ""):
                return Standing("failed" if run.failure else "running", run)
        return Standing("pending")

    def has_failed(self, name: str) -> bool:
        return name in self._failed or self.standing(self._trials[name]).state in ("failed", "blocked")

    def dev_merit(self, name: str, metric: str) -> Merit | None:
        """A finished trial's score on its dev sets."""
        return score.merit if (score := self._score(name, None, metric)) else None

    def store(self) -> None:
        for decision in self.decisions:
            if not self._records.find(decision.step):
                with self._records.attempt(decision.step) as attempt:
                    attempt.commit(digest_of(decision.record.going_on), decision.record)

    def steps(self) -> list[Step]:
        """The rungs and decisions that the search has read."""
        rungs = [Rung(self._trials[name].model, updates) for name, updates, _ in self._scores if updates]
        return [*rungs, *(decision.step for decision in self.decisions)]

    def _follow(self, contest: Contest) -> None:
        alive = []
        for entrant in contest.entrants:
            if any(map(self.is_skipped, entrant.judged)):  # it has lost an earlier contest
                self._stopped = dict.fromkeys(entrant.at_stake, 0) | self._stopped
            else:
                alive.append(entrant)
        longest = max((self._trials[name].model.budget() or 0 for each in alive for name in each.judged), default=0)
        rungs: list[int | None] = [*contest.halving.rungs(longest)] if contest.halving else [None]
        for updates in rungs:
            places = contest.halving.places(len(alive)) if contest.halving else contest.best or 0
            if len(alive) <= places:
                return
            if (stopped := self._losers(contest, alive, updates, places)) is None:
                self._waiting.update(name for each in alive for name in each.at_stake)
                return
            self._stopped |= {name: updates or 0 for each in stopped for name in each.at_stake}
            alive = [each for each in alive if each not in stopped]

    def _losers(
        self, contest: Contest, alive: list[Entrant], updates: int | None, places: int
    ) -> Collection[Entrant] | None:
        """Decide who stops here, or return None while a score is still to come."""
        scores = {name: self._score(name, updates, contest.metric) for each in alive for name in each.judged}
        lacking = [name for name, score in scores.items() if not score]
        if updates and not self._guess:
            owed = [name for name in lacking if name not in self._waiting]
            self.rungs = dict.fromkeys(owed, updates) | self.rungs
        merits, keys = dict[Entrant, list[Merit | None]](), dict[Entrant, str]()
        for each in alive:
            own = [scores[name] or _DevScore(None, name) for name in each.judged]
            merits[each], keys[each] = [score.merit for score in own], digest_of([score.source for score in own])
        step = Deciding({keys[each]: merits[each] for each in alive}, places)
        if stored := self._records.find(step):
            record = stored.facts(DecisionRecord)
        elif all(map(self.has_failed, lacking)):
            first = self._trials[alive[0].judged[0]]
            sign = 1 if updates else first.scoring(first.translations()[0], contest.metric).scorer.sign
            names = {keys[each]: list(each.judged) for each in alive}
            record = DecisionRecord(going_on=going_on(step.merits, places, sign), trials=names)
        else:
            return set(sorted(alive, key=self._guess, reverse=True)[places:]) if self._guess else None
        stopped = [each for each in alive if keys[each] not in record.going_on]
        self.decisions.append(Decision(contest, updates, merits, stopped, step, record))
        return set(stopped)

    def _score(self, name: str, updates: int | None, metric: str) -> _DevScore | None:
        if (key := (name, updates, metric)) not in self._scores:
            trial = self._trials[name]
            if not (score := self._at_rung(trial, updates) if updates else self._at_end(trial, metric)):
                return None
            self._scores[key] = score
        return self._scores[key]

    def _at_rung(self, trial: Trial, updates: int) -> _DevScore | None:
        """Find the score at a rung. Under edition 1, a finished model whose curve lacks it goes on without one."""
        view, rung = self._records, Rung(trial.model, min(updates, trial.model.budget() or updates))
        if is_owed(view, trial.model, updates) and (trial.edition > 1 or not view.find(trial.model)):
            return None
        return _DevScore(merit_at(view, rung), view.fingerprint(rung) or "")

    def _at_end(self, trial: Trial, metric: str) -> _DevScore | None:
        if trial.first_missing(self._view):
            return None
        view, devs = self._records, dict.fromkeys(each.dev for each in trial.evaluations if each.dev)
        scorings = [trial.scoring(dev, metric).as_stored(view) for dev in devs]
        merit = dev_merit(view, scorings)
        source = digest_of(sorted(view.fingerprint(each) or "" for each in scorings))
        return _DevScore(merit if trial.edition > 1 else Merit(merit.score), source)
