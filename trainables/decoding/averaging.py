"""Several models with one vocabulary that write together, by the mean of their probabilities for each token."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from trainables.engines.engine import Batches, Decoder, Engine, Gradients, Objective
from trainables.engines.pairs import Ids
from trainables.errors import TrialError

_LEAST_PROBABILITY = 1e-36
"""What a probability is raised to if it rounds to zero, so that a hypothesis at its length limit can always end."""


class AveragingEngine(Engine):
    """It only translates. Its members may differ in their shapes and engines."""

    def __init__(self, members: Sequence[Engine]) -> None:
        self._members, first = members, members[0]
        name = "+".join(sorted({each.name for each in members}))
        super().__init__(name, first.tokens, nn.ModuleList(each.network for each in members), first.device, first.log)

    def gradients(self, batches: Batches, objective: Objective) -> tuple[Tensor, Gradients]:
        raise TrialError("an ensemble cannot be trained; train its members")

    def decoder(self, sources: Sequence[Ids], tag: int, beam: int, steps: int) -> Decoder:
        decoders = [each.decoder(sources, tag, beam, steps) for each in self._members]
        return _AveragingDecoder(decoders, self.tokens.first_mark)

    def rows_at_once(self, length: int, steps: int) -> int:
        return min(each.rows_at_once(length, steps) for each in self._members) // len(self._members)


class _AveragingDecoder:
    """It works in its members' logits, which may have padding after the `size` tokens."""

    def __init__(self, members: Sequence[Decoder], size: int) -> None:
        self._members, self._size = members, size

    def step(self, tokens: Tensor) -> Tensor:
        """The logarithm of the summed probabilities, which serves as logits for their mean."""
        tokens = tokens.clamp(max=self._size - 1)  # a beam wider than the vocabulary holds padding
        first, *others = self._members
        total = _probabilities(first.step(tokens))
        for member in others:
            total[:, : self._size] += _probabilities(member.step(tokens))[:, : self._size]
        total.clamp_(min=_LEAST_PROBABILITY).log_()
        total[:, self._size :] = -torch.inf
        return total

    def follow(self, parents: Tensor, sentences: Tensor | None) -> None:
        for member in self._members:
            member.follow(parents, sentences)


def _probabilities(logits: Tensor) -> Tensor:
    return torch.softmax(logits, 1, out=logits)
