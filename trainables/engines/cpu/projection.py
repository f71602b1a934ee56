"""Linear layers for inference, joined once and called without torch's modules around them."""

import torch
from torch import Tensor, nn

from trainables.engines.tuned.forward import Module, joined
from trainables.hardware.matmul import linear


class Projection:
    """Linear layers on one input, after its `norm`. `few_rows` lays the weights out for matmuls of few rows."""

    def __init__(self, *linears: nn.Linear, norm: nn.LayerNorm | None = None, few_rows: bool = False) -> None:
        weight, bias = joined(*linears)
        self._weight, self._bias = weight.T.contiguous().T if few_rows else weight, bias
        self._norm = norm and (norm.normalized_shape, norm.weight, norm.bias, norm.eps)

    def __call__(self, states: Tensor) -> Tensor:
        normed = torch.layer_norm(states, *self._norm) if self._norm else states
        return linear(normed, self._weight, self._bias)


class Projections:
    """The projections that a layer of the encoder and a layer of the decoder both have."""

    def __init__(self, layer: Module, *, few_rows: bool) -> None:
        own = layer.self_attn
        self.own = Projection(own.q_proj, own.k_proj, own.v_proj, norm=layer.self_attn_layer_norm, few_rows=few_rows)
        self.from_own = Projection(own.out_proj, few_rows=few_rows)
        self._widen = Projection(layer.fc1, norm=layer.final_layer_norm, few_rows=few_rows)
        self._narrow = Projection(layer.fc2, few_rows=few_rows)

    def feed_forward(self, states: Tensor) -> Tensor:
        return self._narrow(self._widen(states).relu_())
