"""The tuned engine's packing, graphs and caches. A CPU stands in for the GPU where it can."""

import pytest
import torch

from tests.support.stock import (
    INTO_ENGLISH,
    flat,
    gradients_of,
    new_engine,
    new_updater,
    random_pairs,
    tiny,
    translator_of,
)
from tests.support.toy import toy_pairs
from trainables.engines.tuned.decoder import IncrementalDecoder
from trainables.engines.tuned.dropout import Dropout
from trainables.engines.tuned.forward import Forward
from trainables.engines.tuned.graphs import Graphs
from trainables.engines.tuned.packing import unpack
from trainables.hardware.device import CPU, Device
from trainables.settings import DecodeSettings, TrainSettings


@pytest.fixture
def passes(monkeypatch):
    """Runs at once what a graph would replay, and notes the slots of each pass."""
    slots = []

    def run(_, backward, packed):
        slots.append(packed[0].size)
        return backward(unpack(torch.from_numpy(packed)))

    monkeypatch.setattr(Graphs, "run", run)
    return slots


@pytest.mark.parametrize(
    ("batches", "count", "longest", "expected"), [(2, 100, 30, 1), (16, 220, 30, 16), (4, 100, 30, 2), (1, 5, 600, 1)]
)
def test_only_small_batches_share_a_packed_pass(vocabulary, passes, batches, count, longest, expected):
    packing, plain = (
        new_engine(tiny(layers=1), vocabulary, Device(CPU, "fp32", each, "tuned")) for each in (True, False)
    )
    batches = [random_pairs(vocabulary, count, seed, longest) for seed in range(batches)]
    (loss, gradients), (wanted_loss, wanted) = gradients_of(packing, *batches), gradients_of(plain, *batches)
    assert (len(passes), max(passes) < 1.2 * 4096) == (expected, True)
    assert loss.item() == pytest.approx(wanted_loss.item(), rel=1e-5)
    assert (flat(gradients) - flat(wanted)).norm() < 1e-4 * flat(wanted).norm()


def test_on_cuda_accumulate_takes_no_more_memory_than_one_batch(vocabulary, gpu):
    def peak(accumulate):
        engine = new_engine(tiny(dim=128, ffn=2048), vocabulary, Device(gpu, "bf16", graphs=True))
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        gradients_of(engine, *[random_pairs(vocabulary, 220, seed=0)] * accumulate)
        return torch.cuda.max_memory_allocated() - before

    assert peak(1) * 1.3 > peak(16)


def test_where_no_graph_can_be_recorded_training_goes_on_without(vocabulary):
    pairs, said = random_pairs(vocabulary, 4, seed=0), []
    engine = new_engine(tiny(), vocabulary, Device(CPU, "fp32", graphs=True, engine="tuned"), log=said.append)
    wanted = gradients_of(new_engine(tiny(), vocabulary, Device(CPU, "fp32", engine="tuned")), pairs)[1]
    for _ in range(2):
        assert torch.equal(flat(gradients_of(engine, pairs)[1]), flat(wanted))
    assert [line.startswith("warning: recording a CUDA graph failed") for line in said] == [True]


@pytest.mark.parametrize("fault", [lambda states: states.sum().item(), lambda _: 1 / 0], ids=["rejected", "raised"])
def test_on_cuda_training_goes_on_after_a_recording_fails_halfway(vocabulary, gpu, fault, monkeypatch):
    feed_forward, said = Forward.feed_forward, []

    def faulty(self, layer, states):
        if torch.cuda.is_current_stream_capturing():
            fault(states)
        return feed_forward(self, layer, states)

    def losses(graphs):
        engine = new_engine(tiny(dropout=0.1), vocabulary, Device(gpu, "fp32", graphs), log=said.append)
        updater = new_updater(engine, TrainSettings(lr=1e-2, warmup=0))
        return [updater.update([random_pairs(vocabulary, 50, seed=0)], done).item() for done in range(4)]

    wanted = losses(graphs=False)
    with monkeypatch.context() as patch:
        patch.setattr(Forward, "feed_forward", faulty)
        assert losses(graphs=True) == pytest.approx(wanted, rel=1e-4)
    assert losses(graphs=True) == pytest.approx(wanted, rel=0.05)  # the next trial of this worker has graphs again
    assert ["recording a CUDA graph failed" in line for line in said] == [True]
    torch.empty(1 << 28, device=gpu)
    torch.cuda.empty_cache()
    assert torch.cuda.memory_reserved() < 1 << 30


@pytest.mark.parametrize("beam", [1, 4])
def test_a_searchs_caches_are_one_allocation(vocabulary, device, beam, monkeypatch):
    extend, storages = IncrementalDecoder._extend, []

    def watched(*arguments):
        storages.append((cache := extend(*arguments)).untyped_storage())
        return cache

    monkeypatch.setattr(IncrementalDecoder, "_extend", watched)
    translator = translator_of(new_engine(tiny(), vocabulary, Device(device, "fp32", engine="tuned")))
    translator.translate([source for source, _ in toy_pairs(20)], INTO_ENGLISH, DecodeSettings(beam=beam))
    assert len({each.data_ptr() for each in storages}) == 1 < 30 < len(storages)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout(0)(torch.ones(1000, 1001), 0.3, onto=torch.full((1000, 1001), 2.0)) - 2
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.002)
    assert dropped.mean().item() == pytest.approx(1, abs=0.003)
