"""Stored text from an earlier edition of the rules for cleaning, or of the transliteration tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import pyarrow.compute as pc

from orchestrator.data.corpus_steps import Cleaned, HeldOut, Reversed, Unvetted
from orchestrator.data.leak_steps import AgainstSets
from orchestrator.data.monolingual import MonolingualText
from orchestrator.data.prepare import make_steps, ready_text_steps, sources_of
from orchestrator.data.script_steps import Romanised, Transliterated
from orchestrator.data.step import DataStep, naming_damage, shards
from preprocess.errors import DataError
from preprocess.text.transliteration import EDITION, revised_letters
from results_store.errors import DamagedError
from results_store.storage.outages import patient
from results_store.storage.records import CorpusRecord
from results_store.storage.step import Step
from results_store.storage.workspace import View, Workspace
from results_store.studies.launches import launches
from results_store.studies.study import Study


def upgrade(workspace: Workspace, study: Study, announce: Callable[[str], None]) -> None:
    """Apply today's rules to the corpora that an earlier release read, here and without Ray.

    Where they change nothing more, the text has its old digest, and so every model of it is found again.
    """
    view, trials = workspace.view(), [*study.shown_trials, *study.rivals]
    steps = [step for trial in trials for step in trial.needed_steps()]
    steps += [split.cleaned for split in study.corpora]

    def ready() -> list[DataStep]:
        kinds = AgainstSets, Cleaned, HeldOut, MonolingualText, Reversed, Romanised
        return [step for step in ready_text_steps(view.look_again(), view.missing(steps)) if isinstance(step, kinds)]

    def make(steps: list[DataStep]) -> None:
        make_steps(view, steps, lambda jobs: [job.run() for job in jobs])

    waiting = ready()
    if as_given := [step for step in waiting if _is_stored_as_given(view, step)]:
        announce("checking the stored corpora for tokenised text, once")
        with suppress(OSError, DamagedError, DataError):
            make(as_given)
    unvetted = [step for step in sources_of(steps) if not view.find(step) and view.find(Unvetted(step))]
    if not unvetted and not (waiting and _has_unchecked_leaks(workspace, study)):
        return
    announce("checking the stored corpora for flaws and leaks, once")
    with suppress(OSError, DamagedError):  # the workspace may be read-only, and a launch repairs damage
        for step in (each for each in unvetted if each.has_files or each.unvetted(view)):
            with suppress(DataError):  # a launch refuses it, and says why
                make([step])
        while unchecked := ready():
            make(unchecked)


def _is_stored_as_given(view: View, step: DataStep) -> bool:
    """Whether the same text was cleaned without `clean.detokenise`, as it was before that key."""
    if not isinstance(step, Cleaned | MonolingualText):
        return False
    return bool(view.find(replace(step, clean=step.clean.model_copy(update={"detokenise": False}), devs=None)))


def _has_unchecked_leaks(workspace: Workspace, study: Study) -> bool:
    editions = [(each.origin, each.edition) for each in launches(workspace)]
    return (study.origin, study.edition) not in editions and any(edition == 1 for _, edition in editions)


def outdated_transliterations(view: View, steps: Iterable[Step]) -> Iterator[DamagedError]:
    """Text that holds a revised letter. Once it is made again, its new digest restarts what was trained on it."""
    for step in steps:
        if isinstance(step, Transliterated) and (stored := view.find(step)):
            letters = revised_letters(step.source, step.target)
            if letters and stored.facts(CorpusRecord).transliteration < EDITION and _holds(view, step.corpus, letters):
                what = f"{stored.folder.address('')} has {step.source} letters that are now transliterated otherwise"
                yield DamagedError(what, stored.folder.path)


@patient
def _holds(view: View, corpus: Step, letters: str) -> bool:
    with naming_damage(view.workspace):
        sides = (shard.read(["source"])["source"] for shard in shards(view.get(corpus)))
        return any(pc.any(pc.match_substring_regex(side, f"[{letters}]")).as_py() for side in sides)
