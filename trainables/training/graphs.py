"""The forward and backward pass as CUDA graphs. An update's thousands of small kernels then cost one launch."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainables.network.batch import Batch
from trainables.training.packing import unpack

Backward = Callable[[Batch], tuple[Tensor, Sequence[Tensor]]]
"""A function that gives a batch's loss, and its gradient for each parameter."""


class Graphs:
    """One graph for each shape, captured when it is first met. They share their memory, and their outputs."""

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self._graphs: dict[tuple[int, ...], tuple[Tensor, torch.cuda.CUDAGraph]] = {}
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()
        self._loss = parameters[0].new_zeros(())
        self._gradients = [torch.empty_like(parameter) for parameter in parameters]

    def run(self, backward: Backward, packed: NDArray[np.int64]) -> tuple[Tensor, Sequence[Tensor]]:
        """Compute the loss and gradients of a packed batch. The next call overwrites the gradients."""
        if packed.shape not in self._graphs:
            self._graphs[packed.shape] = self._capture(backward, torch.from_numpy(packed).cuda())
        planes, graph = self._graphs[packed.shape]
        planes.copy_(torch.from_numpy(packed).pin_memory(), non_blocking=True)
        graph.replay()
        return self._loss.clone(), self._gradients

    def _capture(self, backward: Backward, planes: Tensor) -> tuple[Tensor, torch.cuda.CUDAGraph]:
        batch, graph = unpack(planes), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        # The trial run lets the libraries set themselves up, and must not use up the update's random numbers.
        with torch.random.fork_rng([planes.device]), torch.cuda.stream(self._stream):
            backward(batch)
            # Thread-local, as a checkpoint may be being written meanwhile.
            with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
                loss, gradients = backward(batch)
                self._loss.copy_(loss)
                torch._foreach_copy_(self._gradients, list(gradients))
        torch.cuda.synchronize()
        return planes, graph
