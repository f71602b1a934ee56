"""A model's weights by name, and as stored bytes."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn

Weights = Mapping[str, torch.Tensor]


def copy_weights(model: nn.Module) -> Weights:
    """Copy the weights to the CPU. Tied matrices are copied once."""
    return {name: parameter.detach().to("cpu", copy=True) for name, parameter in model.named_parameters()}


@torch.no_grad()
def set_weights(model: nn.Module, weights: Weights) -> None:
    for name, parameter in model.named_parameters():
        parameter.copy_(weights[name])


def mean_weights(several: Sequence[Weights]) -> Weights:
    return {name: torch.stack([weights[name] for weights in several]).mean(0) for name in several[0]}


def weights_digest(weights: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].contiguous().numpy().data)
    return digest.hexdigest()[:32]


def serialise(tensors: object) -> memoryview:
    content = io.BytesIO()
    torch.save(tensors, content)
    return content.getbuffer()


def deserialise(content: bytes) -> Any:
    """Load tensors and plain values only, so that nothing in the file is run."""
    return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
