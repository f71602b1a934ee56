import math
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import islice

import pytest
import torch
from sacrebleu import corpus_bleu, sentence_chrf

from preprocess.text.transliteration import transliterate
from tests.support.stock import INTO_ENGLISH, new_engine, new_updater, stock_hypotheses, stock_loss, translator_of
from tests.support.toy import toy_pairs
from trainables.decoding.engine_translator import EngineTranslator
from trainables.decoding.search import _candidates
from trainables.decoding.translator import GREEDY, Sampling
from trainables.engines.cpu import fused
from trainables.engines.fairseq.engine import FairseqEngine
from trainables.engines.weights import copy_weights, set_weights
from trainables.hardware.device import CPU, Device
from trainables.settings import DecodeSettings, ModelSettings, TrainSettings
from trainables.steps import Output
from trainables.stopping import never_stop
from trainables.training.sampler import Sampler

MODEL = ModelSettings(layers=2, dim=48, ffn=64, heads=4, dropout=0, attention_dropout=0)
SOURCES, REFERENCES = zip(*toy_pairs(40, seed=9), strict=True)


def learning(engine, corpus):
    """Yields the number of updates made, before each."""
    updater = new_updater(engine, TrainSettings(lr=8e-3, warmup=30, label_smoothing=0.1))
    sampler = Sampler([corpus], 1, 400, 1, None, None)
    for done in range(401):
        yield done
        updater.update([sampler.next_batch()], done)


@cache
def stages(vocabulary, corpus):
    """Weights by their number of updates: some that ramble, some that are unsure, and some that have learnt."""
    engine = new_engine(MODEL, vocabulary, seed=1)
    return {done: copy_weights(engine.network) for done in learning(engine, corpus) if done in (0, 40, 400)}


@pytest.fixture
def trained(build, vocabulary, corpus):
    def after(updates):
        set_weights((engine := build(MODEL)).network, stages(vocabulary, corpus)[updates])
        return engine

    return after


def translated(engine, sources=SOURCES, **settings):
    return translator_of(engine).translate(sources, INTO_ENGLISH, DecodeSettings(**settings))


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.slow
def test_a_tiny_model_learns(vocabulary, corpus, device, precision, monkeypatch):
    # As a processor with bf16 makes it. One without takes ten times as long to emulate that.
    monkeypatch.setattr(fused, "matmul", lambda left, right: torch.mm(left.float(), right.float()).to(left.dtype))
    engine = new_engine(MODEL, vocabulary, Device(device, precision, graphs=device != CPU), seed=1)
    first, last = (
        corpus_bleu(translated(engine).hypotheses, [REFERENCES]).score
        for _ in islice(learning(engine, corpus), 0, None, 400)
    )
    assert first < 5 < 80 < last


@pytest.mark.parametrize("updates", [0, 40, 400])
@pytest.mark.parametrize(("beam", "penalty"), [(1, 1.0), (2, 0.5), (5, 1.0)])
def test_hypotheses_and_the_beams_candidates_equal_fairseqs(trained, updates, beam, penalty):
    engine, sources = trained(updates), SOURCES[:12]
    settings = DecodeSettings(beam=beam, length_penalty=penalty, max_length_ratio=1, max_length_extra=3)
    expected = stock_hypotheses(engine, sources, settings)
    assert translated(engine, sources, **dict(settings)).hypotheses == [each[0][0] for each in expected]
    assert translator_of(engine).candidates(sources, INTO_ENGLISH, settings, None) == expected


@pytest.mark.parametrize(("beam", "run"), [(1, 2), (4, 2), (4, 3)])
def test_no_repeat_forbids_what_fairseqs_does(trained, beam, run):
    engine, sources, search = trained(0), SOURCES[:4], {"beam": beam, "max_length_ratio": 1}
    expected = stock_hypotheses(engine, sources, DecodeSettings(no_repeat=run, **search))
    found = translated(engine, sources, no_repeat=run, **search).hypotheses
    assert [each[0][0] for each in expected] == found != translated(engine, sources, **search).hypotheses


@pytest.mark.parametrize("search", [{"beam": 1}, {"beam": 3}, {"mbr": 3}])
def test_no_token_comes_twice_under_no_repeat_1(trained, vocabulary, search, monkeypatch):
    monkeypatch.setattr(type(vocabulary), "decode", lambda _, rows: [" ".join(map(str, row)) for row in rows])

    def repeats(run):
        lines = translated(trained(40), SOURCES[:8], no_repeat=run, **search).hypotheses
        return sum(len(line.split()) - len(set(line.split())) for line in lines)

    assert repeats(1) == 0 < repeats(0)


def test_mbr_keeps_the_sample_that_agrees_best_by_sacrebleus_chrf(trained, monkeypatch):
    monkeypatch.setattr("trainables.decoding.engine_translator.CANDIDATES_AT_ONCE", 20)
    engine, sources = trained(40), ["", *SOURCES[:6]]
    drawn = translator_of(engine).candidates(sources, INTO_ENGLISH, DecodeSettings(mbr=8), None)
    texts = [[each.text for each in own] for own in drawn]
    best = [max(own, key=lambda one: sum(sentence_chrf(one, [other]).score for other in own)) for own in texts]
    assert translated(engine, sources, mbr=8).hypotheses == best != [own[0] for own in texts]
    assert ({*map(len, texts)}, best[0]) == ({8}, "")


