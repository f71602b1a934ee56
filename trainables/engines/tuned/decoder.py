"""The decoder, one token at a time, with cached keys and values."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from trainables.engines.tuned.batch import Sequences
from trainables.engines.tuned.forward import Forward, joined


class IncrementalDecoder:
    """A decoder whose caches are allocated once. Growing ones would leave a GPU's memory in pieces of every size."""

    def __init__(self, forward: Forward, source: Sequences, beam: int, steps: int) -> None:
        self._forward = forward
        self._decoder = forward.model.decoder
        memory, layers = forward.encode(source), self._decoder.layers
        attentions = [layer.encoder_attn for layer in layers]
        self._memory = [torch.stack(forward.project(memory, source, each.k_proj, each.v_proj)) for each in attentions]
        self._visible = source.sentences.bool()[:, None, None, :]
        self._own = [joined(each.self_attn.q_proj, each.self_attn.k_proj, each.self_attn.v_proj) for each in layers]
        size = steps * len(source.sentences) * beam * 2 * self._decoder.embed_dim
        self._spare, *self._blocks = memory.new_empty(len(layers) + 1, size)
        """Each layer's cache lies at the start of its block. To reorder it, a layer trades that for the spare one."""
        self._rows = len(source.sentences)
        self._parents: Tensor | None = None
        self._position = 0

    def step(self, tokens: Tensor) -> Tensor:
        rows, heads = len(tokens), self._forward.heads
        states = self._forward.embed(self._decoder, tokens, torch.full_like(tokens[:1], self._position))
        for number, layer in enumerate(self._decoder.layers):
            own = functional.linear(layer.self_attn_layer_norm(states), *self._own[number]).view(rows, 3, heads, -1)
            keys, values = self._extend(number, own[:, 1:]).permute(2, 1, 3, 0, 4)
            mixed = functional.scaled_dot_product_attention(own[:, 0, :, None], keys, values)
            states = states + layer.self_attn.out_proj(mixed.reshape(rows, -1))

            # A sentence's hypotheses attend as its queries, so that its encoding is never repeated.
            keys, values = self._memory[number]
            queries = layer.encoder_attn.q_proj(layer.encoder_attn_layer_norm(states))
            queries = queries.view(len(keys), -1, heads, keys.size(-1)).transpose(1, 2)
            mixed = functional.scaled_dot_product_attention(queries, keys, values, self._visible)
            states = states + layer.encoder_attn.out_proj(mixed.transpose(1, 2).reshape(rows, -1))
            states = self._forward.feed_forward(layer, states)
        self._position += 1
        self._parents, self._rows = None, rows
        return self._decoder.output_projection(self._decoder.layer_norm(states)).float()

    def follow(self, parents: Tensor, sentences: Tensor | None) -> None:
        self._parents = parents
        if sentences is not None:
            self._memory = [memory.index_select(1, sentences) for memory in self._memory]
            self._visible = self._visible[sentences]

    def _extend(self, layer: int, new: Tensor) -> Tensor:
        """Add a position to the layer's cache, and give it as [positions, rows, key and value, heads, width]."""
        if self._parents is not None:
            past = _start(self._blocks[layer], self._position, self._rows, *new.shape[1:])
            self._blocks[layer], self._spare = self._spare, self._blocks[layer]
            torch.index_select(past, 1, self._parents, out=_start(self._blocks[layer], self._position, *new.shape))
        cache = _start(self._blocks[layer], self._position + 1, *new.shape)
        cache[-1] = new
        return cache


def _start(block: Tensor, *shape: int) -> Tensor:
    return block[: math.prod(shape)].view(shape)
