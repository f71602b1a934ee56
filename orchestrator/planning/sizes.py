"""How large a trial's models are. A pretrained one's size is known once the workspace has pinned it."""

from collections.abc import Iterator
from typing import NamedTuple

from orchestrator.kinds.trial import PlannedTrial
from orchestrator.planning.teaching import corpora_of
from results_store.storage.step import Step
from results_store.storage.workspace import View
from results_store.studies.trial import is_pretrained, known_pin
from trainables.hardware.memory import pretrained_in, way_to_fit
from trainables.pretrained.steps import FineTuning
from trainables.steps import Ensembling, Model, Training

_GUESSED_PIECES = {"char": 300, "bytes": 261, "auto": 8000}


class Demand(NamedTuple):
    """The least memory that some work on a pretrained model takes."""

    work: str
    bytes: float
    remedy: str


def tokens(model: Training) -> int:
    """The size of the vocabulary of a model that is trained from scratch."""
    settings = model.vocabulary.settings()
    pieces = _GUESSED_PIECES.get(settings["size"], settings["size"]) + settings.get("extend", 0)
    return pieces + 1 + len(model.tags)


def trained_parameters(view: View, model: Training) -> int:
    """The weights that a training changes and stores, or 0 while that is unknown."""
    if not isinstance(model, FineTuning):
        return model.model.parameters(tokens(model))
    if not (pin := known_pin(view, model)):
        return 0
    # A square matrix's two adapters have this share of its weights, and those of a wider one have less.
    return pin.parameters * 2 * model.rank // pin.dim if model.rank else pin.parameters


def token_operations(view: View, model: Model) -> float:
    """Training on a token takes six for each weight that multiplies it. An ensemble counts all that it may have."""
    if isinstance(model, Ensembling):
        return sum(token_operations(view, each.model) for each in model.members)
    if is_pretrained(model):
        return 6.0 * _published_parameters(view, model)
    assert isinstance(model, Training)
    return 6.0 * model.model.model_copy(update={"share_embeddings": True}).parameters(tokens(model))


def pretrained_models(trial: PlannedTrial) -> list[Step]:
    """Those that the trial's workers may load: its own, its members or its teachers."""
    return [each for model in (trial.model, *_teachers(trial)) for each in pretrained_in(model)]


def is_sized(view: View, trial: PlannedTrial) -> bool:
    return all(known_pin(view, each) for each in pretrained_models(trial))


def demands(view: View, trial: PlannedTrial) -> Iterator[Demand]:
    """A weight takes 4 bytes. One that is trained takes 12 more, for its gradient and Adam's two moments."""
    is_untrained = trial.trains and not view.find(trial.model)
    for model in (trial.model, *(_teachers(trial) if is_untrained else ())):
        if sizes := sorted(_published_parameters(view, each) for each in pretrained_in(model)):
            is_chosen = isinstance(model, Ensembling) and model.choice  # no more is sure than that it has a member
            count = sizes[0] if is_chosen else sum(sizes)
            work = f"translating with {count / 1e6:,.0f} million parameters"
            yield Demand(work, 4 * count, way_to_fit(model, trains=False))
    if is_untrained and isinstance(model := trial.model, FineTuning):
        count, trained = _published_parameters(view, model), trained_parameters(view, model)
        needed = 4 * count + 16 * trained if model.rank else 16 * count
        yield Demand(f"fine-tuning {count / 1e6:,.0f} million parameters", needed, way_to_fit(model, trains=True))


def _teachers(trial: PlannedTrial) -> list[Model]:
    return [corpus.translations[0].model for corpus in corpora_of(trial)]


def _published_parameters(view: View, model: Step) -> int:
    return pin.parameters if (pin := known_pin(view, model)) else 0
