"""fairseq's Transformer, built from typed settings."""

import hashlib
import io
import logging
from argparse import Namespace
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models.transformer import TransformerModel

from preprocess.tokens.vocabulary import SPECIALS, Vocabulary
from trainables.settings import MAX_POSITIONS, ModelSettings

TAG = "__target__"
"""The tag before a source that is to be translated into the grid's target. Its id follows the vocabulary's last."""

Weights = Mapping[str, torch.Tensor]

logging.getLogger("fairseq").setLevel(logging.WARNING)


def fairseq_arguments(settings: ModelSettings) -> Namespace:
    """The settings as flat arguments. fairseq's nested defaults are classes, and would carry state between models."""
    shape = {
        "embed_dim": settings.dim,
        "ffn_embed_dim": settings.ffn,
        "attention_heads": settings.heads,
        "normalize_before": settings.normalise_before,
        "layerdrop": settings.layerdrop,
    }
    return Namespace(
        **{f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in shape.items()},
        encoder_layers=settings.depths[0],
        decoder_layers=settings.depths[1],
        arch="transformer",
        activation_fn=settings.activation,
        activation_dropout=settings.activation_dropout,
        layernorm_embedding=True,
        dropout=settings.dropout,
        attention_dropout=settings.attention_dropout,
        share_all_embeddings=settings.share_embeddings,
        max_source_positions=MAX_POSITIONS,
        max_target_positions=MAX_POSITIONS,
    )


def tag_names(languages: Sequence[str]) -> list[str]:
    """A model's tags in the order of their ids: the target's, then those of the other languages that it writes."""
    return [TAG, *(f"__{language}__" for language in languages)]


def build_model(
    settings: ModelSettings, vocabulary: Vocabulary, seed: int | None = 0, tags: Sequence[str] = ()
) -> TransformerModel:
    if seed is not None:
        torch.manual_seed(seed)
    dictionary = Dictionary()
    for piece in [*vocabulary.pieces[len(SPECIALS) :], *tag_names(tags)]:
        dictionary.add_symbol(piece, overwrite=True)
    task = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    model = TransformerModel.build_model(fairseq_arguments(settings), task)
    model.settings = settings
    return model


def copy_weights(model: TransformerModel) -> Weights:
    """Copy the weights to the CPU. Tied matrices are copied once."""
    return {name: parameter.detach().to("cpu", copy=True) for name, parameter in model.named_parameters()}


@torch.no_grad()
def set_weights(model: TransformerModel, weights: Weights) -> None:
    for name, parameter in model.named_parameters():
        parameter.copy_(weights[name])


def mean_weights(several: Sequence[Weights]) -> Weights:
    return {name: torch.stack([weights[name] for weights in several]).mean(0) for name in several[0]}


def weights_digest(weights: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].contiguous().numpy().data)
    return digest.hexdigest()[:32]


def serialise(tensors: object) -> memoryview:
    content = io.BytesIO()
    torch.save(tensors, content)
    return content.getbuffer()


def deserialise(content: bytes) -> Any:
    """Load tensors and plain values only, so that nothing in the file is run."""
    return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
