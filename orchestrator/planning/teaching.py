"""What the students' teachers have to translate, and what came of it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from orchestrator.data.corpus_steps import HeldOut, Sampled, Staged
from orchestrator.data.synthetic_steps import Synthetic
from orchestrator.kinds.trial import PlannedTrial
from preprocess.ingest.downloads import local_path
from preprocess.ingest.sources import COMPRESSIONS
from results_store.storage.records import CorpusRecord, SyntheticRecord
from results_store.storage.step import Step, inputs_of
from results_store.storage.workspace import View
from trainables.steps import Translating
from trainables.teaching import TranslatingShard

_LINE_BYTES, _PACKED_LINE_BYTES = 150, 45
"""The size of a usual sentence in a file, and in a compressed one."""


def corpora_of(trial: PlannedTrial) -> list[Synthetic]:
    return [step for step in trial.synthetic_corpora() if isinstance(step, Synthetic)]


def shards_of(view: View, trial: PlannedTrial) -> list[TranslatingShard]:
    return [shard for corpus in corpora_of(trial) for shard in corpus.derived_inputs(view)]


def sentences_left(view: View, trials: Iterable[PlannedTrial]) -> Iterator[tuple[PlannedTrial, Translating, float]]:
    """The sentences that teachers have yet to translate for each student. What several can use counts once.

    The size of text that is not prepared yet is guessed from its files.
    """
    taken: dict[object, float] = defaultdict(float)
    missing = [(trial, each) for trial in trials for each in corpora_of(trial) if not view.find(each)]
    for trial, corpus in missing:
        whole = corpus.translations[0]
        alike = whole.model, corpus.texts, corpus.direction, corpus.decoding
        if shards := corpus.derived_inputs(view):
            count = float(sum(each.sentences for each in shards if not view.find(each)))
        else:
            count = sum(_guessed_lines(view, text.corpus) for text in corpus.texts)
            count = count if corpus.ratio == "all" else min(count, corpus.ratio * _guessed_lines(view, corpus.real))
        if count > taken[alike]:
            yield trial, whole, count - taken[alike]
            taken[alike] = count


def _guessed_lines(view: View, step: Step) -> float:
    if view.find(step):
        return view.facts(step, CorpusRecord).kept
    if isinstance(step, Staged):
        location = step.reading.source.locations[0]
        size = path.stat().st_size if (path := local_path(location)).is_file() else 0
        is_packed = location.member or location.name.endswith(COMPRESSIONS)
        return min(size / (_PACKED_LINE_BYTES if is_packed else _LINE_BYTES), getattr(step, "limit", None) or math.inf)
    read = set(inputs_of(step))  # a source with a weight has two roles
    lines = sum(_guessed_lines(view, each) for each in read if not isinstance(each, HeldOut))
    return min(lines, step.size) if isinstance(step, Sampled) else lines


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
                f"{corpus.place}: only {made.kept:,} of a teacher's {made.read:,} translations of {language} are of "
                f"use ({reasons}); train the parent for longer"
            )
