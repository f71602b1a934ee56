"""Which code runs a model: lexgrid's tuned path, or fairseq's own. Both compute the same, within rounding."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data.language_pair_dataset import collate
from fairseq.models.transformer import TransformerModel
from fairseq.utils import apply_to_sample

from preprocess.tokens.vocabulary import EOS, PAD
from results_store.storage.step import changed
from trainables.network.batch import Pair, unzipped
from trainables.settings import Engine, ModelSettings

TUNED, FAIRSEQ = "tuned", "fairseq"

warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")  # torch's, of fairseq's attention

_ON_THE_TUNED_PATH = {
    *("layers", "encoder_layers", "decoder_layers", "dim", "ffn", "heads", "share_embeddings", "byte_fallback"),
    *("dropout", "attention_dropout", "activation_dropout"),
}
"""Any other setting, and so any new one, takes a model to fairseq once it leaves its frozen value."""


def engine_for(model: TransformerModel, asked: Engine) -> str:
    settings = getattr(model, "settings", ModelSettings())  # one that fairseq itself has loaded has none
    return FAIRSEQ if asked == FAIRSEQ or changed(settings).keys() - _ON_THE_TUNED_PATH else TUNED


def fairseq_sample(pairs: Sequence[Pair], first_tag: int, device: torch.device) -> dict[str, Any]:
    """A batch as fairseq's translation task makes it: sorted by length, with each pair's place as its `id`."""
    items = [
        {
            "id": number,
            "source": torch.tensor([int(tag), *source.tolist(), EOS]),
            "target": torch.tensor([*target.tolist(), EOS]),
        }
        for number, (source, target, tag) in enumerate(zip(*unzipped(pairs, first_tag), strict=True))
    ]
    return apply_to_sample(lambda tensor: tensor.to(device), collate(items, PAD, EOS))
