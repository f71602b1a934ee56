"""These tests need no Ray, and each runs on CUDA too where there is a GPU."""

import pytest
import torch

from tests.support.toy import token_ids_of, toy_pairs, vocabulary_of


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    torch.set_num_threads(1)
    return torch.device(request.param)


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    return vocabulary_of(tmp_path_factory.mktemp("vocabulary"), toy_pairs(500), 100)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory, vocabulary):
    return token_ids_of(tmp_path_factory.mktemp("corpus"), toy_pairs(2000), vocabulary)
