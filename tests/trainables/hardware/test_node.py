from unittest.mock import Mock

import pytest
import torch

from trainables.hardware.node import cuda_problem

CUDA_13 = ["sm_75", "sm_80", "sm_90a", "sm_100", "sm_120", "compute_120"]
TOO_OLD = "The NVIDIA driver on your system is too old (found version {}). Please update your GPU driver by"


@pytest.mark.parametrize(
    ("cuda", "failure", "capability", "problem"),
    [
        (None, None, None, "built without CUDA"),
        (
            "13.0",
            "Found no NVIDIA driver on your system. Please",
            None,
            "(Found no NVIDIA driver on your system); check",
        ),
        ("13.0", TOO_OLD.format(12040), None, "serves CUDA 12.4, and torch 2.13.0 is built for CUDA 13.0; update"),
        ("13.0", TOO_OLD.format(12040), None, "torch==2.13.0 --index-url https://download.pytorch.org/whl/cu126"),
        ("13.0", TOO_OLD.format(11080), None, "serves CUDA 11.8"),
        ("13.0", None, (7, 0), "has no code for the card; install a build that has, such as cu126"),
        ("13.0", None, (11, 0), "has no code"),
        *(("13.0", None, capability, None) for capability in [(7, 5), (8, 9), (9, 0), (13, 0)]),
    ],
)
def test_a_card_is_usable_only_if_cuda_starts_and_torch_has_code_for_it(
    monkeypatch, cuda, failure, capability, problem
):
    answers = {"is_available": True, "device_count": 1, "get_device_capability": capability}
    for name, answer in (answers | {"get_arch_list": CUDA_13, "get_device_name": "card"}).items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    monkeypatch.setattr(torch.cuda, "init", Mock(side_effect=failure and RuntimeError(failure)))
    monkeypatch.setattr(torch, "__version__", "2.13.0")
    monkeypatch.setattr(torch.version, "cuda", cuda)
    assert problem in cuda_problem() if problem else cuda_problem() is None
