"""A trial keeps to its share of the memory, and outlasts a shortage."""

from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch

from benchmarks.support.without_ray import assignment_of
from results_store.storage.runs import current_runs
from results_store.storage.workspace import Workspace
from tests.support.project import Project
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
from trainables.hardware.device import Device, open_device
from trainables.settings import DecodeSettings
from trainables.training.optimisers.adam import Adam
from trainables.trial import run_trial

ALONE = "experiments: {a: {kind: bilingual, languages: [gu], grid: {vocab: [100]}, train: {max_updates: 3}}}"
SHORTAGES = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB"),
    torch.AcceleratorError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("[enforce fail at alloc_cpu.cpp:127] err == 0. DefaultCPUAllocator: can't allocate memory"),
    MemoryError(),
]
SOURCES = [source for source, _ in toy_pairs(40)]


def assignment(folder, *overrides, **changes):
    project = Project(folder, ALONE)
    return replace(assignment_of(project.prepared(*overrides).trials[0], Workspace(project.workspace), []), **changes)


def limited(function, most, error):
    """Fails where its first argument, or each batch in that, has more than `most` sentences."""

    def call(first, *rest):
        if (max(map(len, first)) if isinstance(first[0], list) else len(first)) > most:
            raise error
        return function(first, *rest)

    return call


@pytest.mark.parametrize("error", SHORTAGES[:3], ids=lambda error: type(error).__name__)
def test_a_batch_that_does_not_fit_is_split_and_gives_the_same(vocabulary, error):
    engine, pairs = new_engine(tiny(), vocabulary, log=(said := []).append), random_pairs(vocabulary, 21, seed=0)
    translator, settings = translator_of(engine), DecodeSettings(beam=2)
    wanted, translation = flat(gradients_of(engine, pairs)[1]), translator.translate(SOURCES, INTO_ENGLISH, settings)
    engine.gradients, engine.decoder = limited(engine.gradients, 6, error), limited(engine.decoder, 6, error)
    assert (flat(gradients_of(engine, pairs)[1]) - wanted).norm() < 1e-5 * wanted.norm()
    assert said[-1].startswith("warning: out of memory; splitting each batch in 4")
    assert translator.translate(SOURCES, INTO_ENGLISH, settings) == translation
    engine.gradients = limited(engine.gradients, 0, error)
    with pytest.raises(type(error)):
        gradients_of(engine, pairs)


def test_on_cuda_a_batch_beyond_the_share_is_split_and_gives_the_same(vocabulary, gpu):
    model, pairs = tiny(dim=512, ffn=4096), random_pairs(vocabulary, 3000, seed=0)
    wanted = flat(gradients_of(new_engine(model, vocabulary, Device(gpu, "fp32")), pairs)[1]).cpu()
    torch.cuda.empty_cache()
    open_device(gpu=(torch.cuda.memory_reserved() + 3e9) / torch.cuda.mem_get_info()[1], threads=1)
    updater = new_updater(new_engine(model, vocabulary, Device(gpu, "fp32", graphs=True)))
    assert (flat(updater.gradients([pairs], 0)[1]).cpu() - wanted).norm() < 1e-3 * wanted.norm()
    assert updater.parts > 1


@pytest.mark.parametrize(("share", "gigabytes"), [(1, 15), (0.25, 3), (0.05, 0.4)])
def test_a_trial_is_held_to_its_share_less_its_context_and_decodes_within_it(vocabulary, share, gigabytes, monkeypatch):
    engine, fraction = new_engine(tiny(layers=6, dim=64), vocabulary), [1.0]
    monkeypatch.setattr("trainables.hardware.device.cuda_problem", lambda: None)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda: SimpleNamespace(total_memory=16e9))
    monkeypatch.setattr(torch.cuda, "set_per_process_memory_fraction", fraction.append)
    monkeypatch.setattr(torch.cuda, "get_per_process_memory_fraction", lambda: fraction[-1])
    engine.device = Device(open_device(gpu=share, threads=1), "fp32")
    assert engine.device.memory == pytest.approx(gigabytes * 1e9)
    cache = engine.rows_at_once(length=40, steps=130) * 130 * 6 * 2 * 64 * 4
    assert 0.1 < cache / engine.device.memory < 0.3


