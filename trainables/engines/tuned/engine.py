"""The engine for a GPU. It runs on a CPU too, where it serves if the kernels cannot."""

import copy
from collections.abc import Sequence
from functools import cached_property, partial

import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor

from results_store.storage.runs import WARNING
from trainables.engines.engine import Batches, Blueprint, Decoder, Gradients, Log, Objective
from trainables.engines.fairseq.engine import FairseqEngine
from trainables.engines.pairs import Ids
from trainables.engines.tuned.batch import Batch, compact_batch, source_batch
from trainables.engines.tuned.decoder import IncrementalDecoder
from trainables.engines.tuned.dropout import Dropout
from trainables.engines.tuned.forward import Forward
from trainables.engines.tuned.graphs import Graphs
from trainables.engines.tuned.loss import smoothed_loss
from trainables.engines.tuned.packing import pack, passes
from trainables.engines.tuned.support import unsupported
from trainables.hardware.device import Device


class TunedEngine(FairseqEngine):
    """In bf16 and fp16 it computes on a copy of the model in that format, as `fairseq-train --fp16` does."""

    def __init__(self, name: str, blueprint: Blueprint, device: Device, log: Log) -> None:
        super().__init__(name, blueprint, device, log)
        self._graphs = Graphs() if device.graphs else None
        self._weights = list(self.network.parameters())
        self._scale = torch.ones((), device=device.torch) if device.precision == "fp16" else None
        """The loss scale, where a CUDA graph can read it."""

    @classmethod
    def problem(cls, blueprint: Blueprint, device: Device) -> str | None:
        return f"it lacks {', '.join(lacking)}" if (lacking := unsupported(blueprint.settings)) else None

    def gradients(self, batches: Batches, objective: Objective) -> tuple[Tensor, Gradients]:
        tag, backward = self.blueprint.first_tag, partial(self._backward, objective.smoothing, Dropout(objective.seeds))
        if self._scale is not None:
            self._scale.fill_(objective.scale)
        if self._graphs:
            try:
                return _summed([partial(self._graphs.run, backward, pack(pairs, tag)) for pairs in passes(batches)])
            except Exception as error:
                cause = str(error).partition("\n")[0].partition(". ")[0] or type(error).__name__
            self.log(f"{WARNING}recording a CUDA graph failed ({cause}); going on without, which is much slower")
            self._graphs = None
            self.device.release_memory()
        return _summed([partial(backward, compact_batch(pairs, tag).to(self.device.torch)) for pairs in batches])

    def decoder(self, sources: Sequence[Ids], tag: int, beam: int, steps: int) -> Decoder:
        model = self._refreshed() if self.device.is_cuda else self.network
        return IncrementalDecoder(Forward(model), source_batch(sources, tag).to(self.device.torch), beam, steps)

    @cached_property
    def _working(self) -> TransformerModel:
        return self.network if self.device.precision == "fp32" else copy.deepcopy(self.network).to(self.device.dtype)

    @cached_property
    def _gradients(self) -> list[Tensor]:
        """Every pass writes here, so that all graphs share their outputs."""
        return [torch.empty_like(weight) for weight in self._weights]

    @torch.inference_mode(False)  # or a copy that a search has made could not be trained
    @torch.no_grad()
    def _refreshed(self) -> TransformerModel:
        """The model in the training's precision, with the latest weights."""
        if self._working is not self.network:
            torch._foreach_copy_(list(self._working.parameters()), self._weights)
        return self._working

    def _backward(self, smoothing: float, dropout: Dropout, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        model = self._refreshed()
        states, output = Forward(model, dropout)(batch), model.decoder.output_projection.weight
        loss = smoothed_loss(states, output, batch.labels, smoothing, self._scale)
        torch._foreach_copy_(self._gradients, torch.autograd.grad(loss, list(model.parameters())))
        return loss.detach(), self._gradients


def _summed(passes: Sequence[partial[tuple[Tensor, list[Tensor]]]]) -> tuple[Tensor, list[Tensor]]:
    """Run the passes, each of which overwrites the gradients of the one before, and add up what they give."""
    loss, gradients = passes[0]()
    if len(passes) > 1:
        gradients = list(torch._foreach_mul(gradients, 1))
    for another in passes[1:]:
        more_loss, more_gradients = another()
        loss = loss + more_loss
        torch._foreach_add_(gradients, more_gradients)
    return loss, gradients
