"""The data that trials need."""

from collections.abc import Iterable, Iterator, Sequence

from orchestrator.data.prepare import Wanted
from orchestrator.kinds.trial import PlannedTrial
from preprocess.errors import DataError
from results_store.storage.records import CorpusRecord
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.study import Trial


def needed_by(trials: Sequence[PlannedTrial], outside: Sequence[Trial] = ()) -> Wanted:
    """`outside` are trials without a model."""

    def wanted(view: View) -> Iterator[Step]:
        for given in outside:
            yield from (*given.result_steps(), *(evaluation.held_out for evaluation in given.evaluations))
        for trial in trials:
            yield from (*trial.result_steps(), *trial.token_counts.values())
            yield from (step for evaluation in trial.evaluations for step in evaluation.leaks.values())
            # Whether the model is missing is known only once its data is.
            data = [trial.model.vocabulary, *(step for pair in trial.model.pairs for step in (pair.train, pair.dev))]
            if all(map(view.find, data)) and not view.find(trial.model):
                yield from (pair.token_ids for pair in trial.model.pairs)

    return wanted


def check_examples(view: View, trials: Iterable[PlannedTrial]) -> None:
    for trial in trials:
        examples, pair = trial.model.examples, trial.model.pairs[0]
        if examples and (corpus := view.find(pair.train)) and examples > (kept := corpus.facts(CorpusRecord).kept):
            raise DataError(
                f'experiment "{trial.experiment}" asks for {examples} examples, but {pair.language} has {kept} clean '
                "training pairs; ask for fewer, or for all"
            )
