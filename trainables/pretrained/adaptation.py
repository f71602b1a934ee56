"""The weights that a fine-tuning changes: all of them or adapters, and the rows of the tokens that were added."""

import math

import torch
from peft import LoraConfig, LoraModel
from torch import nn

from results_store.storage.records import LORA_ALPHA
from trainables.engines.engine import Gradients
from trainables.pretrained.network import Network

_USUAL_SPREAD = 1 / 64
"""The standard deviation of weights that Adam's usual rates suit. That of T5's embeddings is 1,000 times as much."""


class Adaptation:
    """New rows are trained apart from their matrices, in units that give them the usual spread."""

    def __init__(self, network: Network, rank: int, device: torch.device) -> None:
        self._model = model = network.model
        for name, weight in model.named_parameters():
            weight.requires_grad_(name not in network.fixed)
        head = model.get_output_embeddings()
        layers = [name for name, each in model.named_modules() if isinstance(each, nn.Linear) and each is not head]
        config = LoraConfig(r=rank, lora_alpha=LORA_ALPHA, target_modules=layers)
        self._adapters = LoraModel(model, config, "default") if rank else None
        named = {name: each for name, each in model.to(device).named_parameters() if each.requires_grad}
        self._new = [place for place, each in enumerate(network.tokens) if each not in network.published]
        self._rows: dict[nn.Parameter, tuple[torch.Tensor, float]] = {}
        """For each matrix's new rows, that matrix and their unit."""
        for matrix, spread in zip(network.matrices, network.spreads, strict=True) if self._new else ():
            unit = 2.0 ** round(math.log2(spread.mean() / _USUAL_SPREAD))
            named[f"new rows {len(self._rows)}"] = rows = nn.Parameter(matrix.detach()[self._new] / unit)
            self._rows[rows] = matrix.requires_grad_(), unit
        self.weights = nn.ParameterDict({name.replace(".", "/"): each for name, each in named.items()})
        self.by_token = tuple(name for name, each in self.weights.items() if each in {*self._rows, *network.matrices})

    @torch.no_grad()
    def apply(self) -> None:
        """Write the new rows into the model."""
        for rows, (matrix, unit) in self._rows.items():
            matrix[self._new] = rows * unit

    def gradients(self) -> Gradients:
        for rows, (matrix, unit) in self._rows.items():
            assert matrix.grad is not None
            rows.grad = matrix.grad[self._new] * unit
            matrix.grad[self._new] = 0
        return [each.grad for each in self.weights.parameters()]

    def merge(self) -> None:
        """Leave a plain model that has all that was learnt."""
        self.apply()
        if self._adapters:
            self._adapters.merge_adapter()  # `merge_and_unload` would also rewrite the configuration
            self._adapters.unload()
