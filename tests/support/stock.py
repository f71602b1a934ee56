"""The same work done by fairseq's own code, for the engine to be compared with, and models to do it on."""

from types import SimpleNamespace
from unittest.mock import ANY

import numpy as np
import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.data.language_pair_dataset import collate
from fairseq.sequence_generator import SequenceGenerator
from fairseq.utils import apply_to_sample

from preprocess.tokens.vocabulary import EOS, PAD
from results_store.direction import Direction
from trainables.decoding.engine_translator import EngineTranslator
from trainables.engines.choice import open_engine
from trainables.engines.engine import Blueprint
from trainables.hardware.device import CPU, Device
from trainables.settings import ModelSettings, TrainSettings
from trainables.stopping import never_stop
from trainables.training.loss_scale import LossScale
from trainables.training.updater import Updater

ON_CPU = Device(CPU, "fp32")
INTO_ENGLISH = Direction("hi", "en")


def stock_sample(model, pairs):
    tag = len(model.encoder.dictionary) - 1
    items = [
        {
            "id": n,
            "source": torch.tensor([tag, *map(int, source), EOS]),
            "target": torch.tensor([*map(int, target), EOS]),
        }
        for n, (source, target) in enumerate(pairs)
    ]
    device = next(model.parameters()).device
    return apply_to_sample(lambda tensor: tensor.to(device), collate(items, PAD, EOS))


def stock_loss(model, pairs, smoothing):
    """The summed loss, and the count that fairseq divides its gradient by."""
    task = SimpleNamespace(target_dictionary=model.decoder.dictionary)
    loss, tokens, _ = LabelSmoothedCrossEntropyCriterion(task, False, smoothing)(model, stock_sample(model, pairs))
    return loss, tokens


def stock_hypotheses(engine, sources, settings):
    """What fairseq's generator finds for each sentence alone: texts and scores, best first."""
    model, vocabulary = engine.network, engine.blueprint.vocabulary
    limit = {"max_len_a": settings.max_length_ratio, "max_len_b": settings.max_length_extra}
    limit |= {"no_repeat_ngram_size": settings.no_repeat}
    generator = SequenceGenerator(
        [model], model.decoder.dictionary, settings.beam, len_penalty=settings.length_penalty, **limit
    )
    if blocker := generator.repeat_ngram_blocker:
        # Without its CUDA extension, fairseq's blocker takes the padding for the last tokens, and so forbids nothing.
        block = blocker._no_repeat_ngram
        blocker.forward = lambda tokens, *rest: block(tokens[:, : rest[-1] + 1], *rest)
    found = (generator.generate([model], stock_sample(model, [(ids, [])]))[0] for ids in vocabulary.encode(sources))
    return [
        [
            (*vocabulary.decode([each["tokens"].tolist()]), pytest.approx(each["score"].item(), abs=1e-4), ANY, ANY)
            for each in own
        ]
        for own in found
    ]


def tiny(**changes):
    return ModelSettings(
        **{"layers": 2, "dim": 32, "ffn": 48, "heads": 4, "dropout": 0, "attention_dropout": 0} | changes
    )


def new_engine(settings, vocabulary, device=ON_CPU, seed=0, languages=(), log=print):
    return open_engine(Blueprint(settings, vocabulary, languages), device, seed, log)


def new_updater(engine, settings=None, seed=1, loss_scale=None):
    return Updater(engine, settings or TrainSettings(), seed, loss_scale or LossScale())


def gradients_of(engine, *batches):
    """The loss, and a copy of the gradients."""
    loss, gradients = new_updater(engine).gradients(batches, 0)
    return loss, [each.clone() for each in gradients]


def translator_of(engine):
    return EngineTranslator(engine, [], never_stop)


def random_pairs(vocabulary, count, seed, longest=30):
    chance = np.random.default_rng(seed)
    return [
        tuple(chance.integers(4, len(vocabulary.pieces), chance.integers(1, longest)) for _ in range(2))
        for _ in range(count)
    ]


def flat(tensors):
    return torch.cat([tensor.detach().flatten() for tensor in tensors])
