"""Stored text that an earlier edition of the transliteration tables wrote wrongly."""

from collections.abc import Iterable, Iterator

import pyarrow.compute as pc

from orchestrator.data.script_steps import Switched, Transliterated
from orchestrator.data.step import naming_damage, shards
from preprocess.text.transliteration import EDITION, revised_letters
from results_store.errors import DamagedError
from results_store.storage.outages import patient
from results_store.storage.records import CorpusRecord
from results_store.storage.step import Step
from results_store.storage.workspace import View


def outdated_transliterations(view: View, steps: Iterable[Step]) -> Iterator[DamagedError]:
    """Only where the text holds a revised letter. Once it is made again, its digest restarts what was trained on it."""
    for step in steps:
        if isinstance(step, Transliterated | Switched) and (stored := view.find(step)):
            letters = revised_letters(step.source, step.target)
            if letters and stored.facts(CorpusRecord).transliteration < EDITION and _holds(view, step.corpus, letters):
                what = f"{stored.folder.address('')} has {step.source} letters that are now transliterated otherwise"
                yield DamagedError(what, stored.folder.path)


@patient
def _holds(view: View, corpus: Step, letters: str) -> bool:
    with naming_damage(view.workspace):
        sides = (shard.read(["source"])["source"] for shard in shards(view.get(corpus)))
        return any(pc.any(pc.match_substring_regex(side, f"[{letters}]")).as_py() for side in sides)
