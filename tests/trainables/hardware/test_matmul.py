import pytest
import torch
from torch.profiler import profile

from trainables.hardware import matmul, node
from trainables.hardware.matmul import linear


@pytest.mark.parametrize("turned", [(False, False), (False, True), (True, False), (True, True)])
def test_onednn_multiplies_either_layout_in_full_precision(onednn, turned):
    chance = torch.Generator().manual_seed(0)
    plain = torch.randn(131, 517, generator=chance), torch.randn(517, 259, generator=chance)
    left, right = (each.T.contiguous().T if turn else each for each, turn in zip(plain, turned, strict=True))
    exact = left.double() @ right.double()
    assert (matmul.matmul(left, right) - exact).norm() < 1e-6 * exact.norm()


def test_bf16_stays_bf16_where_onednn_takes_fp32(onednn):
    operands = torch.ones(3, 4), torch.ones(5, 4), torch.ones(5)
    assert linear(*operands).dtype == torch.float32
    with torch.autocast("cpu", torch.bfloat16):
        assert linear(*operands).dtype == torch.bfloat16


@pytest.mark.parametrize(
    ("words", "is_onednn"),
    [("AuthenticAMD avx512f", True), ("AuthenticAMD avx2", False), ("GenuineIntel avx512f", False)],
)
@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch was built without oneDNN")
def test_only_an_amd_processor_with_avx512_leaves_torchs_choice(words, is_onednn, monkeypatch):
    monkeypatch.setattr(node, "_cpu_words", lambda: set(words.split()))
    with profile() as profiler:
        linear(torch.ones(256, 256), torch.ones(256, 256), torch.ones(256))
    assert any(event.name.startswith("mkldnn::") for event in profiler.events()) == is_onednn


def test_a_torch_without_the_private_matmul_falls_back(monkeypatch):
    monkeypatch.setattr(matmul, "is_amd_with_avx512", lambda: True)
    monkeypatch.setattr(torch.ops, "mkldnn", object(), raising=False)
    assert matmul.matmul(torch.ones(256, 256), torch.ones(256, 256))[0, 0] == 256
