"""The Transformer's forward pass over fairseq's own modules, spending nothing on padding outside attention."""

from typing import Any

import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor, nn
from torch.nn import functional

from preprocess.tokens.vocabulary import PAD
from trainables.engines.tuned.batch import Batch, Sequences
from trainables.engines.tuned.dropout import Dropout
from trainables.hardware.matmul import linear

Module = Any
"""A module of fairseq's, which has no types."""

_MASKED = -30_000.0  # finite, so that an empty slot attends to something and yields no NaN


class Forward:
    """The forward pass of training, or without `dropout` that of evaluation."""

    def __init__(self, model: TransformerModel, dropout: Dropout | None = None) -> None:
        self.model = model
        self._dropout = dropout or Dropout(0)
        attention = model.encoder.layers[0].self_attn
        self.heads: int = attention.num_heads
        self._rate: float = model.encoder.dropout_module.p if dropout else 0.0
        self._hidden_rate: float = model.encoder.layers[0].activation_dropout_module.p if dropout else 0.0
        self._attention_rate: float = attention.dropout_module.p if dropout else 0.0

    def __call__(self, batch: Batch) -> Tensor:
        """The decoder's last states, one for each of the batch's labels."""
        source, target, decoder = batch.source, batch.target, self.model.decoder
        memory = self.encode(source)
        own_mask, memory_mask = self._mask(target, target, causal=True), self._mask(target, source)
        states = self.embed(decoder, target.tokens, target.positions)
        for layer in decoder.layers:
            states = self._attend_to_self(layer, states, target, own_mask)
            attention = layer.encoder_attn
            (query,) = self.project(layer.encoder_attn_layer_norm(states), target, attention.q_proj)
            key, value = self.project(memory, source, attention.k_proj, attention.v_proj)
            attended = linear(self._attend(query, key, value, memory_mask, target), *joined(attention.out_proj))
            states = self.feed_forward(layer, self._dropout(attended, self._rate, onto=states))
        return decoder.layer_norm(states)

    def encode(self, source: Sequences) -> Tensor:
        encoder, mask = self.model.encoder, self._mask(source, source)
        states = self.embed(encoder, source.tokens, source.positions)
        for layer in encoder.layers:
            states = self.feed_forward(layer, self._attend_to_self(layer, states, source, mask))
        return encoder.layer_norm(states)

    def embed(self, coder: Module, tokens: Tensor, positions: Tensor) -> Tensor:
        places = functional.embedding(positions + PAD + 1, coder.embed_positions.weights)
        states = torch.add(places, coder.embed_tokens(tokens), alpha=coder.embed_scale)
        return self._dropout(coder.layernorm_embedding(states), self._rate)

    def feed_forward(self, layer: Module, states: Tensor) -> Tensor:
        hidden = self._dropout(linear(layer.final_layer_norm(states), *joined(layer.fc1)).relu_(), self._hidden_rate)
        return self._dropout(linear(hidden, *joined(layer.fc2)), self._rate, onto=states)

    def project(self, states: Tensor, sequences: Sequences, *projections: nn.Linear) -> tuple[Tensor, ...]:
        """Each projection as [rows, heads, slots, width], all from one matmul."""
        projected = linear(states, *joined(*projections))
        if sequences.slots is not None:
            grid = projected.new_zeros(sequences.sentences.numel(), projected.size(1))
            projected = grid.index_copy_(0, sequences.slots, projected)
        parts = projected.view(*sequences.sentences.shape, len(projections), self.heads, -1).unbind(2)
        return tuple(part.transpose(1, 2) for part in parts)

    def _mask(self, queries: Sequences, keys: Sequences, *, causal: bool = False) -> Tensor:
        """[rows, 1, query slots, key slots], to be added: a token sees its own pair alone."""
        allowed = queries.sentences[:, None, :, None] == keys.sentences[:, None, None, :]
        mask = torch.where(allowed.tril() if causal else allowed, 0.0, _MASKED)
        return mask.to(self.model.decoder.output_projection.weight.dtype) if mask.is_cuda else mask

    def _attend_to_self(self, layer: Module, states: Tensor, sequences: Sequences, mask: Tensor) -> Tensor:
        attention, normed = layer.self_attn, layer.self_attn_layer_norm(states)
        query, key, value = self.project(normed, sequences, attention.q_proj, attention.k_proj, attention.v_proj)
        attended = linear(self._attend(query, key, value, mask, sequences), *joined(attention.out_proj))
        return self._dropout(attended, self._rate, onto=states)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, sequences: Sequences) -> Tensor:
        if query.is_cuda:
            mixed = functional.scaled_dot_product_attention(query, key, value, mask, self._attention_rate)
        elif not self._attention_rate:  # in fp32, since the kernel's backward pass is several times slower in bf16
            mixed = functional.scaled_dot_product_attention(query.float(), key.float(), value.float(), mask)
        else:  # the CPU's fused kernel has no dropout
            weights = torch.add(mask, query @ key.mT, alpha=query.size(-1) ** -0.5).softmax(-1)
            mixed = self._dropout(weights, self._attention_rate).to(value.dtype) @ value
        flat = mixed.transpose(1, 2).reshape(sequences.sentences.numel(), -1).to(value.dtype)
        return flat if sequences.slots is None else flat.index_select(0, sequences.slots)


def joined(*projections: nn.Linear) -> tuple[Tensor, Tensor]:
    """The weight and bias of several projections of one input."""
    if len(projections) == 1:
        return projections[0].weight, projections[0].bias
    return torch.cat([part.weight for part in projections]), torch.cat([part.bias for part in projections])
