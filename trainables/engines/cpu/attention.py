"""Attention for one query a row, over keys and values that lie anywhere in a table.

A CPU's fused attention kernel starts two matmuls for each head of each sentence, and for so few queries
the start is most of their cost. A sampled matmul and an embedding bag each serve all rows in one loop.
"""

import math
import warnings

import torch
from torch import Tensor
from torch.nn import functional

_VECTOR = 16  # torch's softmax over fewer numbers is scalar code, and several times slower

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", module=__name__)


class GatheredAttention:
    def __init__(self, places: Tensor, bias: Tensor | None = None) -> None:
        """`places` is [rows, heads, count]: where in a table each head looks, ascending. `bias` is added to scores."""
        self._count = places.size(2)
        self._places = places.flatten()
        self._starts = torch.arange(0, len(self._places) + 1, self._count)
        self._bias = torch.zeros(len(self._places)) if bias is None else bias.expand_as(places).flatten()

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """[rows, dim] from queries of that shape. The tables are [places, width]."""
        width = keys.size(1)
        heads = queries.reshape(-1, width)
        wanted = torch.sparse_csr_tensor(
            self._starts, self._places, self._bias, (len(heads), len(keys)), check_invariants=False
        )
        scores = torch.sparse.sampled_addmm(wanted, heads, keys.T, alpha=width**-0.5).values().view(-1, self._count)
        if self._count < _VECTOR:
            scores = functional.pad(scores, (0, _VECTOR - self._count), value=-math.inf)
        weights = scores.softmax(1)[:, : self._count].flatten()
        mixed = functional.embedding_bag(
            self._places, values, self._starts, mode="sum", per_sample_weights=weights, include_last_offset=True
        )
        return mixed.view(queries.shape)
