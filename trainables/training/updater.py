"""One update of the recipe: the gradient per target token, then the optimiser's step."""

import gc
from collections.abc import Callable, Sequence
from itertools import chain
from types import SimpleNamespace

import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.models.transformer import TransformerModel
from torch import Tensor

from results_store.storage.runs import WARNING
from trainables.hardware.device import DTYPES, Device
from trainables.hardware.kernels.build import kernel_problem
from trainables.hardware.loss_scale import LossScale
from trainables.network.batch import Batch, Pair, compact_batch, target_tokens
from trainables.network.dropout import Dropout
from trainables.network.engine import FAIRSEQ, engine_for, fairseq_sample
from trainables.network.forward import Forward
from trainables.network.model import TAG
from trainables.settings import TrainSettings
from trainables.training.fused import fused_gradients
from trainables.training.graphs import Graphs
from trainables.training.loss import smoothed_loss
from trainables.training.optimisers.adam import Adam, Gradients
from trainables.training.optimisers.muon import Muon
from trainables.training.packing import pack


def _optimiser(model: TransformerModel, settings: TrainSettings) -> Adam:
    names, parameters = zip(*model.named_parameters(), strict=True)
    if settings.optimiser == "adam":
        return Adam(parameters, settings)
    matrices = {place for place, name in enumerate(names) if ".layers." in name and parameters[place].ndim == 2}
    return Muon(parameters, settings, matrices)


class Updater:
    def __init__(
        self,
        model: TransformerModel,
        settings: TrainSettings,
        device: Device,
        seed: int,
        log: Callable[[str], None],
        loss_scale: LossScale,
    ) -> None:
        """In fp16, updates keep `loss_scale` up to date."""
        self._log = log
        self._model, self._settings, self._device, self._seed = model, settings, device, seed
        self._tag = model.encoder.dictionary.index(TAG)
        self.engine = engine_for(model, device.engine)
        self._dropout = Dropout()
        self._forward = Forward(model, self._dropout)
        self._parameters = list(model.parameters())
        self.optimiser = _optimiser(model, settings)
        self._graphs = Graphs(self._parameters) if device.is_cuda and device.graphs and self.engine != FAIRSEQ else None
        self.is_fused = not device.is_cuda and device.precision != "fp16" and self.engine != FAIRSEQ
        if self.is_fused and (problem := kernel_problem(device.precision == "bf16")):
            self.is_fused = False
            self._log(f"training more slowly, as {problem}")  # the launch warns of it, once a node
        self.loss_scale = loss_scale
        self._scale = torch.ones((), device=device.torch) if device.precision == "fp16" else None
        """The loss scale where a CUDA graph can read it."""
        self.parts = 1
        """The number of parts into which each batch is split, to fit the memory."""

    def update(self, batches: Sequence[Sequence[Pair]], done: int) -> Tensor:
        """Make update number `done + 1`. The summed loss stays on the device, so that nothing waits for it."""
        tokens = sum(map(target_tokens, batches))
        if self._scale is None:
            loss, gradients = self._seeded_gradients(batches, done)
            self.optimiser.step(gradients, tokens, done)
            return loss
        while True:  # fairseq drops batches that overflow. Taking them again keeps the order of other precisions.
            self._scale.fill_(self.loss_scale.value)
            loss, gradients = self._seeded_gradients(batches, done)
            if torch.stack(torch._foreach_norm([each for each in gradients if each is not None])).isfinite().all():
                break
            self.loss_scale.overflowed()
        self.optimiser.step(gradients, tokens * self.loss_scale.value, done)
        self.loss_scale.succeeded(self._settings.accumulate)
        return loss

    def _seeded_gradients(self, batches: Sequence[Sequence[Pair]], done: int) -> tuple[Tensor, Gradients]:
        self._dropout.reseed(self._seed, done, cuda=self._device.is_cuda)
        if self.engine == FAIRSEQ:
            torch.default_generator.manual_seed(self._dropout.key())  # fairseq's modules draw from torch's generator
        return self.gradients(batches)

    def gradients(self, batches: Sequence[Sequence[Pair]]) -> tuple[Tensor, Gradients]:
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
            change = "going on without CUDA graphs" if self._graphs else f"splitting each batch in {self.parts}"
            self._log(f"{WARNING}out of memory; {change}, which is much slower. Give it more of a GPU")
            self._graphs = None
            gc.collect()
            torch.cuda.empty_cache()

    def _summed(self, batches: Sequence[Sequence[Pair]]) -> tuple[Tensor, Gradients]:
        if self.engine == FAIRSEQ:
            return self._summed_by_fairseq(batches)
        if self.is_fused:
            smoothing, dtype = self._settings.label_smoothing, DTYPES[self._device.precision]
            return fused_gradients(self._model, [*filter(None, batches)], self._tag, self._dropout, smoothing, dtype)
        parts = (self._backward(compact_batch(pairs, self._tag).to(self._device.torch)) for pairs in batches if pairs)
        loss, gradients = next(parts)
        for more_loss, more_gradients in parts:
            loss = loss + more_loss
            torch._foreach_add_(gradients, more_gradients)
        return loss, gradients

    def _summed_by_fairseq(self, batches: Sequence[Sequence[Pair]]) -> tuple[Tensor, Gradients]:
        task = SimpleNamespace(target_dictionary=self._model.decoder.dictionary)
        criterion, losses = LabelSmoothedCrossEntropyCriterion(task, False, self._settings.label_smoothing), []
        self._model.train().zero_grad()
        for pairs in filter(None, batches):
            with self._device.autocast():
                loss = criterion(self._model, fairseq_sample(pairs, self._tag, self._device.torch))[0]
            loss.backward(self._scale)
            losses.append(loss.detach())
        return torch.stack(losses).sum(), [parameter.grad for parameter in self._parameters]

    def _backward(self, batch: Batch) -> tuple[Tensor, tuple[Tensor, ...]]:
        with self._device.autocast():
            states = self._forward(batch)
            embeddings = self._model.decoder.output_projection.weight
            loss = smoothed_loss(states, embeddings, batch.labels, self._settings.label_smoothing, self._scale)
        return loss.detach(), torch.autograd.grad(loss, self._parameters)
