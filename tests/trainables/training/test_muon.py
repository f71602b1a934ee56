"""Muon, and the cool-down schedule."""

import pytest
import torch

from tests.support.stock import new_engine, new_updater, random_pairs, tiny
from trainables.hardware.device import Device
from trainables.settings import TrainSettings
from trainables.training.optimisers.adam import Adam, learning_rate
from trainables.training.optimisers.muon import orthogonalised


def test_the_layers_matrices_move_as_under_torchs_muon_and_the_rest_as_under_adam(vocabulary, device):
    settings = TrainSettings(lr=1e-2, warmup=0, weight_decay=3, optimiser="muon")
    engines = [new_engine(tiny(), vocabulary, Device(device, "fp32"), seed=5) for _ in range(3)]
    (ours, theirs, start), updater = (each.network for each in engines), new_updater(engines[0], settings)
    adam = Adam(list(theirs.parameters()), settings)
    is_matrix = [
        each.ndim == 2 and "embed" not in name and "output" not in name for name, each in ours.named_parameters()
    ]
    matrices = [each for each, chosen in zip(theirs.parameters(), is_matrix, strict=True) if chosen]
    muon = torch.optim.Muon(matrices, weight_decay=3, adjust_lr_fn="match_rms_adamw")
    for done in range(4):
        _, gradients = updater.gradients([random_pairs(vocabulary, 24, seed=done)], done)
        for parameter, gradient in zip(theirs.parameters(), gradients, strict=True):
            parameter.grad = gradient / 300
        muon.param_groups[0]["lr"] = learning_rate(settings, done)
        muon.step()
        adam.step(
            [None if chosen else each.clone() for each, chosen in zip(gradients, is_matrix, strict=True)], 300, done
        )
        updater.optimiser.step(gradients, 300, done)
    for chosen, own, other, first in zip(
        is_matrix, *(each.parameters() for each in (ours, theirs, start)), strict=True
    ):
        assert (own - other).norm() <= (0.05 if chosen else 0) * (other - first).norm()  # torch's rounds to bf16


def test_a_faded_row_gives_no_denormal_numbers():
    matrices = torch.randn(2, 8, 16, generator=torch.Generator().manual_seed(0))
    matrices[:, 3] *= 1e-39
    result = orthogonalised(matrices)
    assert not result[:, 3].any()
    assert 0.6 < torch.linalg.svdvals(result)[:, :7].min() < torch.linalg.svdvals(result).max() < 1.25


def test_a_cooldown_rises_stays_and_falls_to_zero():
    settings = TrainSettings(lr=1, warmup=10, max_updates=100, schedule="cooldown")
    rates = [learning_rate(settings, done) for done in (0, 5, 10, 60, 80, 99)]
    assert rates == pytest.approx([0, 0.5, 1, 1, 0.5, 0.025])
