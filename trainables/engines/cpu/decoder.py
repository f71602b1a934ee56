"""The incremental decoder for a CPU, where copying the caches would cost as much as attending to them.

CTranslate2 is 1.0 to 1.5 times as fast, but has one length limit for a whole batch, and no single step to give to
sampling or to an ensemble.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from trainables.engines.cpu.attention import GatheredAttention
from trainables.engines.cpu.encoder import encoded
from trainables.engines.cpu.projection import Projection, Projections
from trainables.engines.tuned.batch import Sequences
from trainables.engines.tuned.forward import Forward, Module
from trainables.hardware.matmul import matmul

_ALIGNMENT = 64  # of the rows of logits, which then multiply half again as fast
_FIRST_POSITIONS = 16


class InPlaceDecoder:
    """A decoder like `IncrementalDecoder`, but whose keys and values stay where they were written.

    Each token that a hypothesis has had takes the next free slot of one table. A row holds the slots of its ancestors.
    """

    def __init__(self, forward: Forward, source: Sequences) -> None:
        self._forward, self._decoder = forward, forward.model.decoder
        output = self._decoder.output_projection.weight
        self._layers = [_Layer(layer) for layer in self._decoder.layers]
        self._size = len(output)
        self._output = functional.pad(output, (0, 0, 0, -self._size % _ALIGNMENT)).T.contiguous()
        self._logits = self._output.new_empty(0, self._output.size(1))
        self._heads = torch.arange(forward.heads)[:, None]
        self._memory = encoded(forward, source)
        self._lengths = source.sentences.count_nonzero(1)
        self._starts = self._lengths.cumsum(0) - self._lengths
        self._sources: GatheredAttention | None = None
        self._past = output.new_empty(len(self._layers), 2, 0, output.size(1))
        """[layers, key and value, slots, dim]."""
        self._ancestry = self._lengths.new_empty(len(self._lengths), 0)
        """[rows, positions]: a slot for each."""
        self._filled = 0

    def step(self, tokens: Tensor) -> Tensor:
        """The logits that follow each of `tokens`, padded with minus infinity. The next step overwrites them."""
        rows, position = self._ancestry.shape
        tokens = tokens.clamp(max=self._size - 1)  # a beam wider than the vocabulary holds padding
        states = self._forward.embed(self._decoder, tokens, torch.full_like(tokens[:1], position))
        past = self._add_slots()
        ancestors = GatheredAttention(self._ancestry[:, None] * len(self._heads) + self._heads)
        self._sources = self._sources or self._look_at_sources()
        for layer, own, memory in zip(self._layers, past, self._memory, strict=True):
            layer.add_to(states, own, ancestors, memory, self._sources)
        if len(self._logits) < rows:
            self._logits = self._output.new_empty(rows, self._output.size(1))
        logits = matmul(self._decoder.layer_norm(states), self._output, spare=self._logits[:rows])
        logits[:, self._size :] = -math.inf
        return logits

    def follow(self, parents: Tensor, sentences: Tensor | None) -> None:
        if sentences is not None or len(parents) != len(self._ancestry):
            self._starts, self._lengths, self._sources = self._starts[parents], self._lengths[parents], None
        self._ancestry = self._ancestry.index_select(0, parents)

    def _add_slots(self) -> Tensor:
        """The table, ending in a new slot for each row."""
        past, start, rows = self._past, self._filled, len(self._ancestry)
        end = self._filled = start + rows
        if end > past.size(2):
            self._past = past.new_empty(*past.shape[:2], max(2 * end, _FIRST_POSITIONS * rows), past.size(3))
            self._past[:, :, :start] = past[:, :, :start]
        self._ancestry = torch.cat([self._ancestry, torch.arange(start, end)[:, None]], 1)
        return self._past[:, :, :end]

    def _look_at_sources(self) -> GatheredAttention:
        """Each row looks as far as the longest source reaches, and what lies beyond its own is masked."""
        offsets = torch.arange(int(self._lengths.max()))
        places = (self._starts[:, None, None] + offsets) + self._heads * self._memory.size(3)
        return GatheredAttention(places, torch.where(offsets < self._lengths[:, None, None], 0.0, -math.inf))


class _Layer(Projections):
    def __init__(self, layer: Module) -> None:
        super().__init__(layer, few_rows=True)
        self._width: int = layer.self_attn.head_dim
        self._query = Projection(layer.encoder_attn.q_proj, norm=layer.encoder_attn_layer_norm, few_rows=True)
        self._from_memory = Projection(layer.encoder_attn.out_proj, few_rows=True)

    def add_to(
        self, states: Tensor, past: Tensor, ancestors: GatheredAttention, memory: Tensor, sources: GatheredAttention
    ) -> None:
        """The keys and values of `states` go into the last slots of `past`."""
        own = self.own(states).view(len(states), 3, -1).transpose(0, 1)
        past[:, -len(states) :] = own[1:]
        states += self.from_own(ancestors.attend(own[0], *past.view(2, -1, self._width)))
        states += self._from_memory(sources.attend(self._query(states), *memory.view(2, -1, self._width)))
        states += self.feed_forward(states)
