from functools import cache

import pytest
import torch
from fairseq.sequence_generator import SequenceGenerator
from sacrebleu import corpus_bleu
from torch.nn import functional

from tests.support.stock import new_updater, stock_sample
from tests.support.toy import toy_pairs
from trainables.decoding.cpu.decoder import InPlaceDecoder
from trainables.decoding.incremental import IncrementalDecoder
from trainables.decoding.search import _candidates
from trainables.decoding.translator import Translator
from trainables.hardware.device import Device
from trainables.hardware.node import UNTRIED_CUDA
from trainables.network.model import build_model, copy_weights, set_weights
from trainables.settings import DecodeSettings, ModelSettings, TrainSettings
from trainables.training import fused
from trainables.training.sampler import Sampler

MODEL = ModelSettings(layers=2, dim=48, ffn=64, heads=4, dropout=0, attention_dropout=0)
SOURCES, REFERENCES = zip(*toy_pairs(40, seed=9), strict=True)


@cache  # tests that pick their own device would each get `models` anew
def trained(vocabulary, corpus, device):
    """By their number of updates: one that rambles, one that is unsure, and one that has learnt."""
    model, stages = build_model(MODEL, vocabulary, seed=1).to(device.torch), {}
    settings = TrainSettings(lr=8e-3, warmup=30, label_smoothing=0.1)
    updater, sampler = new_updater(model, settings, device, 1), Sampler([corpus], 1, 400, 1, None, None)
    for done in range(401):
        if done in (0, 40, 400):
            stages[done] = build_model(MODEL, vocabulary).to(device.torch).eval()
            set_weights(stages[done], copy_weights(model))
        updater.update([sampler.next_batch()], done)
    return stages


@pytest.fixture(scope="module")
def models(vocabulary, corpus, device):
    return trained(vocabulary, corpus, Device(device, "fp32", graphs=True))


@pytest.mark.parametrize(
    ("precision", "dtype"), [("fp32", torch.float32), ("bf16", torch.bfloat16)], ids=["fp32", "bf16"]
)
@pytest.mark.slow
def test_a_tiny_model_learns(vocabulary, corpus, device, precision, dtype, monkeypatch):
    matmuls, linear = set(), functional.linear

    def watched(*operands):
        matmuls.add((torch.is_grad_enabled(), (result := linear(*operands)).dtype))
        return result

    def matmul(left, right):
        """As a processor with bf16 makes it. One without takes ten times as long to emulate that."""
        matmuls.add((True, left.dtype))
        return torch.mm(left.float(), right.float()).to(left.dtype)

    monkeypatch.setattr(functional, "linear", watched)
    monkeypatch.setattr(fused, "matmul", matmul)
    stages = trained.__wrapped__(vocabulary, corpus, Device(device, precision, graphs=True))

    def bleu(updates):
        translator = Translator(stages[updates], vocabulary, Device(device, precision))
        return corpus_bleu(translator.translate(SOURCES, DecodeSettings()).hypotheses, [REFERENCES]).score

    assert bleu(0) < 5
    assert bleu(400) > 80
    assert matmuls == {(True, dtype), (False, dtype)}  # in training, and in decoding


@pytest.mark.parametrize("updates", [0, 40, 400])
@pytest.mark.parametrize(("beam", "penalty"), [(1, 1.0), (2, 0.5), (5, 1.0)])
@pytest.mark.parametrize(
    ("device", "decoder"),
    [("cpu", InPlaceDecoder), ("cpu", IncrementalDecoder), ("cuda", IncrementalDecoder)],
    indirect=["device"],
    scope="session",
)
def test_hypotheses_equal_fairseqs(models, vocabulary, device, updates, beam, penalty, decoder, monkeypatch):
    monkeypatch.setattr("trainables.decoding.translator.InPlaceDecoder", decoder)
    model, sources = models[updates], SOURCES[:15]
    settings = DecodeSettings(beam=beam, length_penalty=penalty, max_length_ratio=1, max_length_extra=3)
    generator = SequenceGenerator(
        [model], model.decoder.dictionary, beam, max_len_a=1, max_len_b=3, len_penalty=penalty
    )
    with torch.no_grad():
        samples = [stock_sample(model, [(ids, [])]) for ids in vocabulary.encode(sources)]
        expected = [generator.generate([model], sample)[0][0]["tokens"].tolist() for sample in samples]
    translation = Translator(model, vocabulary, Device(device, "fp32")).translate(sources, settings)
    assert translation.hypotheses == vocabulary.decode(expected)


