"""Both engines against fairseq's own classes, under each setting of the model and of its update."""

import pytest
import torch
from fairseq.optim.adam import FairseqAdam
from fairseq.sequence_generator import SequenceGenerator
from omegaconf import OmegaConf
from torch.nn import functional

from orchestrator.planning.estimates import parameters
from tests.support.stock import flat, new_updater, random_pairs, stock_loss, stock_sample, tiny
from tests.support.toy import toy_pairs
from trainables.decoding.translator import Translator
from trainables.hardware.device import Device
from trainables.network.dropout import Dropout
from trainables.network.model import build_model, copy_weights
from trainables.settings import DecodeSettings, ModelSettings, TrainSettings
from trainables.training.optimisers.adam import learning_rate
from trainables.training.packing import pack, unpack
from trainables.training.start import with_new_rows

TUNED = [{}, {"encoder_layers": 3, "decoder_layers": 1}, {"encoder_layers": 1, "decoder_layers": 3}]
STOCK_ONLY = [
    {"activation": "gelu"},
    {"activation": "gelu_accurate"},
    {"activation": "tanh"},
    {"normalise_before": False},
    {"layerdrop": 0.4},
]
CASES = [
    *(
        ({}, train, engine)
        for train in ({"clip_norm": 0.1}, {"clip_norm": 1e3}, {"weight_decay": 2})
        for engine in ("auto", "fairseq")
    ),
    *((model, {}, engine) for model in [*TUNED, {"activation_dropout": 0.25}] for engine in ("auto", "fairseq")),
    *((model, {}, "auto") for model in STOCK_ONLY),
    ({"layerdrop": 0.4}, {"weight_decay": 2, "clip_norm": 0.1}, "auto"),
]


@pytest.fixture
def fixed_dropout(monkeypatch):
    """Both sides drop the same features, so that it shows where they do and at what rate."""

    def dropped(values, p, training=True, inplace=False):
        return values * (torch.arange(values.size(-1), device=values.device) >= p * values.size(-1)) / (1 - p)

    monkeypatch.setattr(functional, "dropout", dropped)
    monkeypatch.setattr(Dropout, "__call__", lambda _, values, rate, onto=0: onto + dropped(values, rate))


@pytest.mark.parametrize(("model", "train", "engine"), CASES, ids=str)
def test_loss_gradients_and_updates_are_fairseqs(vocabulary, device, fixed_dropout, model, train, engine, monkeypatch):
    settings = TrainSettings(lr=1e-2, warmup=2, eps=1e-4, **train)
    ours, theirs = (build_model(tiny(**model), vocabulary, seed=5).to(device) for _ in range(2))
    start, updater = flat(ours.parameters()), new_updater(ours, settings, Device(device, "fp32", engine=engine), seed=1)
    updater.is_fused &= "activation_dropout" not in model  # the kernels draw their own masks; see test_fused.py
    assert updater.engine == ("fairseq" if engine == "fairseq" or model in STOCK_ONLY else "tuned")
    options = {"adam_betas": [0.9, 0.98], "adam_eps": 1e-4, "weight_decay": settings.weight_decay, "lr": [0.0]}
    adam = FairseqAdam(
        OmegaConf.create(options | {"use_old_adam": True, "fp16_adam_stats": False}), [*theirs.parameters()]
    )
    seen, step = [], updater.optimiser.step
    monkeypatch.setattr(
        updater.optimiser,
        "step",
        lambda given, *rest: seen.append([g if g is None else g.clone() for g in given]) or step(given, *rest),
    )
    for done in range(6):
        batches = [random_pairs(vocabulary, 6, seed=2 * done + part) for part in range(2)]
        loss = updater.update(batches, done)
        torch.manual_seed(torch.initial_seed())  # the same layers are dropped
        adam.zero_grad()
        losses, tokens = zip(*(stock_loss(theirs, pairs, 0.2) for pairs in batches), strict=True)
        sum(losses).backward()
        assert loss.item() == pytest.approx(sum(losses).item(), rel=1e-4)
        wanted = [parameter.grad for parameter in theirs.parameters()]
        assert [each is None for each in seen[-1]] == [each is None for each in wanted]
        given, wanted = (flat(each for each in side if each is not None) for side in (seen[-1], wanted))
        assert (given - wanted).norm() < 2e-3 * wanted.norm()
        adam.multiply_grads(1 / sum(tokens))
        adam.clip_grad_norm(settings.clip_norm)
        adam.set_lr(learning_rate(settings, done))
        adam.step()
    moved = flat(theirs.parameters()) - start
    assert (flat(ours.parameters()) - start - moved).norm() < 2e-3 * moved.norm()
    assert any(updater.optimiser.missed) == ("layerdrop" in model)


