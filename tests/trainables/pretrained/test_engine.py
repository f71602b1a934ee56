"""The engine against transformers' own loss and `generate`, and a network that gets new rows."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from results_store.direction import Direction
from tests.support.pretrained.tiny_models import FAMILIES
from tests.support.toy import toy_pairs
from trainables.decoding.engine_translator import EngineTranslator
from trainables.engines.engine import Objective
from trainables.hardware.device import Device
from trainables.pretrained.adaptation import Adaptation
from trainables.pretrained.engine import PretrainedEngine
from trainables.pretrained.network import Network
from trainables.pretrained.tokeniser import read_tokeniser
from trainables.pretrained.tokens import NO_TAG, PretrainedTokens
from trainables.settings import DecodeSettings, TrainSettings
from trainables.stopping import never_stop
from trainables.training.loss_scale import LossScale
from trainables.training.updater import Updater

WAY = Direction("hi", "en")
SOURCES, TARGETS = zip(*toy_pairs(24), strict=True)
pytestmark = pytest.mark.parametrize("family", FAMILIES)


@pytest.fixture
def tokens(tiny, published, family):
    return PretrainedTokens(read_tokeniser(tiny(family)), published(family))


def engine_of(folder, tokens, device, rank=0):
    network = Network(folder, tokens.pieces, dropout=0)
    return PretrainedEngine(network, Adaptation(network, rank, device), tokens, Device(device, "fp32"), print)


def pairs_of(tokens):
    sides = tokens.encode(SOURCES, WAY), tokens.encode_targets(TARGETS, WAY)
    return [*zip(*(map(np.array, side) for side in sides), strict=True)]


def tensor(ids, tokens, device):
    return torch.tensor([[*ids, tokens.specials.end]], device=device)


def test_the_loss_and_gradients_of_a_padded_batch_are_transformers_own_for_each_pair_alone(
    tiny, tokens, family, device
):
    engine, pairs = engine_of(tiny(family), tokens, device), pairs_of(tokens)[:6]
    loss, gradients = engine.gradients([pairs[:4], pairs[4:]], Objective(0, None))
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny(family)).to(device)
    wanted = sum(
        theirs(tensor(source, tokens, device), labels=tensor(target, tokens, device)).loss * (len(target) + 1)
        for source, target in pairs
    )
    wanted.backward()
    assert loss.item() == pytest.approx(wanted.item(), rel=1e-5)
    if engine.starts_from_zero:
        theirs.get_input_embeddings().weight.grad[tokens.specials.padding] = 0
    for (name, _), gradient in zip(engine.network.named_parameters(), gradients, strict=True):
        torch.testing.assert_close(gradient, theirs.get_parameter(name.replace("/", ".")).grad, atol=2e-3, rtol=1e-3)


def test_translations_are_those_of_generate(tiny, tokens, family, device):
    engine, pairs = engine_of(tiny(family), tokens, device), pairs_of(tokens)
    updater = Updater(engine, TrainSettings(lr=2e-2, warmup=10, label_smoothing=0), 1, LossScale())
    for done in range(50):  # enough to write sentences of several lengths
        updater.update([pairs[done % 3 :: 3]], done)
    translator, tag = EngineTranslator(engine, [], never_stop), tokens.tag(WAY, 0)
    for beam in (1, 3):
        own = translator.translate(SOURCES[:6], WAY, DecodeSettings(beam=beam, max_length_ratio=0, max_length_extra=40))
        options = {"num_beams": beam, "early_stopping": beam > 1, "max_new_tokens": 40, "forced_eos_token_id": None}
        options |= {"forced_bos_token_id": tag} if tag != NO_TAG else {}
        options |= (
            {"suppress_tokens": [tokens.specials.padding], "renormalize_logits": True} if "opus" in family else {}
        )
        written = [engine.model.generate(tensor(source, tokens, device), **options)[0] for source, _ in pairs[:6]]
        ended = [place for place, ids in enumerate(written) if beam == 1 or len(ids) <= 40]  # a beam is cut otherwise
        assert [own.hypotheses[place] for place in ended] == tokens.decode([written[each].tolist() for each in ended])
        assert ended
        assert all(own.hypotheses)
    assert not engine.starts_from_zero or not engine.model.get_input_embeddings().weight[tokens.specials.padding].any()


def test_new_rows_leave_what_the_model_gives_for_its_old_tokens(tiny, tokens, family):
    naming = tokens.naming.trained_on([Direction("en", "mag")])
    added = naming.added.model_copy(update={"pieces": [] if family == "byt5" else ["ક", "મ"]})
    grown = PretrainedTokens(tokens.original, replace(naming, added=added), marks=["synthetic"])
    token, network = naming.family.token.format, Network(tiny(family), tokens.pieces, dropout=0)

    def logits(own):
        source, target = (tensor(side, own, "cpu") for side in pairs_of(own)[0])
        return dict(zip(network.tokens, network.model(source, labels=target).logits[0].T, strict=False))

    before, matrices = logits(tokens), len(network.matrices)
    network.rearrange(grown.names, starts := {token(new): token(old) for new, old in added.codes.items() if old})
    after = logits(grown)
    assert len(network.matrices) == matrices == (2 if family in ("mt5", "byt5", "madlad") else 1)
    assert list(after) == grown.names
    torch.testing.assert_close({each: after[each] for each in before}, before)
    torch.testing.assert_close({new: after[new] for new in starts}, {new: before[old] for new, old in starts.items()})
    assert family == "byt5" or not torch.allclose(after["ક"], after["મ"])


def test_a_source_and_a_translation_may_fill_all_positions_and_no_more(tiny, tokens, family):
    tokens.positions = min(tokens.positions, 128)  # that is all that the families with a limit have here
    engine = engine_of(tiny(family), tokens, torch.device("cpu"))
    engine.model.get_output_embeddings().register_forward_hook(
        lambda module, read, logits: logits.index_fill(-1, torch.tensor(tokens.specials.end), -1e4)
    )
    found = EngineTranslator(engine, [], never_stop).translate([" ".join(SOURCES * 3)], WAY, DecodeSettings(beam=2))
    assert found.truncated == found.unfinished == [0]
