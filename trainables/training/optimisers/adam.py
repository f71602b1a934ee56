"""fairseq's Adam, with its schedule, its clipping and its weight decay, in fused kernels."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from results_store.grouping import grouped
from trainables.engines.engine import Gradients
from trainables.settings import COOLDOWN_SHARE, TrainSettings


def learning_rate(settings: TrainSettings, done: int) -> float:
    """The learning rate after `done` updates. The warm-up and the inverse square root are fairseq's."""
    rising = settings.lr * done / settings.warmup if done < settings.warmup else None
    if settings.schedule == "cooldown":
        falling = settings.lr * (settings.max_updates - done) / (COOLDOWN_SHARE * settings.max_updates)
        return min(settings.lr if rising is None else rising, falling)
    return settings.lr * math.sqrt(max(settings.warmup, 1) / max(done, 1)) if rising is None else rising


class Adam:
    """Adam, written here because the import of torch.optim.Adam alone takes seconds."""

    def __init__(self, parameters: Sequence[Tensor], settings: TrainSettings) -> None:
        self._parameters, self._settings = parameters, settings
        self.moments = [[torch.zeros_like(parameter) for parameter in parameters] for _ in range(2)]
        self.missed = [0] * len(parameters)
        """The updates in which each had no gradient. As in fairseq, they leave it as it is, and do not count for it."""

    @torch.no_grad()
    def step(self, gradients: Gradients, tokens: float, done: int) -> None:
        """Update the weights. The gradients are sums, and `tokens` is what they are divided by."""
        present = {place: gradient for place, gradient in enumerate(gradients) if gradient is not None}
        self.missed = [count + (place not in present) for place, count in enumerate(self.missed)]
        scale = torch.full((), float(tokens), device=self._parameters[0].device)
        if clip := self._settings.clip_norm:
            norm = torch.stack(torch._foreach_norm(list(present.values()))).norm() / tokens
            scale *= ((norm + 1e-6) / clip).clamp(min=1)
        self._apply(present, scale, done)

    def _apply(self, present: Mapping[int, Tensor], scale: Tensor, done: int) -> None:
        """`present` has gradients by their parameters' places, which are to be divided by `scale`."""
        (beta1, beta2), device = self._settings.betas, scale.device
        for step, places in grouped(present, lambda place: done + 1 - self.missed[place]).items():
            (torch._fused_adamw_ if self._settings.weight_decay else torch._fused_adam_)(
                [self._parameters[place] for place in places],
                [present[place] for place in places],
                [self.moments[0][place] for place in places],
                [self.moments[1][place] for place in places],
                [],
                [torch.full((), float(step), device=device)] * len(places),
                lr=learning_rate(self._settings, done),
                beta1=beta1,
                beta2=beta2,
                weight_decay=self._settings.weight_decay,
                # fairseq adds epsilon before the bias correction, and torch after it.
                eps=self._settings.eps / math.sqrt(1 - beta2**step),
                amsgrad=False,
                maximize=False,
                grad_scale=scale,
            )
