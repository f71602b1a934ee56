"""An engine with a model of its own: a table that turns each source token into the target token in its place."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from preprocess.tokens.vocabulary import EOS
from trainables.engines.engine import ScratchEngine


class WordByWord(ScratchEngine):
    by_token = ("weight",)

    def build(self):
        return nn.Embedding(len(self.blueprint.tokens), len(self.blueprint.tokens))

    def gradients(self, batches, objective):
        pairs = [pair for batch in batches for pair in batch]
        read, written = (
            self._tensor(np.concatenate([_padded(pair[side], len(pair[1]) + 1) for pair in pairs])) for side in (0, 1)
        )
        loss = functional.cross_entropy(
            self.network(read), written, reduction="sum", label_smoothing=objective.smoothing
        )
        return loss.detach(), torch.autograd.grad(loss * objective.scale, [self.network.weight])

    def decoder(self, sources, tag, beam, steps):
        return _Decoder(self.network, self._tensor(np.stack([_padded(source, steps) for source in sources])))

    def _tensor(self, ids):
        return torch.tensor(ids, dtype=torch.int64, device=self.device.torch)


class _Decoder:
    def __init__(self, table, unread):
        self._table, self._unread = table, unread

    def step(self, tokens):
        read, self._unread = self._unread[:, 0], self._unread[:, 1:]
        return self._table(read)

    def follow(self, parents, sentences):
        self._unread = self._unread[parents]


def _padded(ids, length):
    return np.concatenate([ids, np.full(length, EOS)])[:length]