def test_a_translation_gives_its_memory_back_even_if_it_fails(vocabulary, monkeypatch):
    engine, events = new_engine(tiny(), vocabulary), Mock()
    monkeypatch.setattr(Device, "release_memory", events.release)
    engine.decoder, events.decode.side_effect = events.decode, ValueError
    with pytest.raises(ValueError):
        translator_of(engine).translate(SOURCES, INTO_ENGLISH, DecodeSettings())
    assert [call[0] for call in events.mock_calls][-2:] == ["decode", "release"]


def test_on_cuda_an_early_validation_keeps_to_its_share_and_gives_it_back(vocabulary, gpu):
    open_device(gpu=5e9 / torch.cuda.mem_get_info()[1], threads=1)
    engine = new_engine(tiny(layers=6, dim=512, heads=8), vocabulary, Device(gpu, "bf16"))
    translator, sources = translator_of(engine), [" ".join(SOURCES[: 1 + n % 5]) for n in range(4000)]
    translator.translate(SOURCES, INTO_ENGLISH, DecodeSettings(beam=1))
    before, refusals = torch.cuda.memory_reserved(), torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.reset_peak_memory_stats()
    assert len(translator.translate(sources, INTO_ENGLISH, DecodeSettings(beam=1)).unfinished) > 1000
    assert 5e8 < torch.cuda.max_memory_reserved() - before < 4e9
    assert (torch.cuda.memory_reserved() - before < 5e7, torch.cuda.memory_stats()["num_ooms"]) == (True, refusals)


@pytest.mark.parametrize("error", SHORTAGES, ids=lambda error: type(error).__name__)
def test_a_shortage_anywhere_else_ends_the_worker_and_is_no_failure(tmp_path, error, monkeypatch):
    assigned, records = assignment(tmp_path), []
    with monkeypatch.context() as patch, pytest.raises(type(error)):
        patch.setattr(Adam, "__init__", Mock(side_effect=error))
        records.extend(run_trial(assigned))
    assert (records[-1].lacked_memory, current_runs(Workspace(assigned.workspace))) == (True, {})
    records = list(run_trial(replace(assigned, delay=0.1)))
    assert (records[1].progress.activity, records[-1].failure) == ("waiting for memory", None)
    assert not assigned.trial.first_missing(Workspace(assigned.workspace).view())


def test_another_error_is_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(Adam, "__init__", Mock(side_effect=RuntimeError("CUDA error: an illegal memory access")))
    *_, last = run_trial(assignment(tmp_path))
    assert ("illegal memory access" in last.failure, last.lacked_memory) == (True, False)


def test_a_model_that_can_never_fit_fails_at_once_with_its_size(tmp_path, device):
    *_, last = run_trial(assignment(tmp_path, "model={dim: 65536, ffn: 262144, layers: 6}", gpu=device.type == "cuda"))
    assert last.failure.startswith("training 721,587 million parameters takes over 11,545.4 GB")
    assert " GB; lower model.dim" in last.failure  # it has a whole GPU already, or none


def test_on_cuda_a_share_that_is_too_small_is_a_failure_and_a_full_card_is_not(tmp_path, gpu, monkeypatch):
    assigned = assignment(tmp_path, gpu=3e9 / torch.cuda.mem_get_info()[1])
    monkeypatch.setattr(Adam, "__init__", lambda *_: torch.empty(1 << 30, device=gpu))
    with monkeypatch.context() as patch, pytest.raises(torch.OutOfMemoryError):
        patch.setattr(torch.cuda, "mem_get_info", lambda: (0, 0))  # others may be using this card
        list(run_trial(assigned))
    *_, last = run_trial(assigned)
    assert "its share of the GPU has 2.0 GB; raise resources.gpu" in last.failure
