"""The encoder for a CPU. It takes sentences of one length at a time, and so needs neither padding nor a mask."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from trainables.engines.cpu.projection import Projection, Projections
from trainables.engines.tuned.batch import Sequences
from trainables.engines.tuned.forward import Forward

_ENCODED_AT_ONCE = 1024  # tokens, whose states stay in the processor's cache


def encoded(forward: Forward, source: Sequences) -> Tensor:
    """What the decoder attends to, as [layers, key and value, heads, tokens, width].

    Zeros follow the tokens, as many as the longest sentence has.
    """
    encoder, attentions = forward.model.encoder, [layer.encoder_attn for layer in forward.model.decoder.layers]
    layers = [Projections(layer, few_rows=False) for layer in encoder.layers]
    held = Projection(*(part for each in attentions for part in (each.k_proj, each.v_proj)), norm=encoder.layer_norm)
    count, width = len(source.tokens), attentions[0].head_dim
    memory = torch.empty(len(attentions), 2, forward.heads, count + source.sentences.size(1), width)
    by_token = memory.movedim(3, 0)
    for run, length in _runs(source):
        states = forward.embed(encoder, source.tokens[run], source.positions[run])
        for layer in layers:
            own = layer.own(states).view(-1, length, 3, forward.heads, width).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(own[0], own[1], own[2])
            states += layer.from_own(mixed.transpose(1, 2).reshape(states.shape))
            states += layer.feed_forward(states)
        by_token[run] = held(states).view_as(by_token[run])
    by_token[count:] = 0
    return memory


def _runs(source: Sequences) -> Iterator[tuple[slice, int]]:
    """The tokens of adjacent sentences of one length, and that length."""
    end = 0
    lengths, counts = source.sentences.count_nonzero(1).unique_consecutive(return_counts=True)
    for length, count in zip(lengths.tolist(), counts.tolist(), strict=True):
        first, end, most = end, end + count * length, max(1, _ENCODED_AT_ONCE // length) * length
        for start in range(first, end, most):
            yield slice(start, min(start + most, end)), length