def test_each_setting_reaches_fairseqs_modules(vocabulary):
    asked = {"activation": "tanh", "activation_dropout": 0.25, "normalise_before": False, "layerdrop": 0.4}
    settings = tiny(encoder_layers=3, decoder_layers=1, **asked)
    model = build_model(settings, vocabulary).eval()
    assert (len(model.encoder.layers), len(model.decoder.layers)) == (3, 1)
    for coder in (model.encoder, model.decoder):
        layer = coder.layers[0]
        assert (layer.activation_fn, layer.activation_dropout_module.p) == (torch.tanh, 0.25)
        assert (layer.normalize_before, coder.layers.p) == (False, 0.4)
    assert parameters(settings, len(vocabulary.pieces)) == sum(each.numel() for each in model.parameters())


def test_a_setting_that_the_tuned_path_has_not_heard_of_goes_to_fairseq(vocabulary):
    class Later(ModelSettings, frozen=True):
        rotary: bool = True

    model = build_model(Later(**dict(tiny())), vocabulary)
    assert Translator(model, vocabulary, Device(torch.device("cpu"), "fp32")).engine == "fairseq"


@pytest.mark.parametrize("model", [*TUNED[1:], STOCK_ONLY[3], STOCK_ONLY[4]], ids=str)
@pytest.mark.parametrize("beam", [1, 3])
def test_both_engines_translate_as_fairseq_does_each_sentence_alone(vocabulary, device, model, beam):
    model, sources = build_model(tiny(**model), vocabulary, seed=2).to(device), [s for s, _ in toy_pairs(6, seed=9)]
    settings, found = DecodeSettings(beam=beam, max_length_ratio=1, max_length_extra=2), {}
    for engine in ("auto", "fairseq"):
        translator = Translator(model.train(), vocabulary, Device(device, "fp32", engine=engine))
        found[engine] = translator.translate(sources, settings).hypotheses
    generator = SequenceGenerator([model], model.decoder.dictionary, beam, max_len_a=1, max_len_b=2)
    samples = [stock_sample(model, [(ids, [])]) for ids in vocabulary.encode(sources)]
    expected = vocabulary.decode([generator.generate([model], each)[0][0]["tokens"].tolist() for each in samples])
    assert found["auto"] == found["fairseq"] == expected
    assert len({*map(len, vocabulary.encode(sources))}) > 1


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_every_way_of_batching_gives_each_pair_its_own_tag(vocabulary, device, precision):
    model, plain = build_model(tiny(), vocabulary, tags=["gu", "hi"]).to(device), random_pairs(vocabulary, 9, seed=0)
    pairs = [(*pair, number % 3) if number % 3 else pair for number, pair in enumerate(plain)]
    tuned, stock = (
        new_updater(model, TrainSettings(), Device(device, precision, engine=e), 1) for e in ("auto", "fairseq")
    )
    packed = unpack(torch.from_numpy(pack(pairs, len(vocabulary.pieces))).to(device))
    by_tag = [each[1][0][-3:] for each in (tuned.gradients([pairs]), stock.gradients([pairs]), tuned._backward(packed))]
    assert by_tag[0].norm(dim=1).min() > 0
    for other in by_tag[1:]:
        assert (other - by_tag[0]).norm() < (1e-4 if precision == "fp32" else 0.1) * by_tag[0].norm()


def test_new_rows_start_from_their_origins_and_the_tags_move_along(vocabulary):
    old, size = copy_weights(build_model(tiny(), vocabulary, tags=["gu"])), len(vocabulary.pieces)
    new = with_new_rows(old, size, [[7], [8, 9], []], tags=[1])
    grown = [name for name in old if old[name].shape != new[name].shape]
    assert len(grown) == 3
    for before, after in ((old[name], new[name]) for name in grown):
        added = [before[7], before[8:10].mean(0), before[4:size].mean(0), before[size], before[-1], before[-1]]
        torch.testing.assert_close(after, torch.cat([before[:size], torch.stack(added)]))
