"""What a training starts from: enough memory, its stream of batches, and its parent's weights."""

from collections.abc import Sequence

import torch
from torch import Tensor

from preprocess.tokens.extension import origins
from preprocess.tokens.resegmenting import Resegmenter
from preprocess.tokens.vocabulary import SPECIALS
from results_store.storage.records import ModelRecord
from results_store.storage.workspace import View
from trainables.engines.choice import open_engine
from trainables.engines.engine import Blueprint, Engine, Log, ScratchEngine, Tokens
from trainables.engines.weights import Weights, set_weights
from trainables.errors import TrialError
from trainables.hardware.device import Device
from trainables.pretrained.steps import FineTuning
from trainables.steps import Training
from trainables.stored import load_token_ids, load_vocabulary, load_weights
from trainables.training.sampler import Corpus, ReversedCorpus, Sampler

_BYTES_PER_PARAMETER = 16  # a weight, its gradient and Adam's two moments


def starting_engine(
    step: Training, view: View, marks: Sequence[str], device: Device, log: Log, *, is_resumed: bool
) -> Engine:
    """Its weights are new or the parent's, unless it `is_resumed` and they are to be overwritten."""
    if isinstance(step, FineTuning):
        from trainables.pretrained.loading import start_fine_tuning

        return start_fine_tuning(step, view, marks, device, log)
    blueprint = Blueprint(step.model, load_vocabulary(view.get(step.vocabulary)), step.tags, step.architecture, marks)
    check_room(blueprint, device)
    engine = open_engine(blueprint, device, step.seed, log)
    if isinstance(step.parent, Training) and not is_resumed:
        set_weights(engine.network, inherited_weights(step, step.parent, view, engine))
    return engine


def check_room(blueprint: Blueprint, device: Device) -> None:
    """Refuse a model that no smaller batch and no waiting could fit."""
    parameters = blueprint.settings.parameters(len(blueprint.tokens))
    if (needed := parameters * _BYTES_PER_PARAMETER) > device.memory:
        size = f"training {parameters / 1e6:,.0f} million parameters takes over {needed / 1e9:,.1f} GB"
        raise TrialError(f"{size}, and {device.lack()}")


def corpora_of(step: Training, view: View) -> list[Corpus]:
    stored = {ids: load_token_ids(view.get(ids)) for ids in {pair.token_ids for pair in step.pairs}}
    return [
        ReversedCorpus(stored[pair.token_ids], pair.output.tag) if pair.output else stored[pair.token_ids]
        for pair in step.pairs
    ]


def marks_of(step: Training, view: View, corpora: Sequence[Corpus]) -> list[str]:
    """The parent's marks, and then those that only the model's own data has."""
    inherited = view.get(step.parent).facts(ModelRecord).marks if isinstance(step.parent, Training) else []
    own = {treatment.tag for corpus in corpora for treatment in corpus.treatments if treatment.tag}
    return [*inherited, *sorted(own.difference(inherited))]


def sampler_of(step: Training, corpora: Sequence[Corpus], tokens: Tokens) -> Sampler:
    resegmenter = (
        Resegmenter(tokens.vocabulary, step.sampling) if step.sampling and isinstance(tokens, Blueprint) else None
    )
    marks = {mark: number for number, mark in enumerate(tokens.marks, tokens.first_mark)}
    drawing = (step.temperature, step.train.batch_tokens, step.seed, step.examples)
    return Sampler(corpora, *drawing, resegmenter, marks, step.train.mix_lengths, tokens.positions)


def inherited_weights(step: Training, parent: Training, view: View, engine: ScratchEngine) -> Weights:
    old, tags = load_vocabulary(view.get(parent.vocabulary)), step.tags[len(parent.tags) :]
    weights, sources = load_weights(view.get(parent)), origins(old, engine.blueprint.vocabulary)
    marks = len(view.get(parent).facts(ModelRecord).marks), len(engine.blueprint.marks)
    tag_rows = [*map(parent.tag_for, tags)]
    return {
        name: with_new_rows(weight, len(old.pieces), sources, tag_rows, marks) if name in engine.by_token else weight
        for name, weight in weights.items()
    }


def with_new_rows(
    matrix: Tensor, pieces: int, sources: Sequence[Sequence[int]], tags: Sequence[int], marks: tuple[int, int]
) -> Tensor:
    """Grow the embeddings of a parent with so many `pieces`. A new piece gets the mean of its `sources`, or of all.

    `tags` has, for each new tag, the place of the parent's tag that it starts as. `marks` counts the parent's
    marks and the child's. A new one starts as the mean of all pieces.
    """
    old, old_tags, old_marks = matrix.tensor_split([pieces, len(matrix) - marks[0]])
    mean = old[len(SPECIALS) :].mean(0, keepdim=True)
    new = (old[list(ids)].mean(0, keepdim=True) if ids else mean for ids in sources)
    return torch.cat([old, *new, old_tags, old_tags[list(tags)], old_marks, mean.expand(marks[1] - marks[0], -1)])
