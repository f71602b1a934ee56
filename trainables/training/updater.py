"""One update of the recipe: the gradient per target token, then fairseq's Adam on its schedule."""

import gc
import math
from collections.abc import Callable, Sequence
from itertools import chain

import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor

from results_store.storage.runs import WARNING
from trainables.hardware.device import Device
from trainables.network.batch import Batch, Pair, compact_batch, target_tokens
from trainables.network.dropout import Dropout
from trainables.network.forward import Forward
from trainables.settings import TrainSettings
from trainables.training.graphs import Graphs
from trainables.training.loss import smoothed_loss
from trainables.training.packing import pack


def learning_rate(settings: TrainSettings, done: int) -> float:
    """fairseq's inverse square root schedule, after `done` updates."""
    if done < settings.warmup:
        return settings.lr * done / settings.warmup
    return settings.lr * math.sqrt(max(settings.warmup, 1) / max(done, 1))


class Updater:
    def __init__(
        self,
        model: TransformerModel,
        settings: TrainSettings,
        device: Device,
        seed: int,
        log: Callable[[str], None] | None = None,
    ) -> None:
        self._log = log
        self._model, self._settings, self._device, self._seed = model, settings, device, seed
        self._tag = model.encoder.embed_tokens.num_embeddings - 1
        self._dropout = Dropout()
        self._forward = Forward(model, self._dropout)
        self._parameters = list(model.parameters())
        # Moments are kept here and not in a torch.optim.Adam, whose import alone takes seconds.
        self.moments = [[torch.zeros_like(parameter) for parameter in self._parameters] for _ in range(2)]
        self._graphs = Graphs(self._parameters) if device.is_cuda and device.graphs else None
        self.parts = 1
        """Into how many each batch is split."""

    def update(self, batches: Sequence[Sequence[Pair]], done: int) -> Tensor:
        """Make update number `done + 1`. The summed loss stays on the device, so that nothing waits for it."""
        self._dropout.reseed(self._seed, done, cuda=self._device.is_cuda)
        loss, gradients = self.gradients(batches)
        self._step(gradients, sum(map(target_tokens, batches)), done)
        return loss

    def gradients(self, batches: Sequence[Sequence[Pair]]) -> tuple[Tensor, Sequence[Tensor]]:
        """The loss and its gradients, summed over the batches. Short of memory, it goes on in smaller parts."""
        while True:
            try:
                if self._graphs:
                    return self._graphs.run(self._backward, pack([*chain(*batches)], self._tag))
                return self._summed([pairs[n :: self.parts] for pairs in batches for n in range(self.parts)])
            except torch.OutOfMemoryError:
                if not self._graphs and self.parts >= max(map(len, batches)):
                    raise
            # Outside the handler, whose traceback holds on to the memory.
            self.parts *= 1 if self._graphs else 2
            if self._log:
                change = "going on without CUDA graphs" if self._graphs else f"splitting each batch in {self.parts}"
                self._log(f"{WARNING}out of memory; {change}, which is much slower. Give it more of a GPU")
            self._graphs = None
            gc.collect()
            torch.cuda.empty_cache()

    def _summed(self, batches: Sequence[Sequence[Pair]]) -> tuple[Tensor, Sequence[Tensor]]:
        parts = (self._backward(compact_batch(pairs, self._tag).to(self._device.torch)) for pairs in batches if pairs)
        loss, gradients = next(parts)
        for more_loss, more_gradients in parts:
            loss = loss + more_loss
            torch._foreach_add_(gradients, more_gradients)
        return loss, gradients

    def _backward(self, batch: Batch) -> tuple[Tensor, tuple[Tensor, ...]]:
        with self._device.autocast():
            states = self._forward(batch)
            embeddings = self._model.decoder.output_projection.weight
            loss = smoothed_loss(states, embeddings, batch.labels, self._settings.label_smoothing)
        return loss.detach(), torch.autograd.grad(loss, self._parameters)

    @torch.no_grad()
    def _step(self, gradients: Sequence[Tensor], tokens: int, done: int) -> None:
        beta1, beta2 = self._settings.betas
        step, scale = (torch.full((), float(value), device=self._device.torch) for value in (done + 1, tokens))
        torch._fused_adam_(
            self._parameters,
            list(gradients),
            self.moments[0],
            self.moments[1],
            [],
            [step] * len(gradients),
            lr=learning_rate(self._settings, done),
            beta1=beta1,
            beta2=beta2,
            weight_decay=0.0,
            # fairseq adds epsilon before the bias correction, and torch after it.
            eps=self._settings.eps / math.sqrt(1 - beta2 ** (done + 1)),
            amsgrad=False,
            maximize=False,
            grad_scale=scale,
        )
