"""Making the data artifacts that are missing."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from orchestrator.data_steps import DataStep, Staged
from orchestrator.kinds.base import PlannedTrial
from preprocess.errors import DataError
from preprocess.work import Runner, Work, run_together
from results_store.step import Step, members
from results_store.workspace import View, Workspace

Wanted = Callable[[View], Iterable[Step]]
"""The steps that are needed, given what exists."""

_STAGES = {
    "staged": "reading sources",
    "corpus": "cleaning and transliterating",
    "leaks": "counting leaks",
    "words": "counting words",
    "vocabulary": "learning vocabularies",
    "token_ids": "writing token ids",
}


def needed_by(trials: Sequence[PlannedTrial]) -> Wanted:
    def wanted(view: View) -> Iterator[Step]:
        for trial in trials:
            yield from (trial.model, *trial.translations())
            yield from (step for evaluation in trial.evaluations for step in evaluation.leaks.values())
            # Whether the model is missing is known only once its data is.
            data = [step for step in closure([trial.model]) if isinstance(step, DataStep)]
            if not view.find(trial.model) and all(map(view.find, data)):
                yield from (pair.token_ids for pair in trial.model.pairs)

    return wanted


def closure(steps: Iterable[Step]) -> list[Step]:
    """These steps and all that they are made from."""
    found: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in found:
            found[step] = None
            for group in step.inputs().values():
                for member in members(group):
                    visit(member)

    for step in steps:
        visit(step)
    return list(found)


def sources_of(steps: Iterable[Step]) -> list[Staged]:
    return [step for step in closure(steps) if isinstance(step, Staged)]


def stage_sources(workspace: Workspace, sources: Iterable[Staged]) -> None:
    """Needs no Ray, so that a bad file is reported at once."""
    view, problems = workspace.view(), []
    for step in sources:
        try:
            if not view.find(step):
                run_together([_make(step, view)], runner=list)
        except DataError as error:
            problems.append(str(error))
    if problems:
        raise DataError("\n".join(problems))


def ready_steps(view: View, wanted: Wanted) -> list[DataStep]:
    """The missing data steps whose inputs exist, one for each fingerprint."""
    missing = (step for step in closure(wanted(view)) if isinstance(step, DataStep) and not view.find(step))
    return list({fingerprint: step for step in missing if (fingerprint := view.fingerprint(step))}.values())


def prepare(workspace: Workspace, wanted: Wanted, runner: Runner, announce: Callable[[str], None]) -> None:
    while steps := ready_steps(view := workspace.view(), wanted):
        announce(", ".join(dict.fromkeys(_STAGES[step.kind] for step in steps)))
        run_together([_make(step, view) for step in steps], runner)


def _make(step: DataStep, view: View) -> Work[None]:
    try:
        with view.attempt(step) as attempt:
            yield from step.make(view, attempt)
    except DataError as error:
        raise DataError(f"{step.place}: {error}" if hasattr(step, "place") else str(error)) from None
