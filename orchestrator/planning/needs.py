"""The data that trials need."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from orchestrator.data.prepare import Wanted
from orchestrator.kinds.trial import PlannedTrial
from preprocess.corpus.leaks import FEWEST_DEV
from preprocess.errors import DataError
from results_store.storage.records import CorpusRecord
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.contests import Contest
from results_store.studies.sentences import given_set
from results_store.studies.study import Trial


def needed_by(trials: Sequence[PlannedTrial], outside: Sequence[Trial] = (), owing: Collection[str] = ()) -> Wanted:
    """`outside` are trials without a model. Those `owing` a rung its score train even if they have finished."""

    def wanted(view: View) -> Iterator[Step]:
        for given in outside:
            yield from (*given.result_steps(), *(evaluation.held_out for evaluation in given.evaluations))
        for trial in trials:
            yield from (*trial.result_steps(), *trial.token_counts.values())
            yield from (step for evaluation in trial.evaluations for step in evaluation.leaks.values())
            # Whether the model is missing is known only once its data is.
            data = [trial.model.vocabulary, *(step for pair in trial.model.pairs for step in (pair.train, pair.dev))]
            if all(map(view.find, data)) and (trial.name in owing or not view.find(trial.model)):
                yield from (pair.token_ids for pair in trial.model.pairs)

    return wanted


def check_dev_sets(view: View, trials: Iterable[PlannedTrial], contests: Iterable[Contest]) -> None:
    """Refuse a choice by a dev set that the test sets have emptied. A model that is only tested makes none."""
    judged = {name for contest in contests if contest.best for each in contest.entrants for name in each.judged}
    is_empty = cache(lambda dev: (found := view.find(dev)) is not None and not found.facts(CorpusRecord).kept)
    for trial in trials:
        sets = [(pair.language, pair.dev) for pair in trial.model.pairs]
        if trial.name in judged:
            sets += [(each.language, given_set(each.dev)) for each in trial.evaluations if each.dev]
        for language in (language for language, dev in sets if is_empty(dev)):
            raise DataError(
                f'experiment "{trial.experiment}" chooses by the dev set of {language}, but test sets share over half '
                f"of it and leave under {FEWEST_DEV} pairs; give {language} a `dev` of other sentences, or split one "
                "off with `holdout`"
            )


def check_examples(view: View, trials: Iterable[PlannedTrial]) -> None:
    for trial in trials:
        examples, pair = trial.model.examples, trial.model.pairs[0]
        if examples and (corpus := view.find(pair.train)) and examples > (kept := corpus.facts(CorpusRecord).kept):
            raise DataError(
                f'experiment "{trial.experiment}" asks for {examples} examples, but {pair.language} has {kept} clean '
                "training pairs; ask for fewer, or for all"
            )
