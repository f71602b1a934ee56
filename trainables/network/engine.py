"""Which code runs a model: lexgrid's tuned path, or fairseq's own. Both compute the same, within rounding."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data.language_pair_dataset import collate
from fairseq.models.transformer import TransformerModel
from fairseq.utils import apply_to_sample

from preprocess.tokens.vocabulary import EOS, PAD
from trainables.network.batch import Pair, unzipped
from trainables.settings import Engine
from trainables.steps import takes_tuned_path

TUNED, FAIRSEQ = "tuned", "fairseq"

warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")  # torch's, of fairseq's attention


def engine_for(model: TransformerModel, asked: Engine) -> str:
    return TUNED if takes_tuned_path(model.settings, asked) else FAIRSEQ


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
