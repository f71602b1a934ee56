"""Search by fairseq's own generator."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.models.transformer import TransformerModel
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from preprocess.tokens.vocabulary import EOS
from trainables.network.batch import Ids
from trainables.network.engine import fairseq_sample
from trainables.settings import DecodeSettings
from trainables.stopping import Check


def generate(
    model: TransformerModel, sources: Sequence[Ids], tag: int, limits: Tensor, settings: DecodeSettings, check: Check
) -> list[list[int]]:
    dictionary, sample = model.decoder.dictionary, fairseq_sample([(s, s[:0]) for s in sources], tag, limits.device)
    generator = SequenceGenerator(
        [model],
        dictionary,
        beam_size=settings.beam,
        max_len_b=int(limits.max()),
        len_penalty=settings.length_penalty,
        search_strategy=_Limited(dictionary, limits, check),
    )
    found = dict(zip(sample["id"].tolist(), generator.generate([model], sample), strict=True))
    return [found[number][0]["tokens"][:-1].tolist() for number in range(len(sources))]


class _Limited(BeamSearch):
    """A search with a length limit per sentence. Under fairseq's one per batch, a hypothesis would depend on others."""

    def __init__(self, dictionary: Any, limits: Tensor, check: Check) -> None:
        super().__init__(dictionary)
        self._limits, self._check = limits, check

    def step(self, step: int, log_probs: Tensor, scores: Tensor, tokens: Tensor, sentences: Tensor) -> Any:
        self._check()
        at_limit = (self._limits[sentences] <= step)[:, None, None]
        goes_on = torch.arange(log_probs.size(2), device=log_probs.device) != EOS
        return super().step(step, log_probs.masked_fill(at_limit & goes_on, -math.inf), scores)
