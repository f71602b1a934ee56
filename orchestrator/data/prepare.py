"""Making the data artifacts that are missing."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from orchestrator.data.corpus_steps import Staged
from orchestrator.data.step import DataStep, naming_damage
from orchestrator.kinds.base import PlannedTrial
from preprocess.errors import DataError
from preprocess.work import Runner, Work, run_together
from results_store.storage.outages import patient
from results_store.storage.records import CorpusRecord
from results_store.storage.step import Step, closure
from results_store.storage.workspace import View, Workspace

Wanted = Callable[[View], Iterable[Step]]
"""The steps that are needed, given what exists."""

_STAGES = {
    "staged": "reading sources",
    "corpus": "cleaning and transliterating",
    "leaks": "counting leaks",
    "words": "counting words",
    "vocabulary": "learning vocabularies",
    "token_counts": "measuring overlap",
    "token_ids": "writing token ids",
}


def needed_by(trials: Sequence[PlannedTrial]) -> Wanted:
    def wanted(view: View) -> Iterator[Step]:
        for trial in trials:
            yield from (*trial.result_steps(), *trial.token_counts.values())
            yield from (step for evaluation in trial.evaluations for step in evaluation.leaks.values())
            # Whether the model is missing is known only once its data is.
            data = [trial.model.vocabulary, *(step for pair in trial.model.pairs for step in (pair.train, pair.dev))]
            if all(map(view.find, data)) and not view.find(trial.model):
                yield from (pair.token_ids for pair in trial.model.pairs)

    return wanted


def sources_of(steps: Iterable[Step]) -> list[Staged]:
    return [step for step in closure(steps) if isinstance(step, Staged)]


def check_examples(view: View, trials: Iterable[PlannedTrial]) -> None:
    for trial in trials:
        examples, pair = trial.model.examples, trial.model.pairs[0]
        if examples and (corpus := view.find(pair.train)) and examples > (kept := corpus.facts(CorpusRecord).kept):
            raise DataError(
                f'experiment "{trial.experiment}" asks for {examples} examples, but {pair.language} has {kept} clean '
                "training pairs; ask for fewer, or for all"
            )


def ready_steps(view: View, wanted: Wanted) -> list[DataStep]:
    """The missing data steps whose inputs exist, one for each fingerprint."""
    missing = (step for step in closure(wanted(view)) if isinstance(step, DataStep) and not view.find(step))
    return list({fingerprint: step for step in missing if (fingerprint := view.fingerprint(step))}.values())


def prepare(workspace: Workspace, wanted: Wanted, runner: Runner, announce: Callable[[str], None]) -> None:
    @patient
    def make_ready_steps() -> bool:
        if steps := ready_steps(view := workspace.view(), wanted):
            announce(", ".join(dict.fromkeys(_STAGES[step.kind] for step in steps)))
            run_together([_make(step, view) for step in steps], runner)
        return bool(steps)

    with naming_damage(workspace):
        while make_ready_steps():
            pass


def _make(step: DataStep, view: View) -> Work[None]:
    try:
        with view.attempt(step) as attempt:
            yield from step.make(view, attempt)
    except DataError as error:
        raise DataError(f"{step.place}: {error}" if hasattr(step, "place") else str(error)) from None
