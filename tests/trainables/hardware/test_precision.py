"""What `auto` chooses, and fp16's loss scaling."""

from contextlib import closing, suppress
from itertools import islice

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
from tests.trainables.test_stopping import outcome, trainer_of, training
from trainables.errors import TrialError
from trainables.hardware.device import Device
from trainables.hardware.loss_scale import LossScale
from trainables.hardware.node import UNTRIED_CUDA
from trainables.hardware.precision import Ability, automatic
from trainables.network.model import build_model
from trainables.settings import TrainSettings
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
        ([NATIVE, PLAIN], True, 512, True, "fp32"),
    ],
)
def test_auto_follows_the_processor_and_the_model(monkeypatch, nodes, cuda, dim, tuned, expected):
    monkeypatch.delenv(UNTRIED_CUDA, raising=False)
    assert automatic({f"node {n}": each for n, each in enumerate(nodes)}, cuda, dim, tuned)[0] == expected


@pytest.mark.parametrize(("cuda", "expected"), [(True, "fp16"), (False, "fp32")])
def test_auto_takes_fp16_on_a_gpu_without_bf16_if_untried_code_is_wanted(monkeypatch, cuda, expected):
    monkeypatch.setenv(UNTRIED_CUDA, "1")
    assert automatic({"node a": PLAIN}, cuda, 512, True) == (expected, ", as node a has no native bf16")


def test_the_scale_rises_and_falls_as_fairseqs():
    ours, theirs, values = LossScale(), DynamicLossScaler(128, scale_window=8), set()
    for overflows in np.random.default_rng(0).random(400) < 0.08:
        ours.overflowed() if overflows else ours.succeeded(accumulate=2048)
        with suppress(OverflowError):
            theirs.check_overflow(float("inf") if overflows else 1.0)
            theirs.update()
        assert ours.value == theirs.loss_scale
        values.add(ours.value)
    assert min(values) < 128 < max(values)


@pytest.mark.parametrize(("engine", "graphs"), [("auto", False), ("auto", True), ("fairseq", False)])
def test_updates_in_fp16_are_those_of_fairseqs_fp16_optimiser(vocabulary, device, engine, graphs):
    if graphs and device.type == "cpu":
        pytest.skip("graphs are CUDA's")
    settings, scale = TrainSettings(lr=2e-3, warmup=0, eps=1e-4, clip_norm=1), LossScale(value=2**16)
    ours, theirs = (build_model(tiny(), vocabulary, seed=5).half().float().to(device) for _ in range(2))
    start = flat(ours.parameters())
    updater = new_updater(ours, settings, Device(device, "fp16", graphs, engine), seed=1, loss_scale=scale)
    options = {
        "common": CommonConfig(fp16=True, fp16_init_scale=2**16, fp16_no_flatten_grads=True),
        "distributed_training": DistributedTrainingConfig(distributed_world_size=1),
        "optimization": OptimizationConfig(update_freq=[2]),
        "optimizer": FairseqAdamConfig("adam", (0.9, 0.98), 1e-4, use_old_adam=True, tpu=False, lr=[0.0]),
    }
    stock = FP16Optimizer.build_optimizer(OmegaConf.create(options), [*theirs.half().parameters()])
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


def test_gradients_that_overflow_at_every_scale_end_the_trial_with_the_remedy(vocabulary, device):
    model = build_model(tiny(layers=1), vocabulary).to(device)
    model.encoder.layers[0].fc1.weight.data *= 1e6
    with pytest.raises(TrialError, match=r"set train\.precision to fp32"):
        new_updater(model, TrainSettings(), Device(device, "fp16"), 1).update([random_pairs(vocabulary, 2, seed=0)], 0)


def test_a_checkpoint_keeps_the_scale(tmp_path, monkeypatch):
    monkeypatch.setattr("trainables.training.trainer.REPORT_SECONDS", 0)
    monkeypatch.setattr("trainables.hardware.loss_scale._CALM_BATCHES", 2)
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
