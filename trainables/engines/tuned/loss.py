"""fairseq's label-smoothed cross-entropy, fused with the output projection."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from preprocess.tokens.vocabulary import PAD
from trainables.hardware.matmul import matmul

_CPU_CHUNK_LOGITS = 1 << 20  # few enough to stay in the cache between the passes over them
_ALIGNMENT = 8  # of a row of logits; a GPU's matmuls are several times slower without it


def smoothed_loss(states: Tensor, embeddings: Tensor, labels: Tensor, smoothing: float, scale: Tensor | None) -> Tensor:
    """Sum the loss over labels that are not padding. Its gradients, but not its value, are multiplied by `scale`."""
    return _SmoothedLoss.apply(states, embeddings, labels, smoothing, scale)


def rows_at_once(size: int) -> int:
    """How many rows of logits a CPU takes for this vocabulary. It is a power of two, so last chunks have few shapes."""
    return max(256, 1 << (_CPU_CHUNK_LOGITS // size).bit_length() >> 1)


class _SmoothedLoss(torch.autograd.Function):
    """Takes the gradients while each chunk of logits is at hand, so that no logits are kept."""

    @staticmethod
    def forward(
        context: Any, states: Tensor, embeddings: Tensor, labels: Tensor, smoothing: float, scale: Tensor | None
    ) -> Tensor:
        size = len(embeddings)
        embeddings = functional.pad(embeddings, (0, 0, 0, -size % _ALIGNMENT))
        on_each = smoothing / (size - 1)
        on_label = 1 - smoothing - on_each
        rows = len(states) if states.is_cuda else rows_at_once(size)
        loss = states.new_zeros((), dtype=torch.float32)
        by_states, by_embeddings = [], torch.zeros_like(embeddings, dtype=torch.float32)
        for part, wanted in zip(states.split(rows), labels[:, None].split(rows), strict=True):
            counted = wanted != PAD
            logits = matmul(part, embeddings.T)
            log_probs = logits[:, :size].log_softmax(1, dtype=torch.float32)
            loss -= (
                (on_label * log_probs.gather(1, wanted) + on_each * log_probs.sum(1, keepdim=True)) * counted
            ).sum()
            gradient = log_probs.exp_().sub_(on_each)
            gradient = gradient.scatter_(1, wanted, gradient.gather(1, wanted) - on_label)
            logits[:, :size] = gradient if scale is None else gradient.mul_(scale)
            by_states.append(matmul(logits, embeddings) * counted)
            by_embeddings += matmul(logits.T, part * counted)
        context.save_for_backward(torch.cat(by_states), by_embeddings[:size])
        return loss

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        by_states, by_embeddings = context.saved_tensors
        return by_states * upstream, by_embeddings * upstream, None, None, None
