"""The decoder, one token at a time, with cached keys and values."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from trainables.hardware.node import runs_untried_cuda
from trainables.network.batch import Sequences
from trainables.network.forward import Forward, joined

_FIRST_POSITIONS = 32


class _Blocks:
    """Memory for caches that grow at every step, which would leave a GPU's allocator with pieces of every size.

    Each layer holds a block whose size is a power of two, and copies its cache into the spare one.
    """

    def __init__(self, layers: int, like: Tensor) -> None:
        self._held, self._spare = [like.new_empty(0)] * layers, like.new_empty(0)

    def exchange(self, layer: int, shape: tuple[int, ...]) -> Tensor:
        """Give the layer the spare block. The block that it held stays intact until the next call."""
        if len(self._spare) < (size := math.prod(shape)):
            room = size // shape[0] * max(shape[0], _FIRST_POSITIONS)
            self._spare = self._spare.new_empty(1 << (room - 1).bit_length())
        self._held[layer], self._spare = self._spare, self._held[layer]
        return self._held[layer][:size].view(shape)


class IncrementalDecoder:
    """Each sentence has the same number of hypotheses, in adjacent rows, and they share its encoding."""

    def __init__(self, forward: Forward, source: Sequences) -> None:
        self._forward = forward
        self._decoder = forward.model.decoder
        memory, layers = forward.encode(source), self._decoder.layers
        attentions = [layer.encoder_attn for layer in layers]
        self._memory = [torch.stack(forward.project(memory, source, each.k_proj, each.v_proj)) for each in attentions]
        self._visible = source.sentences.bool()[:, None, None, :]
        dtype = self._memory[0].dtype
        self._own = [
            [part.to(dtype) for part in joined(layer.self_attn.q_proj, layer.self_attn.k_proj, layer.self_attn.v_proj)]
            for layer in layers
        ]
        self._past: list[Tensor | None] = [None] * len(layers)
        self._blocks = _Blocks(len(layers), self._memory[0]) if runs_untried_cuda() else None
        self._parents: Tensor | None = None
        self._position = 0

    def step(self, tokens: Tensor) -> Tensor:
        """The logits of the token that follows each of `tokens`."""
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
        self._parents = None
        return self._decoder.output_projection(self._decoder.layer_norm(states)).float()

    def follow(self, parents: Tensor, sentences: Tensor | None) -> None:
        """Let the next step's rows continue the rows `parents`, and keep only `sentences` if they are given."""
        self._parents = parents
        if sentences is not None:
            self._memory = [memory.index_select(1, sentences) for memory in self._memory]
            self._visible = self._visible[sentences]

    def _extend(self, layer: int, new: Tensor) -> Tensor:
        """The layer's cache as [positions, rows, key and value, heads, width], reordered and grown in one copy."""
        past, shape = self._past[layer], (self._position + 1, *new.shape)
        grown = self._blocks.exchange(layer, shape) if self._blocks else new.new_empty(shape)
        if past is not None and self._parents is not None:
            torch.index_select(past, 1, self._parents, out=grown[:-1])
        elif past is not None:
            grown[:-1] = past
        grown[-1] = new
        self._past[layer] = grown
        return grown
