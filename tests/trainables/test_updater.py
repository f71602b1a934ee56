from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
from fairseq.optim.adam import FairseqAdam
from fairseq.optim.lr_scheduler.inverse_square_root_schedule import InverseSquareRootSchedule
from omegaconf import OmegaConf

from tests.support.stock import flat, new_updater, random_pairs, stock_loss, tiny
from trainables.hardware.device import Device
from trainables.network.dropout import Dropout
from trainables.network.model import build_model
from trainables.settings import TrainSettings
from trainables.training.packing import pack, unpack


@pytest.fixture(params=[False, True], ids=["plain", "fast"])
def fast(request):
    """With graphs on a GPU, and with the kernels on a CPU."""
    return request.param


def updater_of(model, settings, device, precision, fast, **options):
    updater = new_updater(model, settings, Device(device, precision, graphs=fast), **options)
    updater.is_fused &= fast
    return updater


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("bf16", 0.05), ("fp16", 0.02)])
def test_loss_and_gradients_match_fairseqs_criterion(
    vocabulary, device, fast, shared, precision, tolerance, monkeypatch
):
    monkeypatch.setattr("trainables.training.loss._CPU_CHUNK_LOGITS", 1)  # several chunks
    model = build_model(tiny(share_embeddings=shared), vocabulary, seed=3).to(device)
    batches = [random_pairs(vocabulary, 24, seed=0), random_pairs(vocabulary, 3, seed=1, longest=200)]
    loss, gradients = updater_of(model, TrainSettings(), device, precision, fast, seed=1).gradients(batches)

    expected = sum(stock_loss(model, pairs, smoothing=0.2)[0] for pairs in batches)
    wanted = torch.autograd.grad(expected, list(model.parameters()))
    assert loss.item() == pytest.approx(expected.item(), rel=tolerance)
    assert (flat(gradients) - flat(wanted)).norm() < tolerance * flat(wanted).norm()
    if precision == "fp32":
        for ours, theirs in zip(gradients, wanted, strict=True):
            torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_loss_and_gradients_match_through_onednn(vocabulary, device, fast, shared, onednn, monkeypatch):
    test_loss_and_gradients_match_fairseqs_criterion(vocabulary, device, fast, shared, "fp32", 1e-5, monkeypatch)


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_updates_match_through_onednn(vocabulary, device, onednn):
    test_updates_match_fairseqs_adam_and_schedule(vocabulary, device, fast=True)


def test_updates_match_fairseqs_adam_and_schedule(vocabulary, device, fast):
    settings = TrainSettings(lr=1e-3, warmup=3, eps=1e-4)  # an epsilon large enough to tell the two Adams apart
    ours, theirs = (build_model(tiny(), vocabulary, seed=5).to(device) for _ in range(2))
    start = flat(ours.parameters())
    updater = updater_of(ours, settings, device, "fp32", fast, seed=1)
    options = {"lr": [1e-3], "adam_betas": [0.9, 0.98], "adam_eps": 1e-4, "weight_decay": 0, "use_old_adam": True}
    adam = FairseqAdam(OmegaConf.create(options | {"fp16_adam_stats": False}), list(theirs.parameters()))
    schedule = InverseSquareRootSchedule(SimpleNamespace(lr=[1e-3], warmup_updates=3, warmup_init_lr=-1), adam)

    for done in range(8):
        batches = [random_pairs(vocabulary, 4 + 5 * done, seed=2 * done + part) for part in range(2)]
        updater.update(batches, done)
        adam.zero_grad()
        losses, tokens = zip(*(stock_loss(theirs, pairs, 0.2) for pairs in batches), strict=True)
        (sum(losses) / sum(tokens)).backward()
        adam.step()
        schedule.step_update(done + 1)

    moved = flat(theirs.parameters()) - start
    assert (flat(ours.parameters()) - start - moved).norm() < 2e-3 * moved.norm()


