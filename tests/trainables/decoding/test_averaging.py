import pytest
from fairseq.sequence_generator import SequenceGenerator

from tests.support.stock import INTO_ENGLISH, new_engine, stock_sample, tiny, translator_of
from tests.support.toy import toy_pairs
from trainables.decoding.averaging import AveragingEngine
from trainables.hardware.device import CPU, Device
from trainables.settings import DecodeSettings

SOURCES = [source for source, _ in toy_pairs(6, seed=9)]
SHAPES = {"cpu": tiny(), "tuned": tiny(dim=16, layers=1), "fairseq": tiny(activation="gelu", heads=2)}


@pytest.mark.parametrize("names", [("cpu", "tuned", "fairseq"), ("fairseq", "cpu")])
@pytest.mark.parametrize("beam", [1, 3])
def test_members_of_any_engine_and_shape_score_as_fairseqs_ensemble_does(vocabulary, names, beam):
    members = [new_engine(SHAPES[name], vocabulary, Device(CPU, "fp32", engine=name), seed=1) for name in names]
    settings, translator = (
        DecodeSettings(beam=beam, max_length_ratio=1, max_length_extra=2),
        translator_of(AveragingEngine(members)),
    )
    models = [each.network for each in members]
    generator = SequenceGenerator(models, models[0].decoder.dictionary, beam, max_len_a=1, max_len_b=2)
    theirs = [
        generator.generate(models, stock_sample(models[0], [(ids, [])]))[0][0] for ids in vocabulary.encode(SOURCES)
    ]
    assert translator.translate(SOURCES, INTO_ENGLISH, settings).hypotheses == vocabulary.decode(
        [each["tokens"].tolist() for each in theirs]
    )
    scores = [own[0].score for own in translator.candidates(SOURCES, INTO_ENGLISH, settings, None)]
    assert scores == pytest.approx([each["score"].item() for each in theirs], abs=1e-4)