@pytest.mark.parametrize("beam", [1, 5])
@pytest.mark.parametrize("build", ["cpu on cpu"], indirect=True)
def test_hypotheses_equal_fairseqs_through_onednn(trained, beam, onednn):
    test_hypotheses_and_the_beams_candidates_equal_fairseqs(trained, 40, beam, 1.0)


@pytest.mark.parametrize("updates", [0, 400])
@pytest.mark.parametrize("beam", [1, 4, 100])
@pytest.mark.parametrize("build", ["cpu on cpu"], indirect=True)
def test_caches_that_grow_in_place_give_what_copied_ones_do(trained, vocabulary, updates, beam, monkeypatch):
    monkeypatch.setattr("trainables.engines.cpu.decoder._FIRST_POSITIONS", 1)
    monkeypatch.setattr("trainables.engines.cpu.encoder._ENCODED_AT_ONCE", 30)
    engine, sources = trained(updates), SOURCES[: 3 if beam == 100 else None]
    copying = new_engine(MODEL, vocabulary, Device(CPU, "fp32", engine="tuned"))
    set_weights(copying.network, copy_weights(engine.network))
    assert translated(engine, sources, beam=beam) == translated(copying, sources, beam=beam)


def test_samples_come_as_often_as_the_model_says_and_carry_its_probability(trained, vocabulary):
    engine, settings = trained(400), DecodeSettings(length_penalty=0)
    (samples,) = translator_of(engine).candidates(SOURCES[:1], INTO_ENGLISH, settings, Sampling(2000, seed=1))
    (text, _), count = Counter((each.text, round(each.score, 2)) for each in samples).most_common(1)[0]
    log_probability = -stock_loss(engine.network, [vocabulary.encode([SOURCES[0], text])], 0)[0].item()
    assert max(each.score for each in samples) == pytest.approx(log_probability, abs=1e-3)
    assert 0.05 < count / 2000 == pytest.approx(math.exp(log_probability), abs=0.04)
    assert len(samples) == 2000 > len({each.text for each in samples}) > 100


def test_samples_follow_from_the_seed_and_the_sentence_alone(trained):
    engine, short = trained(40), DecodeSettings(max_length_ratio=0, max_length_extra=4)

    def drawn(sources, *sampling):
        found = translator_of(engine).candidates(sources, INTO_ENGLISH, short, Sampling(*sampling))
        return [[each.text for each in own] for own in found]

    together = drawn(["", *SOURCES], 3, 1)
    assert (together[0], together[6:8]) == ([""] * 3, drawn(SOURCES[5:7], 3, 1))
    assert together[1:] != drawn(SOURCES, 3, 2)
    assert drawn(SOURCES, 2, 1, 1) == [
        [each] * 2 for each in translated(engine, **dict(short) | {"beam": 1}).hypotheses
    ]


def test_a_direction_chooses_the_tag_and_its_output_comes_in_the_languages_own_script(vocabulary):
    outputs = [Output("hi", "original", 1, False), Output("gu", "devanagari", 2, False)]
    translator = EngineTranslator(new_engine(MODEL, vocabulary, languages=["hi", "gu"]), outputs, never_stop)
    ways = [INTO_ENGLISH, *(replace(INTO_ENGLISH, source=each).reversed() for each in ("hi", "gu"))]
    english, hindi, gujarati = (translator.translate(SOURCES, way, GREEDY) for way in ways)
    assert english.as_written != hindi.as_written != gujarati.as_written != gujarati.hypotheses
    assert gujarati.hypotheses == [transliterate(line, "devanagari", "gujarati") for line in gujarati.as_written]
    assert [each.text for (each,) in translator.candidates(SOURCES, ways[2], GREEDY, None)] == gujarati.hypotheses


def test_every_sentence_gets_one_hypothesis_in_its_place(trained, monkeypatch):
    monkeypatch.setattr(FairseqEngine, "rows_at_once", lambda _, length, steps: 100 // length)
    engine, awkward = trained(400), ["", "ক্ষ 漢字", " ".join(SOURCES * 8)]
    translation, plain = (
        translated(engine, each, beam=2, max_length_ratio=0) for each in ([*awkward, *SOURCES], SOURCES)
    )
    assert (translation.hypotheses[0], translation.hypotheses[len(awkward) :]) == ("", plain.hypotheses)
    assert (len(translation.truncated), plain.truncated) == (1, [])


@pytest.mark.parametrize("beam", [1, 3])
def test_batches_shared_among_cores_give_what_one_core_does(trained, beam, monkeypatch):
    monkeypatch.setattr(FairseqEngine, "rows_at_once", lambda _, length, steps: 200 // length)
    engine, sources = trained(400), [source for source, _ in toy_pairs(80)]
    alone = translated(engine, sources, beam=beam)
    torch.set_num_threads(2)
    try:
        assert translated(engine, sources, beam=beam) == alone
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
def test_the_most_extreme_length_penalty_still_gives_a_translation(trained, penalty):
    assert all(translated(trained(400), length_penalty=penalty).hypotheses)
