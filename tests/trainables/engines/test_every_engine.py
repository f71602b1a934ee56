"""Every engine of the Transformer against fairseq's own classes: loss, gradients, updates and hypotheses."""

import copy
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from fairseq.optim.adam import FairseqAdam
from fairseq.optim.lr_scheduler.inverse_square_root_schedule import InverseSquareRootSchedule
from omegaconf import OmegaConf
from torch.nn import functional

from tests.support.stock import (
    INTO_ENGLISH,
    flat,
    gradients_of,
    new_engine,
    new_updater,
    random_pairs,
    stock_hypotheses,
    stock_loss,
    tiny,
    translator_of,
)
from tests.support.toy import toy_pairs
from trainables.engines.tuned.dropout import Dropout
from trainables.errors import TrialError
from trainables.hardware.device import CPU, Device
from trainables.settings import DecodeSettings, ModelSettings, TrainSettings

MODELS = [
    {"encoder_layers": 3, "decoder_layers": 1},
    {"encoder_layers": 1, "decoder_layers": 3},
    {"normalise_before": False},
    {"layerdrop": 0.4},
]
UPDATES = [
    *(({}, train) for train in ({}, {"clip_norm": 0.1}, {"clip_norm": 1e3}, {"weight_decay": 2})),
    *((model, {}) for model in [*MODELS, *({"activation": each} for each in ("gelu", "gelu_accurate", "tanh"))]),
    ({"layerdrop": 0.4}, {"weight_decay": 2, "clip_norm": 0.1}),
]


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("bf16", 0.06), ("fp16", 0.02)])
def test_loss_and_gradients_are_those_of_fairseqs_criterion(
    vocabulary, build, shared, precision, tolerance, monkeypatch
):
    monkeypatch.setattr("trainables.engines.tuned.loss._CPU_CHUNK_LOGITS", 1)  # several chunks
    monkeypatch.setattr("trainables.engines.tuned.packing._JOINED_TOKENS", 700)  # and two passes
    engine = build(tiny(share_embeddings=shared), precision, seed=3)
    batches = [random_pairs(vocabulary, *each) for each in ((24, 0), (3, 2), (3, 1, 400))]
    loss, gradients = gradients_of(engine, *batches)

    expected = sum(stock_loss(engine.network, pairs, smoothing=0.2)[0] for pairs in batches)
    wanted = torch.autograd.grad(expected, list(engine.network.parameters()))
    assert loss.item() == pytest.approx(expected.item(), rel=tolerance)
    assert (flat(gradients) - flat(wanted)).norm() < tolerance * flat(wanted).norm()
    if precision == "fp32":
        for ours, theirs in zip(gradients, wanted, strict=True):
            torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-3)
    else:
        assert (flat(gradients) - flat(wanted)).norm() > 1e-5 * flat(wanted).norm(), "it computed in fp32"


@pytest.mark.parametrize(("model", "train"), UPDATES, ids=str)
def test_updates_are_those_of_fairseqs_adam_and_schedule(vocabulary, build, model, train):
    settings = TrainSettings(lr=1e-3, warmup=3, eps=1e-4, **train)  # an epsilon that tells the two Adams apart
    updater = new_updater(engine := build(tiny(**model), seed=5), settings)
    theirs, start = copy.deepcopy(engine.network), flat(engine.network.parameters())
    options = {"adam_betas": [0.9, 0.98], "adam_eps": 1e-4, "weight_decay": settings.weight_decay, "lr": [1e-3]}
    adam = FairseqAdam(
        OmegaConf.create(options | {"use_old_adam": True, "fp16_adam_stats": False}), [*theirs.parameters()]
    )
    schedule = InverseSquareRootSchedule(SimpleNamespace(lr=[1e-3], warmup_updates=3, warmup_init_lr=-1), adam)
    for done in range(7):
        batches = [random_pairs(vocabulary, 4 + 3 * done, seed=2 * done + part) for part in range(2)]
        loss = updater.update(batches, done)
        torch.manual_seed(torch.initial_seed())  # the same layers are dropped
        adam.zero_grad()
        losses, tokens = zip(*(stock_loss(theirs, pairs, 0.2) for pairs in batches), strict=True)
        assert loss.item() == pytest.approx(sum(losses).item(), rel=1e-4)
        (sum(losses) / sum(tokens)).backward()
        adam.clip_grad_norm(settings.clip_norm)
        adam.step()
        schedule.step_update(done + 1)
    moved = flat(theirs.parameters()) - start
    assert (flat(engine.network.parameters()) - start - moved).norm() < 2e-3 * moved.norm()
    assert any(updater.optimiser.missed) == ("layerdrop" in model)


@pytest.mark.parametrize("build", ["cpu on cpu", "tuned on cpu"], indirect=True)
def test_onednn_changes_neither(vocabulary, build, onednn, monkeypatch):
    test_loss_and_gradients_are_those_of_fairseqs_criterion(vocabulary, build, True, "fp32", 1e-5, monkeypatch)
    test_updates_are_those_of_fairseqs_adam_and_schedule(vocabulary, build, {}, {})


