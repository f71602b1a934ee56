"""A study's state at one moment, from the workspace alone."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from orchestrator.execution.display import progress_table
from results_store.printable import printable
from results_store.storage.runs import current_runs
from results_store.storage.workspace import View
from results_store.studies.rates import costliest_course, duration_text, remaining
from results_store.studies.study import Study


class Status:
    def __init__(self, view: View, study: Study) -> None:
        runs = current_runs(view.workspace)
        standings, selected = study.standings(view, runs), study.selected()
        self._study, self._root = study, view.workspace.root
        self._every = {name: standing.state for name, standing in standings.items()}
        self._states = {name: state for name, state in self._every.items() if name in selected}
        self._runs = {name: standing.run for name, standing in standings.items() if standing.run}
        self._running = [run for name, run in self._runs.items() if self._states.get(name) == "running"]
        self._search, limits = study.search(view, runs), costliest_course(view, study, runs)
        unfinished = (trial for trial in study.trials if self._states.get(trial.name) in ("pending", "running"))
        self._left = remaining(view, (trial for trial in unfinished if limits.get(trial.name) != 0), runs, None, limits)
        for run in self._running:  # its own pace will do where nothing like it has finished
            if run.trial not in self._left.seconds and (pace := run.progress.seconds_per_update):
                self._left.seconds[run.trial] = pace * (
                    limits.get(run.trial, run.progress.max_updates) - run.progress.updates
                )
                self._left.unmeasured = max(0, self._left.unmeasured - 1)
                self._left.to_cap += 1

    @property
    def is_over(self) -> bool:
        return not {"pending", "running"}.intersection(self._states.values())

    @property
    def seconds_left(self) -> float | None:
        """The time that training will still take, with as many trials at a time as now."""
        seconds = self._left.seconds.values()
        return max(sum(seconds) / max(1, len(self._running)), *seconds) if seconds else None

    def as_json(self) -> dict[str, Any]:
        trials = [
            {"name": name, "state": state, "selected": name in self._states}
            | (run.model_dump(include={"host", "pid", "progress", "failure"}) if (run := self._runs.get(name)) else {})
            for name, state in self._every.items()
        ]
        return {"trials": trials, "seconds_left": self.seconds_left}

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        counts = Counter(self._states.values())
        yield Text(printable(f"{self._study.name}: {', '.join(f'{n} {state}' for state, n in counts.items())}"), "bold")
        if others := len(self._every) - len(self._states):
            yield Text(printable(f"--only {', '.join(self._study.only)} leaves out {others} more trials."))
        if any(each.role == "dev" for trial in self._study.trials for each in trial.evaluations):
            yield Text("Without test references, the scores are dev scores, on which settings and weights are chosen.")
        if self._running:
            yield from progress_table(self._running, options.max_width)
        for name, run in self._runs.items():
            if run.failure and name in self._states:
                yield Text(printable(f"{name} failed: {run.failure}\n  log: {self._root.address(run.log)}"), "red")
        if counts["blocked"]:
            yield Text(f"{counts['blocked']} trials are blocked by a failed parent.")
        pending = [trial for trial in self._study.trials if self._states.get(trial.name) == "pending"]
        if undecided := sum(self._search.must_wait(trial.name) for trial in pending):
            yield Text(f"{undecided} trials wait for `best` or `halving` to decide.")
        if pending := [trial for trial in pending if not self._search.must_wait(trial.name)]:
            children = sum(bool(self._search.awaited(trial)) for trial in pending)
            free = "wait for room" if self._running else "can start; nothing is running, so launch if none is starting"
            yield Text(f"{children} trials wait for a parent, and {len(pending) - children} {free}.")
        if self.seconds_left is not None:
            yield Text(f"About {duration_text(self.seconds_left)} of training left.{self._left.caveats()}")
        elif self._left.unmeasured:
            yield Text("No estimate of the time left until a training of this size has begun.")
