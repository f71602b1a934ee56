"""These tests need no Ray, and each runs on CUDA too where there is a GPU."""

from unittest.mock import Mock

import pytest
import torch

from tests.support.toy import token_ids_of, toy_pairs, vocabulary_of
from trainables.hardware import matmul


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    torch.set_num_threads(1)
    return torch.device(request.param)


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
