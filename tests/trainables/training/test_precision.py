"""What `auto` chooses, and fp16's loss scaling."""

import copy
from contextlib import closing, suppress
from itertools import count, islice

import numpy as np
import pytest
import torch
from fairseq.dataclass.configs import CommonConfig, DistributedTrainingConfig, OptimizationConfig
from fairseq.optim.adam import FairseqAdamConfig
from fairseq.optim.dynamic_loss_scaler import DynamicLossScaler
from fairseq.optim.fp16_optimizer import FP16Optimizer
from omegaconf import OmegaConf

from results_store.storage.records import ModelRecord
from tests.support.stock import flat, new_updater, random_pairs, stock_loss, tiny
from tests.trainables.training.test_stopping import outcome, trainer_of, training
from trainables.engines.precision import Ability, automatic
from trainables.engines.tuned.engine import TunedEngine
from trainables.engines.weights import copy_weights, set_weights
from trainables.errors import TrialError
from trainables.hardware.device import Device
from trainables.settings import TrainSettings
from trainables.training.loss_scale import LossScale
from trainables.training.optimisers.adam import learning_rate

PLAIN, NATIVE, NO_COMPILER = Ability(None, False, None), Ability(None, True, None), Ability(None, True, "no cc")


@pytest.mark.parametrize(
    ("nodes", "cuda", "dim", "tuned", "expected"),
    [
        ([NATIVE], False, 64, True, "fp32"),
        ([NATIVE], False, 128, True, "bf16"),
        ([NATIVE], False, 256, False, "fp32"),
        ([NATIVE], False, 512, False, "bf16"),
        ([NATIVE, NO_COMPILER], False, 256, True, "fp32"),
        ([NATIVE, PLAIN], False, 512, True, "fp32"),
        ([NATIVE], True, 64, True, "bf16"),
        ([NATIVE, PLAIN], True, 512, True, "fp16"),
    ],
)
def test_auto_follows_the_processor_and_the_model(nodes, cuda, dim, tuned, expected):
    assert automatic({f"node {n}": each for n, each in enumerate(nodes)}, cuda, dim, tuned)[0] == expected


def test_the_scale_rises_and_falls_as_fairseqs():
    ours, theirs, values = LossScale(), DynamicLossScaler(128, scale_window=8), set()
    for overflows in np.random.default_rng(0).poisson(0.08, 400):
        ours.succeeded([*ours.tries()][overflows], accumulate=2048)
        for norm in [*[float("inf")] * overflows, 1.0]:
            with suppress(OverflowError):
                theirs.check_overflow(norm)
                theirs.update()
        assert ours.value == theirs.loss_scale
        values.add(ours.value)
    assert min(values) < 128 < max(values)


def test_updates_in_fp16_are_those_of_fairseqs_fp16_optimiser(vocabulary, build):
    settings, scale = TrainSettings(lr=2e-3, warmup=0, eps=1e-4, clip_norm=1), LossScale(value=2**16)
    updater = new_updater(engine := build(tiny(), "fp16", seed=5), settings, loss_scale=scale)
    ours, theirs = engine.network, copy.deepcopy(engine.network).half()
    set_weights(ours, copy_weights(theirs))
    start = flat(ours.parameters())
    options = {
        "common": CommonConfig(fp16=True, fp16_init_scale=2**16, fp16_no_flatten_grads=True),
        "distributed_training": DistributedTrainingConfig(distributed_world_size=1),
        "optimization": OptimizationConfig(update_freq=[2]),
        "optimizer": FairseqAdamConfig("adam", (0.9, 0.98), 1e-4, use_old_adam=True, tpu=False, lr=[0.0]),
    }
    stock = FP16Optimizer.build_optimizer(OmegaConf.create(options), [*theirs.parameters()])
    for done in range(5):
        pairs = random_pairs(vocabulary, 12, seed=done)
        loss = updater.update([pairs], done)
        while True:  # as fairseq's trainer, but with the same batch again after an overflow
            stock.zero_grad()
            expected, tokens = stock_loss(theirs, pairs, 0.2)
            stock.backward(expected)
            stock.multiply_grads(1 / tokens)
            with suppress(OverflowError):
                stock.clip_grad_norm(1)
                break
        stock.set_lr(learning_rate(settings, done))
        stock.step()
        assert loss.item() == pytest.approx(expected.item(), rel=2e-3)
    assert stock.scaler.loss_scale / 2 <= scale.value < 2**16
    moved = flat(stock.fp32_params) - start
    assert (flat(ours.parameters()) - start - moved).norm() < 0.05 * moved.norm()


def test_a_batch_that_overflows_in_the_forward_pass_is_skipped_and_changes_nothing(vocabulary, build):
    sound, rare = [(np.array([5, 6]), np.array([7]))], [(np.array([9]), np.array([7]))]

    def updated(*batches):
        updater = new_updater(engine := build(tiny(layers=1), "fp16"), TrainSettings(lr=1e-3, warmup=0))
        engine.network.encoder.embed_tokens.weight.data[9] = torch.inf
        made = [updater.update([pairs], done=0) is not None for pairs in batches]
        return made, updater.loss_scale, flat(engine.network.parameters())

    (made, scale, weights), (_, wanted_scale, wanted) = updated(rare, rare, sound), updated(sound)
    assert (made, scale) == ([False, False, True], wanted_scale)
    torch.testing.assert_close(weights, wanted)
    with pytest.raises(TrialError, match=r"20 batches in a row overflow fp16; .* set train\.precision to fp32"):
        updated(*[rare] * 20)


def test_a_training_goes_on_past_skipped_batches_and_does_not_count_them(tmp_path, monkeypatch):
    (step, workspace), said, calls = training(tmp_path, "train={max_updates: 4, batch_tokens: 64}"), [], count()
    gradients = TunedEngine.gradients

    def overflowing(*arguments):
        loss, found = gradients(*arguments)
        return loss * torch.inf if next(calls) == 1 else loss, found

    monkeypatch.setattr(TunedEngine, "gradients", overflowing)
    list(trainer_of(step, workspace, Device(torch.device("cpu"), "fp16"), said.append).run())
    assert (workspace.view().get(step).facts(ModelRecord).updates, next(calls)) == (4, 5)
    assert "skipping a batch before update 2, as it overflows fp16" in said


def test_a_checkpoint_keeps_the_scale(tmp_path, monkeypatch):
    monkeypatch.setattr("trainables.training.trainer.REPORT_SECONDS", 0)
    monkeypatch.setattr("trainables.training.loss_scale._CALM_BATCHES", 2)
    changes, half = "train={max_updates: 6, precision: fp16, batch_tokens: 64}", Device(torch.device("cpu"), "fp16")
    (step, workspace), undisturbed, said = training(tmp_path / "a", changes), training(tmp_path / "b", changes), []
    with closing(trainer_of(step, workspace, half, said.append).run()) as run:
        list(islice(run, 4))
    trainers = [trainer_of(each, store, half, said.append) for each, store in ((step, workspace), undisturbed)]
    assert trainers[0]._updater.loss_scale.value > trainers[1]._updater.loss_scale.value == 128
    for trainer in trainers:
        list(trainer.run())
    assert outcome(step, workspace) == outcome(*undisturbed)
    assert workspace.view().get(step).facts(ModelRecord).machine.precision == "fp16"
    assert said[0].startswith("warning: it trains in fp16, which this node emulates")