@pytest.mark.parametrize("model", [{}, *MODELS], ids=str)
@pytest.mark.parametrize("beam", [1, 3])
def test_hypotheses_and_their_scores_are_those_of_fairseqs_generator(build, model, beam):
    engine, sources = build(tiny(dropout=0.3, **model), seed=2), [source for source, _ in toy_pairs(6, seed=9)]
    settings, translator = DecodeSettings(beam=beam, max_length_ratio=1, max_length_extra=2), translator_of(engine)
    candidates = translator.candidates(sources, INTO_ENGLISH, settings, None)
    hypotheses = translator.translate(sources, INTO_ENGLISH, settings).hypotheses
    expected = stock_hypotheses(engine, sources, settings)
    assert (candidates, hypotheses) == (expected, [each[0][0] for each in expected])
    assert len({*map(len, engine.blueprint.vocabulary.encode(sources))}) > 1


@pytest.mark.parametrize("kind", ["dropout", "activation_dropout"])
@pytest.mark.parametrize("build", ["tuned on cpu", "tuned on cuda with graphs"], indirect=True)
def test_dropout_falls_where_fairseqs_does(vocabulary, build, kind, monkeypatch):
    """Both sides drop the same features. The kernels draw their own masks; see test_kernels.py."""

    def dropped(values, p, training=True, inplace=False):
        return values * (torch.arange(values.size(-1), device=values.device) >= p * values.size(-1)) / (1 - p)

    monkeypatch.setattr(functional, "dropout", dropped)
    monkeypatch.setattr(Dropout, "__call__", lambda _, values, rate, onto=0: onto + dropped(values, rate))
    engine, pairs = build(tiny(**{kind: 0.25})), random_pairs(vocabulary, 6, seed=0)
    wanted = flat(torch.autograd.grad(stock_loss(engine.network, pairs, 0.2)[0], [*engine.network.parameters()]))
    assert (flat(gradients_of(engine, pairs)[1]) - wanted).norm() < 1e-4 * wanted.norm()


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_dropout_follows_from_the_seed_and_the_update(vocabulary, build, precision):
    def losses(seed, *updates):
        engine = build(tiny(dropout=0.3, attention_dropout=0.1), precision)
        updater = new_updater(engine, TrainSettings(lr=1e-30), seed)
        return [updater.update([random_pairs(vocabulary, 8, seed=0)], done).item() for done in updates]

    assert losses(1, 7, 8)[1:] == losses(1, 8)  # as after a checkpoint
    assert len({*losses(1, 7, 8), *losses(2, 7)}) == 3


def test_each_pair_gets_its_own_tag(vocabulary, build):
    engine, plain = build(tiny(), languages=["gu", "hi"]), random_pairs(vocabulary, 9, seed=0)
    pairs = [(*pair, number % 3) if number % 3 else pair for number, pair in enumerate(plain)]
    by_tag = gradients_of(engine, pairs)[1][0][-3:]
    for tag in range(3):
        alone = gradients_of(engine, pairs[tag::3])[1][0][-3:]
        assert alone.any(1).tolist() == [other == tag for other in range(3)]
        assert (by_tag[tag] - alone[tag]).norm() < 1e-4 * alone.norm()


def test_each_setting_reaches_fairseqs_modules(vocabulary):
    new_engine(tiny(layers=4, share_embeddings=True), vocabulary)  # which must leave nothing behind
    asked = {"activation": "tanh", "activation_dropout": 0.25, "normalise_before": False, "layerdrop": 0.4}
    settings = tiny(encoder_layers=3, decoder_layers=1, **asked)
    model = new_engine(settings, vocabulary).network.eval()
    assert (len(model.encoder.layers), len(model.decoder.layers)) == (3, 1)
    for coder in (model.encoder, model.decoder):
        layer = coder.layers[0]
        assert (layer.activation_fn, layer.activation_dropout_module.p) == (torch.tanh, 0.25)
        assert (layer.normalize_before, coder.layers.p) == (False, 0.4)
    assert settings.parameters(len(vocabulary.pieces) + 1) == sum(each.numel() for each in model.parameters())


class Later(ModelSettings, frozen=True):
    rotary: bool = True


@pytest.mark.parametrize(
    ("model", "precision", "on_cpu", "on_gpu"),
    [
        (tiny(encoder_layers=3, activation_dropout=0.1), "bf16", "cpu", "tuned"),
        (tiny(), "fp16", "tuned", "tuned"),
        (tiny(layerdrop=0.1), "fp32", "fairseq", "fairseq"),
        (Later(**dict(tiny())), "fp32", "fairseq", "fairseq"),
    ],
)
def test_auto_takes_the_fastest_engine_that_has_every_setting(vocabulary, device, model, precision, on_cpu, on_gpu):
    assert new_engine(model, vocabulary, Device(device, precision)).name == (on_cpu if device == CPU else on_gpu)


def test_an_engine_that_is_asked_for_and_cannot_run_the_model_says_why(vocabulary):
    with pytest.raises(TrialError, match=r"resources\.engine is tuned, but it lacks model\.layerdrop"):
        new_engine(tiny(layerdrop=0.1), vocabulary, Device(CPU, "fp32", engine="tuned"))


def test_a_program_that_loads_a_model_keeps_its_own_logging():
    program = (
        "import logging, trainables.finished.trained; from trainables.engines.choice import ENGINES, engine_class;"
        "engine_class(ENGINES['cpu']); print(logging.root.level, logging.root.handlers)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "30 []\n"
