"""Matmuls by the faster of torch's two libraries.

torch gives fp32 matmuls to MKL, which on an AMD processor with AVX-512 reaches half the rate of oneDNN. The choice
follows from the processor and the shapes, never from a timing, so that a trial repeats exactly.
With AVX2 alone oneDNN would gain about 5%, but its memory grows as batches change shape.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from trainables.hardware.node import is_amd_with_avx512

_FEWEST_MULTIPLICATIONS = 1 << 23  # oneDNN generates code for each new shape, which small matmuls never earn back
_SHAPES_PER_DOUBLING, _SMALLEST_STEP = 8, 128


def linear(states: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Compute torch's `linear` of states that are [rows, dim]."""
    if _suits_onednn(states, weight.size(0)):
        return _Linear.apply(states, weight, bias) if torch.is_grad_enabled() else _onednn(states, weight, bias)
    return functional.linear(states, weight, bias)


def matmul(left: Tensor, right: Tensor, spare: Tensor | None = None) -> Tensor:
    """Multiply two matrices, without a gradient. The result may be written into `spare`."""
    return _onednn(left, right.T) if _suits_onednn(left, right.size(1)) else torch.mm(left, right, out=spare)


def add_matmul(into: Tensor, left: Tensor, right: Tensor) -> None:
    """Add a matmul to `into`, which is in fp32 whatever the other two are."""
    if left.dtype == into.dtype and not _suits_onednn(left, right.size(1)):
        into.addmm_(left, right)
    else:
        into += matmul(left, right)


def rows_for(tokens: int, dtype: torch.dtype) -> int:
    """How many rows a CPU's matmuls should have to hold these tokens.

    oneDNN, which makes all matmuls in bf16, generates code for each new shape. That can take longer than the matmul,
    so its rows come in a few sizes.
    """
    return rounded_up(tokens, _SMALLEST_STEP) if dtype != torch.float32 or is_amd_with_avx512() else tokens


def rounded_up(count: int, smallest_step: int = 1) -> int:
    """Round up to one of eight sizes between two powers of two."""
    step = max(smallest_step, (1 << count.bit_length() - 1) // _SHAPES_PER_DOUBLING)
    return math.ceil(count / step) * step


def _suits_onednn(left: Tensor, columns: int) -> bool:
    return (
        left.is_cpu
        and is_amd_with_avx512()
        and left.numel() * columns >= _FEWEST_MULTIPLICATIONS
        and left.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and torch.backends.mkldnn.is_available()
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")  # it is private
    )


def _onednn(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(states, weight)
        return _onednn(states, weight, bias)

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states, weight = context.saved_tensors
        return matmul(upstream, weight), matmul(upstream.T, states), upstream.sum(0)
