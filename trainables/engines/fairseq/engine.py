"""The engine that runs fairseq's own forward pass and criterion, and so has every setting of the model."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.data.language_pair_dataset import collate
from fairseq.models.transformer import TransformerModel
from fairseq.utils import apply_to_sample
from torch import Tensor

from preprocess.tokens.vocabulary import EOS, PAD
from trainables.engines.engine import Batches, Decoder, Gradients, Objective, ScratchEngine
from trainables.engines.fairseq.decoder import FairseqDecoder
from trainables.engines.fairseq.export import EXPORTERS
from trainables.engines.fairseq.model import build_model
from trainables.engines.pairs import Ids, Pair, unzipped
from trainables.settings import DecodeSettings

_CPU_SOURCE_BYTES = 300_000_000  # of the keys and values of the sources that a core decodes together

warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")  # torch's, of fairseq's attention


class FairseqEngine(ScratchEngine):
    network: TransformerModel
    by_token = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "decoder.output_projection.weight")

    def build(self) -> TransformerModel:
        return build_model(self.blueprint)

    def gradients(self, batches: Batches, objective: Objective) -> tuple[Tensor, Gradients]:
        task = SimpleNamespace(target_dictionary=self.network.decoder.dictionary)
        criterion, losses = LabelSmoothedCrossEntropyCriterion(task, False, objective.smoothing), []
        self.network.train().zero_grad()
        for pairs in batches:
            with self.device.autocast():
                loss = criterion(self.network, self._sample(pairs, self.blueprint.first_tag))[0]
            (loss * objective.scale).backward()
            losses.append(loss.detach())
        return torch.stack(losses).sum(), [parameter.grad for parameter in self.network.parameters()]

    def decoder(self, sources: Sequence[Ids], tag: int, beam: int, steps: int) -> Decoder:
        sample = self._sample([(source, source[:0]) for source in sources], tag)
        in_order = sample["net_input"]["src_tokens"][sample["id"].argsort()]
        return FairseqDecoder(self.network, in_order, self.device.for_search())

    def rows_at_once(self, length: int, steps: int) -> int:
        settings, device = self.blueprint.settings, self.device.for_search()
        per_token = 2 * settings.depths[1] * settings.dim * device.dtype.itemsize
        if not device.is_cuda:
            return min(super().rows_at_once(length, steps), _CPU_SOURCE_BYTES // per_token // length)
        logits = 3 * torch.float32.itemsize * self.blueprint.first_tag  # a search holds a few copies of them
        return int(device.room_for_search // (per_token * (length + steps) + logits))

    def export(self, form: str, decode: DecodeSettings, folder: Path, as_pieces: bool) -> str:
        return EXPORTERS[form](self.network, self.blueprint, decode, folder, as_pieces)

    def _sample(self, pairs: Sequence[Pair], first_tag: int) -> dict[str, Any]:
        """A batch as fairseq's translation task makes it: sorted by length, with each pair's place as its `id`."""
        items = [
            {
                "id": number,
                "source": torch.tensor([int(tag), *source.tolist(), EOS]),
                "target": torch.tensor([*target.tolist(), EOS]),
            }
            for number, (source, target, tag) in enumerate(zip(*unzipped(pairs, first_tag), strict=True))
        ]
        return apply_to_sample(lambda tensor: tensor.to(self.device.torch), collate(items, PAD, EOS))
