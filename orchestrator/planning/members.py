"""Settling who is in an ensemble, once the trials that it chooses among have ended."""

from orchestrator.kinds.trial import PlannedTrial
from results_store.grouping import grouped
from results_store.storage.records import EnsembleRecord
from results_store.storage.step import digest_of
from results_store.storage.workspace import View
from results_store.studies.contests import going_on
from results_store.studies.search import Search
from trainables.steps import Ensembling


def settle(view: View, search: Search, trial: PlannedTrial) -> EnsembleRecord | None:
    """Store an ensemble's members, if that is due. Its digest is of them alone, so equal ensembles share results."""
    step, name = trial.model, trial.name
    assert isinstance(step, Ensembling)
    if view.find(step) or search.is_skipped(name) or search.must_wait(name) or search.awaited(trial):
        return None
    places = [place for place, member in enumerate(trial.members) if not search.is_skipped(member)]
    if choice := step.choice:
        settings = grouped(places, lambda place: step.members[place].setting)
        merits = {
            setting: [search.dev_merit(trial.members[place], choice.metric) for place in own]
            for setting, own in settings.items()
        }
        sign = trial.scoring(trial.translations()[0], choice.metric).scorer.sign
        places = [place for setting in going_on(merits, choice.best, sign) for place in settings[setting]]
    distinct = {
        digest_of([view.get(step.members[place].model).digest, step.members[place].spelling()]): place
        for place in reversed(places)
    }
    record = EnsembleRecord(members=[distinct[key] for key in sorted(distinct)])
    with view.attempt(step) as attempt:
        attempt.commit(digest_of([step.method, step.script, sorted(distinct)]), record)
    return record
