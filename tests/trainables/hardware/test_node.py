import pytest
import torch

from trainables.hardware.node import cuda_problem

CUDA_13 = ["sm_75", "sm_80", "sm_90a", "sm_100", "sm_120", "compute_120"]


@pytest.mark.parametrize(
    ("cuda", "available", "capability", "problem"),
    [
        (None, False, None, "built without CUDA"),
        ("13.0", False, None, "finds no CUDA; update the driver"),
        ("13.0", True, (7, 0), "has no code for the card; install a build that has, such as cu126"),
        ("13.0", True, (11, 0), "has no code"),
        *(("13.0", True, capability, None) for capability in [(7, 5), (8, 9), (9, 0), (13, 0)]),
    ],
)
def test_a_card_is_usable_only_if_torch_has_code_for_it(monkeypatch, cuda, available, capability, problem):
    answers = {"is_available": available, "device_count": 1, "get_device_capability": capability}
    for name, answer in (answers | {"get_arch_list": CUDA_13, "get_device_name": "card"}).items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    assert problem in cuda_problem() if problem else cuda_problem() is None
