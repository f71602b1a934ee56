"""Muon (Jordan et al., 2024), with steps scaled to the size of Adam's, so that one learning rate serves both.

It teaches a small model sooner. On Seed's 6,193 Magahi pairs, in about eight minutes of one core, FLORES-200's dev
chrF++ was 23.9 with Muon and 24.3 with a cool-down too. Adam reached 17.2, and 23.2 with a cool-down and weight decay.
Those are of one seed and untuned rates. Schedule-free AdamW (21.7) and a running mean of weights gain too little.
"""

import math
from collections.abc import Collection, Mapping, Sequence

import torch
from torch import Tensor

from results_store.grouping import grouped
from trainables.settings import TrainSettings
from trainables.training.optimisers.adam import Adam, learning_rate

MOMENTUM = 0.95
_ADAMS_SIZE = 0.2  # the root mean square of a usual step, in learning rates
_ITERATIONS, _QUINTIC = 5, (3.4445, -4.775, 2.0315)


class Muon(Adam):
    """Computes what torch.optim.Muon does. That always works in bf16, which many CPUs emulate, a matrix at a time."""

    def __init__(self, parameters: Sequence[Tensor], settings: TrainSettings, matrices: Collection[int]) -> None:
        """Parameters whose places are not among `matrices` are left to Adam."""
        super().__init__(parameters, settings)
        self._matrices = matrices

    def _apply(self, present: Mapping[int, Tensor], scale: Tensor, done: int) -> None:
        super()._apply({place: each for place, each in present.items() if place not in self._matrices}, scale, done)
        rate, own = learning_rate(self._settings, done), [place for place in present if place in self._matrices]
        for (_, longer), places in grouped(own, lambda place: _wide(present[place]).shape).items():
            weights = [_wide(self._parameters[place]) for place in places]
            momenta = [_wide(self.moments[0][place]) for place in places]
            gradients = torch.stack([_wide(present[place]) for place in places]).div_(scale)
            torch._foreach_lerp_(momenta, gradients.unbind(), 1 - MOMENTUM)
            torch._foreach_lerp_(gradients.unbind(), momenta, MOMENTUM)  # Nesterov's
            torch._foreach_mul_(weights, 1 - rate * self._settings.weight_decay)
            steps = orthogonalised(gradients).unbind()
            torch._foreach_add_(weights, steps, alpha=-rate * _ADAMS_SIZE * math.sqrt(longer))


def orthogonalised(matrices: Tensor) -> Tensor:
    """Bring the singular values of a stack of wide matrices near one, by Newton and Schulz's iteration."""
    linear, cubic, quintic = _QUINTIC
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    # A dead unit's momentum fades to denormal numbers, which would halve a CPU's speed after some 2,000 updates.
    matrices = matrices.hardshrink(1e-12)
    for _ in range(_ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.size(0) > matrix.size(1) else matrix
