"""A transformers model: loading it, and giving it rows for new tokens."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import torch
import transformers
from torch import nn

from trainables.errors import TrialError
from trainables.pretrained.hub import CONFIG

MODEL_CLASSES = {
    "m2m_100": "M2M100ForConditionalGeneration",
    "mbart": "MBartForConditionalGeneration",
    "marian": "MarianMTModel",
    "t5": "T5ForConditionalGeneration",
    "mt5": "MT5ForConditionalGeneration",
}
"""transformers' own classes, by `model_type`. No class is ever taken from a model's files."""
_CHOOSES_CODE = ("_", "auto_map", "attn_implementation", "experts_implementation", "transformers_weights")
"""The starts of the keys by which a configuration could name code or files to load."""
_TOKEN_IDS = ("pad_token_id", "decoder_start_token_id", "eos_token_id", "forced_eos_token_id")


def read_config(folder: Path) -> Any:
    written = json.loads((folder / CONFIG).read_bytes())
    form = getattr(transformers, MODEL_CLASSES[written["model_type"]]).config_class
    return form.from_dict({key: value for key, value in written.items() if not key.startswith(_CHOOSES_CODE)})


class Network:
    def __init__(self, folder: Path, tokens: Sequence[str], dropout: float | None) -> None:
        """Load the model in fp32. `tokens` are its tokeniser's."""
        config = read_config(folder)
        if dropout is not None:
            setattr(config, "dropout_rate" if hasattr(config, "dropout_rate") else "dropout", dropout)
        self.model, report = getattr(transformers, MODEL_CLASSES[config.model_type]).from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            weights_only=True,
            local_files_only=True,
            output_loading_info=True,
        )
        if lacking := sorted(report["missing_keys"]):
            raise TrialError(
                f"the pretrained model lacks {len(lacking)} weights, such as {lacking[0]}; give a whole one"
            )
        self.tokens = list(tokens[: config.vocab_size])
        """The token of each row of the embeddings, which may have unused rows after these."""
        self.published = set(self.tokens)
        self.spreads = [matrix.detach()[:: 1 + len(matrix) // 4096].std(0) for matrix in self.matrices]
        is_sinusoidal = config.model_type == "marian"
        self.fixed = {
            name for name, each in self.model.named_parameters() if "embed_positions" in name and is_sinusoidal
        }

    @property
    def matrices(self) -> list[nn.Parameter]:
        """The weights that have a row for each token. Tied ones are here once."""
        return [*dict.fromkeys(module.weight for module in self._by_token)]

    @property
    def _by_token(self) -> list[Any]:
        model = self.model
        sides = (model.get_encoder().embed_tokens, model.get_decoder().embed_tokens)
        return [*sides, model.get_input_embeddings(), model.get_output_embeddings()]

    @torch.no_grad()
    def rearrange(self, tokens: Sequence[str], starts: Mapping[str, str]) -> None:
        """Give it rows for just these tokens. A new one starts as its entry in `starts`, or else at random.

        transformers' own resizing would tie the embeddings of mT5, and cannot move a row.
        """
        old, config = self.tokens, self.model.config
        if list(tokens) == old:
            return
        places = {token: place for place, token in enumerate(old)}
        origins = torch.tensor([places.get(each if each in places else starts.get(each, ""), -1) for each in tokens])
        for matrix, spread in zip(self.matrices, self.spreads, strict=True):
            mean, matrix.data = matrix[: len(old)].mean(0), matrix[origins]
            for place in (origins < 0).nonzero()[:, 0].tolist():
                noise = torch.randn(len(mean), generator=torch.Generator().manual_seed(crc32(tokens[place].encode())))
                matrix[place] = mean + spread * noise
        if hasattr(self.model, "final_logits_bias"):
            self.model.final_logits_bias = self.model.final_logits_bias[:, origins] * (origins >= 0)
        for name in (each for each in _TOKEN_IDS if isinstance(getattr(config, each, None), int)):
            setattr(config, name, tokens.index(old[getattr(config, name)]))
        for module in self._by_token:
            setattr(module, "num_embeddings" if isinstance(module, nn.Embedding) else "out_features", len(tokens))
            if getattr(module, "padding_idx", None) is not None:
                module.padding_idx = config.pad_token_id
        config.vocab_size, self.tokens = len(tokens), list(tokens)
        if hasattr(config, "decoder_vocab_size"):
            config.decoder_vocab_size = len(tokens)
