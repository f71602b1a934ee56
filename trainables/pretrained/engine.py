"""The engine that runs a pretrained model by transformers' own forward pass."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutput

from trainables.decoding.search import BLOCK
from trainables.engines.engine import Batches, Decoder, Engine, Gradients, Log, Objective
from trainables.engines.pairs import Ids, unzipped
from trainables.hardware.device import Device
from trainables.pretrained.adaptation import Adaptation
from trainables.pretrained.naming import OPUS
from trainables.pretrained.network import Network
from trainables.pretrained.tokens import NO_TAG, PretrainedTokens

_NO_LABEL = -100
_CPU_BYTES = 1e9  # of the caches and logits of the hypotheses that are decoded together


class PretrainedEngine(Engine):
    tokens: PretrainedTokens

    def __init__(
        self, network: Network, adaptation: Adaptation | None, tokens: PretrainedTokens, device: Device, log: Log
    ) -> None:
        """Without an `adaptation` it only translates."""
        self.model, self._adaptation = network.model.to(device.torch), adaptation
        self.by_token = adaptation.by_token if adaptation else ()
        super().__init__("transformers", tokens, adaptation.weights if adaptation else self.model, device, log)

    @property
    def starts_from_zero(self) -> bool:
        """OPUS-MT starts from an embedding of zeros, which it keeps as that of padding and never writes."""
        return self.tokens.naming.pin.family == OPUS

    def gradients(self, batches: Batches, objective: Objective) -> tuple[Tensor, Gradients]:
        assert self._adaptation
        self._adaptation.apply()
        self.model.train().zero_grad()
        start, padding, losses = self.model.config.decoder_start_token_id, self.tokens.specials.padding, []
        for pairs in batches:
            sources, labels = map(self._padded, unzipped(pairs, 0)[:2])
            with self.device.autocast():
                logits = self.model(
                    sources.where(sources != _NO_LABEL, padding),
                    attention_mask=sources != _NO_LABEL,
                    decoder_input_ids=functional.pad(labels.where(labels != _NO_LABEL, padding), (1, -1), value=start),
                    use_cache=False,
                ).logits
            loss = functional.cross_entropy(
                logits.flatten(0, 1).float(), labels.flatten(), reduction="sum", label_smoothing=objective.smoothing
            )
            (loss * objective.scale).backward()
            losses.append(loss.detach())
        if self.starts_from_zero and (gradient := self.model.get_decoder().embed_tokens.weight.grad) is not None:
            gradient[padding] = 0
        return torch.stack(losses).sum(), self._adaptation.gradients()

    def decoder(self, sources: Sequence[Ids], tag: int, beam: int, steps: int) -> Decoder:
        if self._adaptation:
            with torch.inference_mode(False):
                self._adaptation.apply()
        return _Decoder(self, self._padded(sources), tag)

    def rows_at_once(self, length: int, steps: int) -> int:
        config, device = self.model.config, self.device.for_search()
        layers = getattr(config, "num_decoder_layers", None) or config.decoder_layers
        width = config.num_heads * config.d_kv if hasattr(config, "d_kv") else config.d_model
        # A cache is copied as it grows, and a search holds a few copies of the logits.
        per_row = 2 * layers * width * device.dtype.itemsize * (length + steps) + 12 * config.vocab_size
        return int((device.room_for_search if device.is_cuda else _CPU_BYTES) // per_row)

    def _padded(self, sentences: Sequence[Ids]) -> Tensor:
        """A row for each sentence with its end mark, filled up with `_NO_LABEL`."""
        rows = np.full((len(sentences), 1 + max(map(len, sentences))), _NO_LABEL)
        for row, ids in zip(rows, sentences, strict=True):
            row[: len(ids)], row[len(ids)] = ids, self.tokens.specials.end
        return torch.from_numpy(rows).to(self.device.torch)


class _Decoder:
    """The target's language token is a step of the search, and so counts in a hypothesis's length, as in `generate`."""

    def __init__(self, engine: PretrainedEngine, sources: Tensor, tag: int) -> None:
        self._engine, self._tag = engine, tag
        self._model, self._device = engine.model.eval(), engine.device.for_search()
        self._mask, self._steps = sources != _NO_LABEL, 0
        self._cache: Any = None
        with self._device.autocast():
            ids = sources.where(self._mask, engine.tokens.specials.padding)
            self._encoded = self._model.get_encoder()(ids, attention_mask=self._mask).last_hidden_state

    def step(self, tokens: Tensor) -> Tensor:
        config, specials = self._model.config, self._engine.tokens.specials
        # A hypothesis without any chance may have been given an id beyond the last.
        read = tokens.clamp(max=config.vocab_size - 1) if self._steps else tokens * 0 + config.decoder_start_token_id
        with self._device.autocast():
            output = self._model(
                encoder_outputs=BaseModelOutput(self._encoded),
                attention_mask=self._mask,
                decoder_input_ids=read[:, None],
                cache=self._cache,
                use_cache=True,
            )
        logits, self._cache = output.logits[:, -1].float(), output.cache
        if self._engine.starts_from_zero:
            logits[:, specials.padding] = -torch.inf
        if self._tag != NO_TAG and self._steps == 0:
            logits.fill_(-torch.inf)[:, self._tag] = 0
        if self._tag != NO_TAG and self._steps == 1:
            logits[:, specials.end] = -torch.inf
        self._steps += 1
        lacking = -logits.size(1) % BLOCK
        return functional.pad(logits, (0, lacking), value=-torch.inf) if lacking else logits

    def follow(self, parents: Tensor, sentences: Tensor | None) -> None:
        assert self._cache is not None
        self._cache.self_attention_cache.reorder_cache(parents)
        if sentences is not None or len(parents) != len(self._mask):  # a sentence's rows all have the same source
            self._cache.cross_attention_cache.reorder_cache(parents)
            self._encoded, self._mask = self._encoded[parents], self._mask[parents]
