"""What the students' teachers have to translate, and what came of it."""

from collections.abc import Iterable, Iterator

from orchestrator.data.synthetic_steps import Synthetic
from orchestrator.kinds.trial import PlannedTrial
from results_store.storage.records import SyntheticRecord
from results_store.storage.workspace import View
from results_store.studies.synthetic import synthetic_corpora
from trainables.teaching import TranslatingShard


def corpora_of(trial: PlannedTrial) -> list[Synthetic]:
    return [step for step in synthetic_corpora(trial) if isinstance(step, Synthetic)]


def shards_of(view: View, trial: PlannedTrial) -> list[TranslatingShard]:
    return [shard for corpus in corpora_of(trial) for shard in corpus.derived_inputs(view)]


def synthetic_warnings(view: View, trials: Iterable[PlannedTrial]) -> Iterator[str]:
    """Say where a student that is yet to be trained gets much less than it asks for."""
    for corpus in (each for trial in trials for each in corpora_of(trial) if not view.find(trial.model)):
        taken, language = sum(each.sentences for each in corpus.derived_inputs(view)), corpus.direction.source
        if taken and taken < (wanted := corpus.wanted(view) or 0):
            yield (
                f"{corpus.place}: synthetic.ratio {corpus.ratio:g} asks for {wanted:,} sentences of {language}, but "
                f"there are {taken:,}; it takes them all"
            )
        if view.find(corpus) and (made := view.facts(corpus, SyntheticRecord)).kept < made.read / 2:
            reasons = ", ".join(f"{count:,} {why}" for why, count in made.dropped.items())
            yield (
                f"{corpus.place}: only {made.kept:,} of a teacher's {made.read:,} translations of {language} are of use "
                f"({reasons}); train the parent for longer"
            )
