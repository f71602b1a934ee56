"""Making the data artifacts that are missing."""

from collections.abc import Callable, Iterable, Sequence

from orchestrator.data.corpus_steps import Staged
from orchestrator.data.step import DataStep, naming_damage
from preprocess.errors import DataError
from preprocess.work import Runner, Work, run_together
from results_store.storage.outages import patient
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
    "evaluation": "reading other systems' outputs",
}


def sources_of(steps: Iterable[Step]) -> list[Staged]:
    return [step for step in closure(steps) if isinstance(step, Staged)]


def ready_steps(view: View, wanted: Wanted) -> list[DataStep]:
    """The missing data steps whose inputs exist, one for each fingerprint."""
    missing = (step for step in closure(wanted(view)) if isinstance(step, DataStep) and not view.find(step))
    return list({fingerprint: step for step in missing if (fingerprint := view.fingerprint(step))}.values())


def prepare(workspace: Workspace, wanted: Wanted, runner: Runner, announce: Callable[[str], None]) -> None:
    view = workspace.view()
    while steps := ready_steps(view.look_again(), wanted):
        make_steps(view, steps, runner, announce)


@patient
def make_steps(view: View, steps: Sequence[DataStep], runner: Runner, announce: Callable[[str], None]) -> None:
    announce(", ".join(dict.fromkeys(_STAGES[step.kind] for step in steps)))
    view.look_again()  # after an outage, some are made already
    with naming_damage(view.workspace):
        run_together([_make(step, view) for step in steps if not view.find(step)], runner)


def _make(step: DataStep, view: View) -> Work[None]:
    try:
        with view.attempt(step) as attempt:
            yield from step.make(view, attempt)
    except DataError as error:
        raise DataError(f"{step.place}: {error}" if hasattr(step, "place") else str(error)) from None
