import pytest
import torch

from trainables.hardware import matmul, node
from trainables.hardware.matmul import linear, product


@pytest.mark.parametrize("turned", [(False, False), (False, True), (True, False), (True, True)])
def test_onednn_multiplies_either_layout_in_full_precision(onednn, turned):
    chance = torch.Generator().manual_seed(0)
    plain = torch.randn(131, 517, generator=chance), torch.randn(517, 259, generator=chance)
    left, right = (each.T.contiguous().T if turn else each for each, turn in zip(plain, turned, strict=True))
    exact = left.double() @ right.double()
    assert (product(left, right) - exact).norm() < 1e-6 * exact.norm()


def test_bf16_stays_bf16_where_onednn_takes_fp32(onednn):
    operands = torch.ones(3, 4), torch.ones(5, 4), torch.ones(5)
    assert linear(*operands).dtype == torch.float32
    with torch.autocast("cpu", torch.bfloat16):
        assert linear(*operands).dtype == torch.bfloat16


@pytest.mark.parametrize(
    ("words", "expected"),
    [("AuthenticAMD avx512f", True), ("AuthenticAMD avx2", False), ("GenuineIntel avx512f", False)],
)
def test_other_processors_keep_torchs_choice(words, expected, monkeypatch):
    monkeypatch.setattr(node, "_cpu_words", lambda: set(words.split()))
    assert node.is_amd_with_avx512() is expected


def test_a_torch_without_the_private_product_falls_back(monkeypatch):
    monkeypatch.setattr(matmul, "is_amd_with_avx512", lambda: True)
    monkeypatch.setattr(torch.ops, "mkldnn", object(), raising=False)
    assert product(torch.ones(256, 256), torch.ones(256, 256))[0, 0] == 256
