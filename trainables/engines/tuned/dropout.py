"""Dropout whose random numbers are cheap on a CPU."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_LEVELS = 1 << 16


class Dropout:
    def __init__(self, seeds: np.random.SeedSequence | int) -> None:
        self._bits = np.random.SFC64(seeds)

    def key(self) -> int:
        """64 random bits, from which a kernel derives a whole mask."""
        return int(self._bits.random_raw())

    def __call__(self, values: Tensor, rate: float, onto: Tensor | None = None) -> Tensor:
        """Drop out `values`, and add them `onto` a residual if one is given."""
        if values.is_cuda or not rate:
            dropped = functional.dropout(values, rate) if rate else values
            return dropped if onto is None else onto + dropped
        # One 64-bit draw decides four values; torch draws once for each.
        noise = self._bits.random_raw(values.numel() // 4 + 1).view(np.uint16)[: values.numel()]
        threshold = min(round(rate * _LEVELS), _LEVELS - 1)
        scale = np.float32(_LEVELS / (_LEVELS - threshold))
        factors = torch.from_numpy(np.multiply(noise >= threshold, scale, dtype=np.float32)).view(values.shape)
        return (values * factors if onto is None else torch.addcmul(onto, values, factors)).to(values.dtype)
