"""The training of a `fewshot` trial or a student, whether its parent was trained from scratch or is pretrained."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from orchestrator.data.pretrained.token_steps import fitted_vocabulary
from orchestrator.grid.experiment import Overrides
from orchestrator.grid.schema import Settings
from orchestrator.kinds.direction import directions
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.training_data import sampling_of
from orchestrator.kinds.trial import PlannedTrial
from results_store.storage.step import Step
from trainables.pretrained.steps import FineTuning, Pretrained
from trainables.registry import architecture_of
from trainables.settings import ModelSettings, TrainSettings
from trainables.steps import LanguagePair, Training

RECIPE = ("model", "tokeniser", "train", "lora")
"""The sections in which a fine-tuning and a training from scratch take nothing from each other."""
DEFAULTS: Mapping[str, Overrides] = {
    "train": {
        "warmup": 100,
        "eps": 1e-8,
        "label_smoothing": 0.1,
        "batch_tokens": 1024,
        "validate_every": 200,
        "patience": 5,
        "max_updates": 10_000,
        "clip_norm": 1,
        "stop_on": "chrf",
        "mix_lengths": False,
    }
}
_RATE, _ADAPTERS_RATE = 1e-4, 5e-4


class Course(NamedTuple):
    """What a child learns. The fields are those of a `Training`."""

    pairs: tuple[LanguagePair, ...]
    vocabulary: Step
    tags: tuple[str, ...]
    seed: int
    temperature: float
    examples: int | None


def without_recipe(grid: Settings) -> Settings:
    """The grid's settings for a pretrained model. The precision is a matter of hardware, and stays."""
    train = TrainSettings(**grid.train.model_dump(include={"precision"}, exclude_unset=True))
    fresh = {section: getattr(Settings(), section) for section in ("model", "tokeniser")}
    resources = grid.resources.model_copy(update={"engine": "auto"})
    return grid.model_copy(update={**fresh, "train": train, "resources": resources})


def with_recipe(settings: Settings, grid: Settings) -> Settings:
    """The settings that a student from scratch inherits from a pretrained teacher."""
    own = {section: getattr(grid, section) for section in (*RECIPE, "resources")}
    return settings.model_copy(update=own)


def vocabulary_for(expansion: Expansion, parent: PlannedTrial, corpora: Mapping[str, Step], direction: str) -> Step:
    """The parent's vocabulary, with what these corpora need once they are in its script."""
    assert parent.pretrained
    data, earlier = expansion.data, parent.model.vocabulary if isinstance(parent.model, FineTuning) else None
    ways = directions(direction, corpora, parent.target)
    text = tuple((way, data.in_script(corpora[way.language], way.language, parent.script)) for way in ways)
    return fitted_vocabulary(data, parent.pretrained, earlier, text, expansion.document.place(expansion.keys()))


def tags_with(parent: PlannedTrial, direction: str, languages: Iterable[str]) -> tuple[str, ...]:
    """The tags of a child that starts from this parent, and learns these languages."""
    inherited = parent.training.tags if parent.pairs else ()
    return tuple(dict.fromkeys([*inherited, *(() if direction == f"to-{parent.target}" else languages)]))


def training_of(
    expansion: Expansion, parent: PlannedTrial, settings: Settings, course: Course, *, continues: bool = True
) -> Training:
    if continues and parent.pretrained:
        return _fine_tuning(expansion, parent, settings, course)
    return Training(
        **course._asdict(),
        model=settings.model,
        train=settings.train,
        bleu=settings.bleu,
        parent=parent.model if continues else None,
        target=parent.target,
        sampling=sampling_of(expansion, settings, course.vocabulary.settings()["size"]),
        architecture=architecture_of(settings.resources.engine) if parent.pretrained else parent.training.architecture,
    )


def _fine_tuning(expansion: Expansion, parent: PlannedTrial, settings: Settings, course: Course) -> FineTuning:
    assert isinstance(parent.model, Pretrained | FineTuning)
    own = [f"{part}.{name}" for part in ("model", "tokeniser") for name in getattr(settings, part).model_fields_set]
    for setting in (each for each in [*own, "resources.engine"] if each != "model.dropout" and expansion.sets(each)):
        message = f"{setting} is for models that are trained from scratch, and this one is pretrained; remove it"
        raise expansion.document.error(expansion.keys_of(setting), message)
    train, rank = settings.train, settings.lora.rank
    if "lr" not in train.model_fields_set:
        train = train.model_copy(update={"lr": _ADAPTERS_RATE if rank else _RATE})
    return FineTuning(
        **course._asdict(),
        model=ModelSettings(),
        train=train,
        bleu=settings.bleu,
        parent=parent.model,
        target=parent.target,
        rank=rank,
        dropout=settings.model.dropout if "dropout" in settings.model.model_fields_set else None,
    )
