"""The same work done by fairseq's own code, for the engine to be compared with, and models to do it on."""

from types import SimpleNamespace

import numpy as np
import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.data.language_pair_dataset import collate
from fairseq.utils import apply_to_sample

from preprocess.tokens.vocabulary import EOS, PAD
from trainables.hardware.loss_scale import LossScale
from trainables.settings import ModelSettings
from trainables.training.updater import Updater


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


def tiny(**changes):
    return ModelSettings(
        **{"layers": 2, "dim": 32, "ffn": 48, "heads": 4, "dropout": 0, "attention_dropout": 0} | changes
    )


def new_updater(model, settings, device, seed, log=print, loss_scale=None):
    return Updater(model, settings, device, seed, log, loss_scale or LossScale())


def random_pairs(vocabulary, count, seed, longest=30):
    chance = np.random.default_rng(seed)
    return [
        tuple(chance.integers(4, len(vocabulary.pieces), chance.integers(1, longest)) for _ in range(2))
        for _ in range(count)
    ]


def flat(tensors):
    return torch.cat([tensor.detach().flatten() for tensor in tensors])