def test_dropout_follows_from_the_seed_and_the_update(vocabulary, device, fast):
    def losses(seed, *updates):
        model = build_model(tiny(dropout=0.3, attention_dropout=0.1), vocabulary).to(device)
        updater = updater_of(model, TrainSettings(lr=1e-30), device, "fp32", fast, seed=seed)
        return [updater.update([random_pairs(vocabulary, 8, seed=0)], done).item() for done in updates]

    assert losses(1, 7, 8)[1:] == losses(1, 8)  # as after a checkpoint
    assert len({*losses(1, 7, 8), *losses(2, 7)}) == 3


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout()(torch.ones(1000, 1001), 0.3, onto=torch.full((1000, 1001), 2.0)) - 2
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.002)
    assert dropped.mean().item() == pytest.approx(1, abs=0.003)


def test_one_model_leaves_no_settings_behind_for_the_next(vocabulary):
    build_model(tiny(layers=3, share_embeddings=True), vocabulary)
    model = build_model(tiny(layers=1, dim=16), vocabulary)
    assert (len(model.encoder.layers), len(model.decoder.layers), model.decoder.embed_dim) == (1, 1, 16)
    assert model.decoder.output_projection.weight is not model.decoder.embed_tokens.weight


def test_packed_rows_give_the_gradients_of_one_pair_a_row(vocabulary, device):
    model = build_model(tiny(), vocabulary, seed=3).to(device)
    updater = new_updater(model, TrainSettings(), Device(device, "fp32"), seed=1)
    for pairs in (random_pairs(vocabulary, 60, seed=0), random_pairs(vocabulary, 5, seed=1, longest=600)):
        planes = torch.from_numpy(pack(pairs, len(vocabulary.pieces))).to(device)
        assert planes.size(1) < len(pairs)
        (loss, gradients), (expected, wanted) = updater._backward(unpack(planes)), updater.gradients([pairs])
        assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
        assert (flat(gradients) - flat(wanted)).norm() < 1e-5 * flat(wanted).norm()


def test_running_out_of_memory_splits_the_batch_and_keeps_the_update(vocabulary, device, monkeypatch):
    model, batches = build_model(tiny(), vocabulary).to(device), [random_pairs(vocabulary, 21, seed=0)]
    updater = updater_of(model, TrainSettings(), device, "fp32", False, seed=1, log=(said := []).append)
    _, wanted = updater.gradients(batches)
    backward, most_rows = updater._backward, 6

    def limited(batch):
        if len(batch.source.sentences) > most_rows:
            raise torch.OutOfMemoryError
        return backward(batch)

    monkeypatch.setattr(updater, "_backward", limited)
    _, gradients = updater.gradients(batches)
    assert updater.parts == 4
    assert said[-1].startswith("warning: out of memory; splitting each batch in 4")
    assert (flat(gradients) - flat(wanted)).norm() < 1e-5 * flat(wanted).norm()
    most_rows = 0
    with pytest.raises(torch.OutOfMemoryError):
        updater.gradients(batches)


def test_a_gpu_that_is_really_short_of_memory_gives_the_same_gradients(vocabulary, device):
    if device.type == "cpu":
        pytest.skip("only a GPU's memory can be capped")
    model = build_model(tiny(dim=512, ffn=4096), vocabulary).to(device)
    batches = [random_pairs(vocabulary, 3000, seed=0)]
    wanted = flat(new_updater(model, TrainSettings(), Device(device, "fp32"), seed=1).gradients(batches)[1]).cpu()
    updater = new_updater(model, TrainSettings(), Device(device, "fp32", graphs=True), seed=1)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2e9) / torch.cuda.mem_get_info()[1])
    try:
        gradients = flat(updater.gradients(batches)[1]).cpu()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert updater.parts > 1
    assert (gradients - wanted).norm() < 1e-3 * wanted.norm()


def test_giving_up_the_graphs_is_logged(vocabulary):
    model, said = build_model(tiny(), vocabulary), []
    updater = new_updater(model, TrainSettings(), Device(torch.device("cpu"), "fp32"), seed=1, log=said.append)
    updater._graphs = Mock(run=Mock(side_effect=torch.OutOfMemoryError))
    updater.gradients([random_pairs(vocabulary, 4, seed=0)])
    assert (len(said), "without CUDA graphs" in said[0], updater.parts) == (1, True, 1)
