"""What `plan` finds: a grid's trials, which of them are done, and what the rest will cost."""

import json
from collections import Counter
from typing import Any

from orchestrator.messages import tell
from orchestrator.planning.changes import changes, waiting_checkpoints
from orchestrator.planning.estimates import estimate
from orchestrator.planning.needs import check_languages
from orchestrator.queries.studies import Query
from results_store.printable import printable
from results_store.storage.runs import current_runs
from results_store.studies.staleness import awaited_scores


class Overview:
    """A grid's trials and their states. `trials` and `estimate` are as in the JSON of `lexgrid plan`."""

    def __init__(self, query: Query, gpus: int | None, cpus: int | None) -> None:
        plan, view, runs = query.plan, query.view, current_runs(query.workspace)
        check_languages(view, plan.trials, plan.data.document)
        states, changed = plan.study.states(view, runs), changes(view, plan.trials, plan.study.origin)
        saved = waiting_checkpoints(view, plan.trials)
        self._cost = estimate(view, plan.trials, runs, gpus, cpus, plan.study)
        query.tell_doubts()
        tell(*(f"warning: {note}" for note in (*plan.data.warnings, *awaited_scores(view, plan.study))))
        self.estimate: dict[str, Any] = dict(vars(self._cost))
        self.trials: list[dict[str, Any]] = [
            {
                "name": trial.name,
                "experiment": trial.experiment,
                "kind": trial.kind,
                "languages": list(trial.languages),
                "axes": dict(trial.axes),
                "seed": trial.seed,
                "parent": trial.parent,
                "state": states[trial.name],
                "change": changed.get(trial.name),
                "checkpoint": saved.get(trial.name),
            }
            for trial in plan.study.trials
        ]

    def as_json(self) -> str:
        return json.dumps({"trials": self.trials, "estimate": self.estimate}, ensure_ascii=False) + "\n"

    def __str__(self) -> str:
        states = Counter(trial["state"] for trial in self.trials)
        counts = ", ".join(f"{count} {state}" for state, count in states.items())
        total = f"{len(self.trials)} trials: {counts or 'the grid has no experiment'}"
        if changed := sum(bool(trial["change"]) for trial in self.trials):
            total += f"; {changed} were done before this change"
        return printable("\n".join([*map(_line, self.trials), total, *self._cost.lines(), ""]))

    __repr__ = __str__


def _line(trial: dict[str, Any]) -> str:
    note = trial["change"]
    if not note and trial["checkpoint"] and trial["state"] != "running":
        note = f"{'stopped at' if trial['state'] == 'skipped' else 'continues from'} update {trial['checkpoint']}"
    return f"{trial['state']:8} {trial['name']}" + (f"  ({note})" if note else "")
