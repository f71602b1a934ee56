"""A grid's `tables`: the trials that each row stands for."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.grid.document import GridDocument, Keys, split_row, suggestion
from orchestrator.grid.schema import Grid, TableKeys
from orchestrator.planning.selection import named_languages, select, terms
from results_store.scoring.imported import name_problem
from results_store.scoring.registry import METRICS
from results_store.scoring.scorer import RESULT_COLUMNS
from results_store.studies.contests import Contest, Entrant
from results_store.studies.study import MainTable, Study, TableRow
from results_store.studies.trial import Trial

_TAKEN = ("corpora", "dropped")


def with_tables(study: Study, grid: Grid, document: GridDocument, planned: Callable[[str], Study]) -> Study:
    """Resolve the tables' rows to trials. `planned` plans another grid, whose selected trials become guests here."""
    guests: dict[str, Trial] = {}
    prefixes: dict[str, str] = {}

    def row(label: str, written: str, keys: Keys) -> TableRow:
        file, selection = split_row(written)
        try:
            trials = _selected(planned(file) if file else study, selection, study.target)
        except UsageError as error:
            raise document.error(keys, f'row "{label}": {error}') from None
        languages = tuple(sorted(named_languages(trials, selection)))
        if file:
            name = Path(file).name
            prefix = prefixes.setdefault(file, f"{len(prefixes) + 1}.{name}" if name in prefixes.values() else name)
            trials = [guests.setdefault(f"{prefix}:{each.name}", _guest(each, prefix, study)) for each in trials]
        return TableRow(label=label, trials=tuple(trial.name for trial in trials), languages=languages)

    tables = []
    for name, table in grid.tables.items():
        _check(name, table, study, document)
        rows = tuple(row(label, written, ("tables", name, "rows", label)) for label, written in table.rows.items())
        baseline = table.baseline or rows[0].label
        tables.append(
            MainTable(name=name, rows=rows, baseline=baseline, metrics=table.metrics or (), caption=table.caption)
        )
    searched = {prefix: other for file, prefix in prefixes.items() if (other := planned(file)).contests}
    rivals = [_rival(each, prefix) for prefix, other in searched.items() for each in other.trials]
    contests = [_renamed(each, prefix) for prefix, other in searched.items() for each in other.contests]
    return replace(study, tables=tables, guests=list(guests.values()), rivals=rivals, guest_contests=contests)


def _selected(study: Study, selection: str, target: str) -> list[Trial]:
    if study.target != target:
        raise UsageError(f"its grid has the target {study.target}, and this one {target}; give it a table of its own")
    if not terms(selection):
        raise UsageError("it selects nothing; name an experiment")
    if not (trials := [trial for trial in select(study.trials, selection) if trial.evaluations]):
        raise UsageError(f'"{selection}" selects nothing that has a score; choose trials that translate')
    return trials


def _guest(trial: Trial, prefix: str, host: Study) -> Trial:
    experiment = f"{prefix}:{trial.experiment}"
    return replace(_rival(trial, prefix), experiment=experiment, parent=None, variants=host.variants)


def _rival(trial: Trial, prefix: str) -> Trial:
    parent = trial.parent and f"{prefix}:{trial.parent}"
    members = tuple(f"{prefix}:{name}" for name in trial.members)
    return replace(trial, name=f"{prefix}:{trial.name}", parent=parent, members=members, token_counts={})


def _renamed(contest: Contest, prefix: str) -> Contest:
    def named(entrant: Entrant) -> Entrant:
        judged, at_stake = (tuple(f"{prefix}:{name}" for name in own) for own in (entrant.judged, entrant.at_stake))
        return Entrant(label=entrant.label, judged=judged, at_stake=at_stake)

    return contest.model_copy(update={"entrants": tuple(map(named, contest.entrants))})


def _check(name: str, table: TableKeys, study: Study, document: GridDocument) -> None:
    if name in _TAKEN:
        raise document.error(("tables", name), f'every report has a table "{name}"; give this one another name')
    if table.baseline and table.baseline not in table.rows:
        message = f'no row "{table.baseline}"; {suggestion(table.baseline, table.rows)}'
        raise document.error(("tables", name, "baseline"), message)
    for metric in table.metrics or ():
        if metric not in (*METRICS, *study.variants) and (problem := name_problem(metric, RESULT_COLUMNS)):
            raise document.error(("tables", name, "metrics"), problem)
