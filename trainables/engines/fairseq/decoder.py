"""fairseq's incremental decoding, one step at a time."""

from typing import Any

import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor

from trainables.hardware.device import Device


class FairseqDecoder:
    def __init__(self, model: TransformerModel, sources: Tensor, device: Device) -> None:
        self._model, self._device = model.eval(), device
        with device.autocast():
            self._encoded = model.encoder(sources)
        self._history = sources[:, :0]
        self._caches: dict[str, Any] = {}

    def step(self, tokens: Tensor) -> Tensor:
        self._history = torch.cat([self._history, tokens[:, None]], 1)
        with self._device.autocast():
            return self._model.decoder(self._history, self._encoded, self._caches)[0][:, -1].float()

    def follow(self, parents: Tensor, sentences: Tensor | None) -> None:
        self._history = self._history[parents]
        self._encoded = self._model.encoder.reorder_encoder_out(self._encoded, parents)
        self._model.decoder.reorder_incremental_state_scripting(self._caches, parents)
