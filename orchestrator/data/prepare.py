"""Making the text steps that are missing."""

from collections.abc import Iterable, Sequence

from orchestrator.data.corpus_steps import Staged
from orchestrator.data.step import DataStep, naming_damage
from preprocess.errors import DataError
from preprocess.work import Runner, Work, run_together
from results_store.storage.outages import patient
from results_store.storage.step import MODEL_FILES, PIN, Step, closure
from results_store.storage.workspace import View

_STAGES = {
    "staged": "reading sources",
    PIN: "fetching pretrained models",
    MODEL_FILES: "storing pretrained models",
    "corpus": "cleaning and transliterating",
    "leaks": "counting leaks",
    "words": "counting words",
    "vocabulary": "learning vocabularies",
    "token_counts": "measuring overlap",
    "token_ids": "writing token ids",
    "evaluation": "storing translations that need no model",
}


def sources_of(steps: Iterable[Step]) -> list[Staged]:
    return [step for step in closure(steps) if isinstance(step, Staged)]


def ready_text_steps(view: View, missing: Iterable[Step]) -> list[DataStep]:
    """The text steps among these whose inputs are stored, one for each fingerprint."""
    ready = (step for step in missing if isinstance(step, DataStep) and view.is_ready(step))
    return list({view.fingerprint(step): step for step in ready}.values())


def stage_name(steps: Iterable[DataStep]) -> str:
    return ", ".join(dict.fromkeys(_STAGES[step.kind] for step in steps))


@patient
def make_steps(view: View, steps: Sequence[DataStep], runner: Runner) -> None:
    view.look_again()  # after an outage, some are made already
    with naming_damage(view.workspace):
        run_together([_make(step, view) for step in steps if not view.find(step)], runner)


def _make(step: DataStep, view: View) -> Work[None]:
    try:
        with view.attempt(step) as attempt:
            yield from step.make(view, attempt)
    except DataError as error:
        raise DataError(f"{step.place}: {error}" if hasattr(step, "place") else str(error)) from None
