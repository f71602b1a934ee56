"""The kernels, on tensors. Each returns its result and the function that takes a gradient back through it."""

import ctypes
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from trainables.engines.cpu.kernels.build import library

Backward = Callable[[Tensor], Tensor]
"""Turns the gradient of an output, which it may overwrite, into that of the input."""


class Parameter(NamedTuple):
    """A parameter, and the sum that its gradients are added to."""

    value: Tensor
    gradient: Tensor

    def rows(self, part: slice) -> "Parameter":
        return Parameter(self.value[part], self.gradient[part])


class Drop(ctypes.Structure):
    _fields_ = (
        ("first_key", ctypes.c_uint32),
        ("second_key", ctypes.c_uint32),
        ("threshold", ctypes.c_uint32),
        ("scale", ctypes.c_float),
    )

    @classmethod
    def of(cls, rate: float, key: int) -> "Drop":
        """Make the dropout of this rate whose mask follows from the 64 random bits of `key`."""
        return cls(key >> 32, key & 0xFFFFFFFF, int(rate * 2**32), 1 / (1 - rate))


class _Attention(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_long) for name in ("sentences", "heads", "width", "longest", "causal")),
        *((name, ctypes.c_void_p) for name in ("query_starts", "key_starts", "queries", "keys")),
        *((name, ctypes.c_long) for name in ("query_stride", "key_stride")),
        ("bias", ctypes.c_void_p),
        ("dropout", Drop),
    )


class Stream:
    """The residual states of the encoder or the decoder, and on the way back their gradient. Both are in fp32."""

    def __init__(self, states: Tensor) -> None:
        self.states, self.gradient = states, torch.zeros_like(states)

    def add_and_norm(
        self, branch: Tensor, bias: Parameter, drop: Drop, gain: Parameter, shift: Parameter, epsilon: float
    ) -> tuple[Tensor, Backward]:
        """Add the branch, after its bias and dropout. The layer norm of the new states replaces it."""
        before, states, moments = self.states, torch.empty_like(self.states), torch.empty(len(branch), 2)
        _on_rows("add_and_norm", branch, bias.value, drop, before, states, moments, gain.value, shift.value, epsilon)
        self.states, sums = states, (self.gradient, bias.gradient, gain.gradient, shift.gradient)
        return branch, lambda grad: _on_rows("add_and_norm_back", grad, drop, states, moments, gain.value, *sums)


def activate(hidden: Tensor, bias: Parameter, drop: Drop) -> tuple[Tensor, Backward]:
    """The bias, a ReLU and dropout, in place."""
    _on_rows("activate", hidden, bias.value, drop)
    return hidden, lambda grad: _on_rows("activate_back", grad, hidden, drop, bias.gradient)


def smoothed_losses(logits: Tensor, labels: Tensor, padding: int, smoothing: float) -> Tensor:
    """Compute the loss of each row. The gradient of their sum replaces the logits."""
    _on_rows("smoothed_loss", logits, labels, padding, float(smoothing), losses := torch.empty(len(labels)))
    return losses


def attend(
    queries: Tensor, keys: Tensor, starts: tuple[Tensor, Tensor], bias: Parameter, heads: int, drop: Drop, causal: bool
) -> tuple[Tensor, Callable[[Tensor], None]]:
    """`keys` has the values too, in its later columns. On the way back, both projections turn into their gradients.

    `starts` has, for each of the two, the row of each sentence's first token, and last the row after them all.
    """
    shape = (len(starts[0]) - 1, heads, queries.size(1) // heads, int(starts[1].diff().max()), causal)
    filled = [int(each[-1]) for each in starts]

    def call(name: str, *arguments: Tensor) -> None:
        addresses = (each.data_ptr() for each in (*starts, queries, keys))
        layout = _Attention(*shape, *addresses, queries.stride(0), keys.stride(0), bias.value.data_ptr(), drop)
        _call(name, queries.dtype, ctypes.byref(layout), *arguments)

    def back(gradient: Tensor) -> None:
        call("attend_back", gradient, bias.gradient)
        queries[filled[0] :] = keys[filled[1] :] = 0

    call("attend", mixed := queries.new_empty(queries.shape))
    mixed[filled[0] :] = 0
    return mixed, back


def _on_rows(name: str, rows: Tensor, *arguments: object) -> Tensor:
    _call(name, rows.dtype, *rows.shape, rows, *arguments)
    return rows


def _call(name: str, dtype: torch.dtype, *arguments: object) -> None:
    getattr(library(dtype == torch.bfloat16), name)(*map(_for_c, (torch.get_num_threads(), *arguments)))


def _for_c(argument: object) -> object:
    if isinstance(argument, Tensor):
        assert argument.is_contiguous()
        return ctypes.c_void_p(argument.data_ptr())
    if isinstance(argument, int):
        return ctypes.c_long(argument)
    return ctypes.c_float(argument) if isinstance(argument, float) else argument
