"""The incremental decoder for a CPU, where copying the caches would cost as much as attending to them."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from trainables.batch import Side
from trainables.forward import Forward, Module, joined

_ALIGNMENT = 64  # of the rows of logits, which then multiply half again as fast
_ENCODED_AT_ONCE = 1024  # tokens, whose states stay in the processor's cache
_FIRST_POSITIONS = 16


class InPlaceDecoder:
    """Serves a search as `IncrementalDecoder` does, but keys and values stay where they were written.

    A sentence's hypotheses share one cache, with a slot for each token that any of them has had. A mask shows each
    hypothesis the slots of its own ancestors.
    """

    def __init__(self, forward: Forward, source: Side) -> None:
        self._forward, self._decoder = forward, forward.model.decoder
        output = self._decoder.output_projection.weight
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else output.dtype
        self._layers = [_Layer(layer, dtype) for layer in self._decoder.layers]
        self._size = len(output)
        self._output = functional.pad(output, (0, 0, 0, -self._size % _ALIGNMENT)).T.contiguous().to(dtype)
        self._logits = self._output.new_empty(0, self._output.size(1))
        self._memory = _encoded(forward, source, dtype)
        self._visible = source.sentences.bool().to(dtype).log()[:, None, None, :]
        self._past = self._memory[:, :, :, :, :0].transpose(3, 4)
        """[layers, key and value, sentences, slots, heads, width]."""
        self._ancestry: Tensor | None = None
        """[rows, slots], to be added. None as long as each sentence has had one hypothesis."""
        self._position = self._filled = 0

    def step(self, tokens: Tensor) -> Tensor:
        """The logits that follow each of `tokens`, padded with minus infinity. The next step overwrites them."""
        sentences, rows = len(self._visible), len(tokens)
        past, mask = self._add_slots(rows // sentences)
        tokens = tokens.clamp(max=self._size - 1)  # a beam wider than the vocabulary holds padding
        states = self._forward.embed(self._decoder, tokens, torch.full_like(tokens[:1], self._position))
        states = states.view(sentences, rows // sentences, -1)
        for layer, own, memory in zip(self._layers, past, self._memory, strict=True):
            layer.add_to(states, own, mask, memory, self._visible)
        self._position += 1
        if len(self._logits) < rows:
            self._logits = self._output.new_empty(rows, self._output.size(1))
        states = self._decoder.layer_norm(states).view(rows, -1).to(self._output.dtype)
        logits = torch.mm(states, self._output, out=self._logits[:rows])
        logits[:, self._size :] = -math.inf
        return logits.float()

    def survivors(self, going: Tensor) -> Tensor:
        """The sentences of this mask. The last ones fill the gaps, so that `follow` moves no other."""
        order = torch.arange(count := int(going.sum()))
        order[~going[:count]] = going[count:].nonzero()[:, 0] + count
        return order

    def follow(self, parents: Tensor, sentences: Tensor | None = None) -> None:
        """Let the next step's rows continue the rows `parents`, and keep only `sentences` if they are given."""
        if self._ancestry is not None:
            self._ancestry = self._ancestry.index_select(0, parents)
        if sentences is not None:
            count = len(sentences)
            gaps = (sentences != torch.arange(count)).nonzero()[:, 0]
            for held in (self._memory, self._past[:, :, :, : self._filled]):
                held.index_copy_(2, gaps, held.index_select(2, sentences[gaps]))
            self._memory, self._past = self._memory[:, :, :count], self._past[:, :, :count]
            self._visible = self._visible.index_select(0, sentences)

    def _add_slots(self, count: int) -> tuple[Tensor, Tensor | None]:
        """The cache with `count` more slots for each sentence, and its mask."""
        past, sentences, start = self._past, len(self._visible), self._filled
        end = self._filled = start + count
        if end > past.size(3):
            self._past = past.new_empty(*past.shape[:3], max(2 * end, _FIRST_POSITIONS * count), *past.shape[4:])
            self._past[:, :, :, :start] = past[:, :, :, :start]
        if count > 1 or self._ancestry is not None:
            earlier = past.new_zeros(sentences * count, start) if self._ancestry is None else self._ancestry
            self._ancestry = torch.cat([earlier, torch.eye(count, dtype=past.dtype).log().repeat(sentences, 1)], 1)
        return self._past[:, :, :, :end], None if self._ancestry is None else self._ancestry.view(-1, 1, count, end)


