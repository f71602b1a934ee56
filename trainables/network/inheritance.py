"""A parent's weights for a child that has more pieces or more tags."""

from collections.abc import Sequence

import torch

from preprocess.tokens.vocabulary import SPECIALS
from trainables.network.model import Weights

_BY_TOKEN = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "decoder.output_projection.weight")


def with_new_rows(weights: Weights, pieces: int, origins: Sequence[Sequence[int]], tags: Sequence[int]) -> Weights:
    """The parent has so many `pieces`. A new piece gets the mean of its `origins`, or else of all of them.

    `tags` has, for each new tag, the place of the parent's tag that it starts as.
    """

    def grown(matrix: torch.Tensor) -> torch.Tensor:
        old, old_tags = matrix[:pieces], matrix[pieces:]
        mean = old[len(SPECIALS) :].mean(0, keepdim=True)
        new = (old[list(ids)].mean(0, keepdim=True) if ids else mean for ids in origins)
        return torch.cat([old, *new, old_tags, old_tags[list(tags)]])

    return {name: grown(weight) if name in _BY_TOKEN else weight for name, weight in weights.items()}
