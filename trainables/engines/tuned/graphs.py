"""The forward and backward pass as CUDA graphs. An update's thousands of small kernels then cost one launch."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainables.engines.tuned.batch import Batch
from trainables.engines.tuned.packing import unpack

Backward = Callable[[Batch], tuple[Tensor, list[Tensor]]]
"""A function that gives a batch's loss, and its gradient for each parameter."""


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    planes: Tensor
    loss: Tensor
    gradients: list[Tensor]


class Graphs:
    """One graph for each shape, recorded when it is first met. They share their memory."""

    def __init__(self) -> None:
        self._recordings: dict[tuple[int, ...], _Recording] = {}

    def run(self, backward: Backward, packed: NDArray[np.int64]) -> tuple[Tensor, list[Tensor]]:
        """Compute the loss and gradients of a packed batch. `backward` must do the same in every call."""
        if packed.shape not in self._recordings:
            self._recordings[packed.shape] = self._record(backward, torch.from_numpy(packed).cuda())
        graph, planes, loss, gradients = self._recordings[packed.shape]
        planes.copy_(torch.from_numpy(packed).pin_memory(), non_blocking=True)
        graph.replay()
        return loss.clone(), gradients

    @cached_property
    def _pool_and_stream(self) -> tuple[Any, torch.cuda.Stream]:
        return torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def _record(self, backward: Backward, planes: Tensor) -> _Recording:
        batch, graph, (pool, stream) = unpack(planes), torch.cuda.CUDAGraph(), self._pool_and_stream
        torch.cuda.synchronize()
        # The trial run lets the libraries set themselves up, and must not use up the update's random numbers.
        with torch.random.fork_rng([planes.device]), torch.cuda.stream(stream):
            backward(batch)
            try:
                # Thread-local, as a checkpoint may be being written meanwhile.
                with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
                    loss, gradients = backward(batch)
            except Exception:
                _leave_recording(planes.device.index, pool)
                raise
        torch.cuda.synchronize()
        return _Recording(graph, planes, loss, gradients)


def _leave_recording(gpu: int, pool: Any) -> None:
    """If CUDA rejects a recording, torch's generator and allocator go on as if within it, and dropout then fails."""
    torch.cuda.default_generators[gpu].graphsafe_set_state(torch.Generator(f"cuda:{gpu}"))
    with suppress(RuntimeError):  # they have left it already
        torch._C._cuda_endAllocateToPool(gpu, pool)
        torch._C._cuda_releasePool(gpu, pool)
