"""These tests need no Ray, and each runs on CUDA too where there is a GPU."""

from dataclasses import replace
from unittest.mock import Mock

import pytest
import torch

from tests.support.stock import new_engine
from tests.support.toy import token_ids_of, toy_pairs, vocabulary_of
from trainables.errors import TrialError
from trainables.hardware import matmul
from trainables.hardware.device import Device
from trainables.registry import ENGINES, TRANSFORMER

WAYS = [
    *(f"{name} on {kind}" for kind in ("cpu", "cuda") for name in ENGINES if ENGINES[name].architecture == TRANSFORMER),
    "tuned on cuda with graphs",
]
WAYS.remove("cpu on cuda")


def _opened(kind):
    if kind == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    torch.set_num_threads(1)
    return torch.device(kind)


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    return _opened(request.param)


@pytest.fixture
def gpu():
    yield _opened("cuda")
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.fixture(params=WAYS)
def build(request, vocabulary):
    """Makes a model on each engine in turn. It skips what the engine lacks, and fails if the engine ever warns."""
    name, _, kind, *graphs = request.param.split()
    device, said = Device(_opened(kind), "fp32", bool(graphs), name), []

    def built(settings, precision="fp32", **options):
        try:
            return new_engine(settings, vocabulary, replace(device, precision=precision), log=said.append, **options)
        except TrialError as error:
            pytest.skip(str(error))

    yield built
    assert not [line for line in said if not line.startswith("skipping")]


@pytest.fixture
def onednn(monkeypatch):
    """Gives every fp32 matmul to oneDNN, whatever the processor, and fails a test that gave it none."""
    if not torch.backends.mkldnn.is_available():
        pytest.skip("torch was built without oneDNN")
    counted = Mock(wraps=matmul._onednn)
    monkeypatch.setattr(matmul, "_onednn", counted)
    monkeypatch.setattr(matmul, "is_amd_with_avx512", lambda: True)
    monkeypatch.setattr(matmul, "_FEWEST_MULTIPLICATIONS", 0)
    yield
    assert counted.called


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    return vocabulary_of(tmp_path_factory.mktemp("vocabulary"), toy_pairs(500), 100)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory, vocabulary):
    return token_ids_of(tmp_path_factory.mktemp("corpus"), toy_pairs(2000), vocabulary)