class _Layer:
    """A decoder layer, with its weights laid out for products of few rows."""

    def __init__(self, layer: Module, dtype: torch.dtype) -> None:
        own, other = layer.self_attn, layer.encoder_attn
        self._heads: int = own.num_heads
        self._own = _Projection(dtype, own.q_proj, own.k_proj, own.v_proj, norm=layer.self_attn_layer_norm)
        self._query = _Projection(dtype, other.q_proj, norm=layer.encoder_attn_layer_norm)
        self._widen = _Projection(dtype, layer.fc1, norm=layer.final_layer_norm)
        self._from_own, self._from_memory, self._narrow = (
            _Projection(dtype, linear) for linear in (own.out_proj, other.out_proj, layer.fc2)
        )

    def add_to(self, states: Tensor, past: Tensor, mask: Tensor | None, memory: Tensor, visible: Tensor) -> None:
        """`states` is [sentences, hypotheses, dim]. Their keys and values go into the last slots of `past`."""
        own = self._own(states).unflatten(2, (3, self._heads, -1)).movedim(2, 0)
        past[:, :, -states.size(1) :] = own[1:]
        states += self._from_own(_attend(own[0], past.transpose(2, 3), mask))
        states += self._from_memory(_attend(self._query(states).unflatten(2, (self._heads, -1)), memory, visible))
        states += self._narrow(self._widen(states).relu_())


class _Projection:
    def __init__(self, dtype: torch.dtype, *linears: nn.Linear, norm: nn.LayerNorm | None = None) -> None:
        weight, bias = joined(*linears)
        self._weight, self._bias = weight.T.contiguous().T.to(dtype), bias.to(dtype)
        self._norm = norm and (norm.normalized_shape, norm.weight, norm.bias, norm.eps)

    def __call__(self, states: Tensor) -> Tensor:
        normed = torch.layer_norm(states, *self._norm) if self._norm else states
        return functional.linear(normed, self._weight, self._bias)


def _attend(queries: Tensor, held: Tensor, mask: Tensor | None) -> Tensor:
    keys, values = held.unbind()
    mixed = functional.scaled_dot_product_attention(queries.transpose(1, 2), keys, values, mask)
    return mixed.transpose(1, 2).flatten(2)


def _encoded(forward: Forward, source: Side, dtype: torch.dtype) -> Tensor:
    """What the decoder attends to, as [layers, key and value, sentences, heads, slots, width]."""
    attentions = [layer.encoder_attn for layer in forward.model.decoder.layers]
    weight, bias = joined(*(linear for each in attentions for linear in (each.k_proj, each.v_proj)))
    (sentences, slots), width = source.sentences.shape, attentions[0].head_dim
    memory = weight.new_empty(len(attentions), 2, sentences, forward.heads, slots, width, dtype=dtype)
    by_sentence = memory.permute(2, 4, 0, 1, 3, 5)
    for rows, part in _unpadded(source):
        held, length = by_sentence[rows], part.sentences.size(1)
        held[:, :length] = functional.linear(forward.encode(part), weight, bias).view_as(held[:, :length])
        held[:, length:] = 0
    return memory


def _unpadded(source: Side) -> Iterator[tuple[slice, Side]]:
    """Runs of sentences of one length."""
    row = token = 0
    lengths, counts = source.sentences.count_nonzero(1).unique_consecutive(return_counts=True)
    for length, count in zip(lengths.tolist(), counts.tolist(), strict=True):
        last = row + count
        while row < last:
            rows = slice(row, min(last, row + max(1, _ENCODED_AT_ONCE // length)))
            tokens = slice(token, token + (rows.stop - row) * length)
            yield rows, Side(source.tokens[tokens], source.positions[tokens], source.sentences[rows, :length], None)
            row, token = rows.stop, tokens.stop
