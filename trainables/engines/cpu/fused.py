"""A CPU's forward and backward pass: torch's matmuls, and one kernel for all that lies between two of them.

There is no autograd. Each step notes how a gradient goes back through it, and adds to its parameters' in place.
"""

from collections.abc import Sequence

import numpy as np
import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor, nn

from preprocess.tokens.vocabulary import EOS, PAD
from trainables.engines.cpu.kernels import calls
from trainables.engines.cpu.kernels.calls import Backward, Drop, Parameter, Stream
from trainables.engines.pairs import Ids, Pair, marked, positions_in, unzipped
from trainables.engines.tuned.dropout import Dropout
from trainables.engines.tuned.forward import Module
from trainables.engines.tuned.loss import rows_at_once
from trainables.hardware.matmul import add_matmul, matmul, rows_for


def fused_gradients(
    model: TransformerModel,
    batches: Sequence[Sequence[Pair]],
    tag: int,
    dropout: Dropout,
    smoothing: float,
    dtype: torch.dtype,
) -> tuple[Tensor, list[Tensor]]:
    """The loss and each parameter's gradient, summed over the batches. `dtype` is that of the matmuls."""
    with torch.no_grad():
        params = _Parameters(dtype)
        losses = [_batch_loss(model, pairs, tag, params, dropout, smoothing) for pairs in batches]
    return torch.stack(losses).sum(), [params.gradients[each] for each in model.parameters()]