@pytest.mark.parametrize("beam", [1, 5])
@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_hypotheses_equal_fairseqs_through_onednn(models, vocabulary, device, beam, onednn, monkeypatch):
    test_hypotheses_equal_fairseqs(models, vocabulary, device, 40, beam, 1.0, InPlaceDecoder, monkeypatch)


@pytest.mark.parametrize("updates", [0, 400])
@pytest.mark.parametrize("beam", [1, 4, 100])
@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_caches_that_grow_in_place_give_what_copied_ones_do(models, vocabulary, device, updates, beam, monkeypatch):
    monkeypatch.setattr("trainables.decoding.cpu.decoder._FIRST_POSITIONS", 1)
    monkeypatch.setattr("trainables.decoding.cpu.encoder._ENCODED_AT_ONCE", 30)
    translator, settings = Translator(models[updates], vocabulary, Device(device, "fp32")), DecodeSettings(beam=beam)
    sources = SOURCES[: 3 if beam == 100 else None]
    in_place = translator.translate(sources, settings)
    monkeypatch.setattr("trainables.decoding.translator.InPlaceDecoder", IncrementalDecoder)
    assert translator.translate(sources, settings) == in_place


@pytest.mark.parametrize("beam", [1, 4])
def test_preallocated_caches_have_few_sizes_and_change_nothing(models, vocabulary, device, beam, monkeypatch):
    monkeypatch.setattr("trainables.decoding.translator.InPlaceDecoder", IncrementalDecoder)
    monkeypatch.setattr("trainables.decoding.incremental._FIRST_POSITIONS", 2)
    extend, found, sizes = IncrementalDecoder._extend, {}, {"0": set(), "1": set()}

    def watched(*arguments):
        sizes[untried].add((cache := extend(*arguments)).untyped_storage().nbytes())
        return cache

    monkeypatch.setattr(IncrementalDecoder, "_extend", watched)
    for untried in sizes:
        monkeypatch.setenv(UNTRIED_CUDA, untried)
        translator = Translator(models[0], vocabulary, Device(device, "fp32"))
        found[untried] = translator.translate(SOURCES, DecodeSettings(beam=beam))
    assert found["0"] == found["1"]
    assert len(sizes["1"]) <= 8 < 30 < len(sizes["0"])


def test_every_sentence_gets_one_hypothesis_in_its_place(models, vocabulary, device, monkeypatch):
    monkeypatch.setattr("trainables.decoding.translator._CPU_BATCH_TOKENS", 100)
    translator = Translator(models[400], vocabulary, Device(device, "fp32"))
    awkward = ["", "ক্ষ 漢字", " ".join(SOURCES * 8)]
    translation = translator.translate([*awkward, *SOURCES], DecodeSettings(beam=2, max_length_ratio=0))
    plain = translator.translate(SOURCES, DecodeSettings(beam=2, max_length_ratio=0))
    assert translation.hypotheses[len(awkward) :] == plain.hypotheses
    assert (translation.truncated_sources, plain.truncated_sources) == (1, 0)


@pytest.mark.parametrize("beam", [1, 3])
def test_batches_shared_among_cores_give_what_one_core_does(models, vocabulary, device, beam, monkeypatch):
    monkeypatch.setattr("trainables.decoding.translator._CPU_BATCH_TOKENS", 200)
    translator = Translator(models[400], vocabulary, Device(device, "fp32"))
    sources, settings = [source for source, _ in toy_pairs(80)], DecodeSettings(beam=beam)
    alone = translator.translate(sources, settings)
    torch.set_num_threads(2)
    try:
        assert translator.translate(sources, settings) == alone
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


@pytest.mark.parametrize(("size", "width"), [(4096, 1), (4032, 5), (4001, 5), (64, 5)])
def test_the_search_by_blocks_finds_what_topk_does(size, width):
    chance = torch.Generator().manual_seed(0)
    log_probs, scores = torch.randn(40 * width, size, generator=chance), torch.randn(40 * width, generator=chance)
    log_probs[0, -1] = log_probs[-1, 0] = 19
    log_probs[2 * width, :10] += 19  # all in one block
    expected = (log_probs + scores[:, None]).view(40, -1).topk(10)
    totals, parents, tokens = _candidates(log_probs, scores, width, 10)
    assert torch.equal(totals, expected.values)
    assert torch.equal(parents * size + tokens, expected.indices + torch.arange(40)[:, None] * width * size)


@pytest.mark.parametrize("penalty", [-100, 100])
def test_the_most_extreme_length_penalty_still_gives_a_translation(models, vocabulary, device, penalty):
    translator = Translator(models[400], vocabulary, Device(device, "fp32"))
    assert all(translator.translate(SOURCES, DecodeSettings(length_penalty=penalty)).hypotheses)