class _Parameters:
    """A model's parameters during one update, each joined and cast once."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.gradients: dict[Tensor, Tensor] = {}
        self._known: dict[tuple[int, torch.dtype], Parameter] = {}

    def matrix(self, *parts: Tensor) -> Parameter:
        return self._joined(parts, self.dtype)

    def exact(self, *parts: Tensor) -> Parameter:
        return self._joined(parts, torch.float32)

    def _joined(self, parts: Sequence[Tensor], dtype: torch.dtype) -> Parameter:
        if (key := (id(parts[0]), dtype)) not in self._known:
            value = torch.cat([part.to(dtype) for part in parts]) if len(parts) > 1 else parts[0].to(dtype)
            if (gradient := self.gradients.get(parts[0])) is None:  # shared embeddings are taken in both types
                gradient = torch.zeros(value.shape)
                self.gradients.update(zip(parts, gradient.chunk(len(parts)), strict=True))
            self._known[key] = Parameter(value, gradient)
        return self._known[key]


def _batch_loss(
    model: TransformerModel, pairs: Sequence[Pair], tag: int, params: _Parameters, dropout: Dropout, smoothing: float
) -> Tensor:
    sources, targets, tags = unzipped(pairs, tag)
    encoder = _Stack(model.encoder, *marked(sources, first=tags, last=EOS), params, dropout)
    decoder = _Stack(model.decoder, *marked(targets, first=EOS), params, dropout, encoder)
    labels, output = decoder.padded(marked(targets, last=EOS)[0]), params.matrix(model.decoder.output_projection.weight)
    losses, rows = [], rows_at_once(len(output.value))
    for states, gradient, wanted in zip(
        *(each.split(rows) for each in (decoder.output, decoder.gradient, labels)), strict=True
    ):
        logits = matmul(states, output.value.T)
        losses.append(calls.smoothed_losses(logits, wanted, PAD, smoothing))
        add_matmul(gradient, logits, output.value)
        add_matmul(output.gradient, logits.T, states)
    decoder.backward()
    encoder.backward()
    return torch.cat(losses).sum()


class _Stack:
    """The pass of the encoder over sentences that lie end to end, or with a `memory` that of the decoder."""

    def __init__(
        self,
        coder: Module,
        tokens: Ids,
        lengths: Ids,
        params: _Parameters,
        dropout: Dropout,
        memory: "_Stack | None" = None,
    ) -> None:
        self._params, self._dropout, self._rate = params, dropout, coder.dropout_module.p
        self._rows = rows_for(len(tokens), params.dtype)
        self._starts = torch.from_numpy(np.concatenate([[0], lengths.cumsum()]))
        self._tape: list[Backward] = []
        self._no_bias = Parameter(*torch.zeros(2, coder.embed_tokens.embedding_dim))

        branch, bias = self._embed(coder, self.padded(tokens), self.padded(positions_in(lengths))), self._no_bias
        self._stream = Stream(torch.zeros(branch.shape))
        for layer in coder.layers:
            normed = self._add_and_norm(branch, bias, layer.self_attn_layer_norm)
            branch, bias = self._attend(normed, layer.self_attn, causal=bool(memory))
            if memory:
                normed = self._add_and_norm(branch, bias, layer.encoder_attn_layer_norm)
                branch, bias = self._attend(normed, layer.encoder_attn, memory)
            branch, bias = self._feed_forward(self._add_and_norm(branch, bias, layer.final_layer_norm), layer)
        self.output = self._add_and_norm(branch, bias, coder.layer_norm)
        self.gradient = torch.zeros(self.output.shape)
        """The gradient of the output, which those who use it add to."""

    def padded(self, values: Ids) -> Tensor:
        """Pad the values to the stack's number of rows. Added rows belong to no sentence, and so get no gradient."""
        return torch.from_numpy(np.concatenate([values, np.full(self._rows - len(values), PAD)]))

    def backward(self) -> None:
        gradient = self.gradient.to(self._params.dtype)
        while self._tape:
            gradient = self._tape.pop()(gradient)

    def _recorded(self, result: Tensor, back: Backward) -> Tensor:
        self._tape.append(back)
        return result

    def _drop(self, rate: float) -> Drop:
        return Drop.of(rate, self._dropout.key())

    def _embed(self, coder: Module, tokens: Tensor, positions: Tensor) -> Tensor:
        table, places = self._params.exact(coder.embed_tokens.weight), coder.embed_positions.weights
        words = table.value.index_select(0, tokens).mul_(coder.embed_scale).to(self._params.dtype)
        self._tape.append(lambda grad: table.gradient.index_add_(0, tokens, grad.float(), alpha=coder.embed_scale))
        self._stream = Stream(places.index_select(0, positions + PAD + 1).float())
        return self._add_and_norm(words, self._no_bias, coder.layernorm_embedding, dropped=False)

    def _add_and_norm(self, branch: Tensor, bias: Parameter, norm: nn.LayerNorm, dropped: bool = True) -> Tensor:
        gain, shift = self._params.exact(norm.weight), self._params.exact(norm.bias)
        drop = self._drop(self._rate if dropped else 0)
        return self._recorded(*self._stream.add_and_norm(branch, bias, drop, gain, shift, norm.eps))

    def _project(self, inputs: Tensor, weight: Parameter) -> Tensor:
        def back(gradient: Tensor) -> Tensor:
            add_matmul(weight.gradient, gradient.T, inputs)
            return matmul(gradient, weight.value)

        return self._recorded(matmul(inputs, weight.value.T), back)

    def _linear(self, inputs: Tensor, linear: nn.Linear) -> tuple[Tensor, Parameter]:
        """The matmul, and the bias, which the next kernel adds."""
        return self._project(inputs, self._params.matrix(linear.weight)), self._params.exact(linear.bias)

    def _feed_forward(self, normed: Tensor, layer: Module) -> tuple[Tensor, Parameter]:
        drop = self._drop(layer.activation_dropout_module.p)
        return self._linear(self._recorded(*calls.activate(*self._linear(normed, layer.fc1), drop)), layer.fc2)

    def _attend(
        self, normed: Tensor, attention: Module, memory: "_Stack | None" = None, causal: bool = False
    ) -> tuple[Tensor, Parameter]:
        parts, dim = (attention.q_proj, attention.k_proj, attention.v_proj), normed.size(1)
        weight = self._params.matrix(*(part.weight for part in parts))
        bias = self._params.exact(*(part.bias for part in parts))
        if memory:
            projected, for_keys = self._project(normed, weight.rows(slice(dim))), weight.rows(slice(dim, None))
            keys = matmul(memory.output, for_keys.value.T)
        else:
            projected = self._project(normed, weight)
            keys = projected[:, dim:]
        starts, drop = (self._starts, (memory or self)._starts), self._drop(attention.dropout_module.p)
        mixed, attend_back = calls.attend(projected[:, :dim], keys, starts, bias, attention.num_heads, drop, causal)

        def back(gradient: Tensor) -> Tensor:
            attend_back(gradient)
            if memory:
                add_matmul(for_keys.gradient, keys.T, memory.output)
                add_matmul(memory.gradient, keys, for_keys.value)
            return projected

        return self._linear(self._recorded(mixed, back), attention.out_proj)
