"""fairseq's Transformer, built from typed settings."""

import logging
from argparse import Namespace
from types import SimpleNamespace

from fairseq.data import Dictionary
from fairseq.models.transformer import TransformerModel

from preprocess.tokens.vocabulary import SPECIALS
from trainables.engines.engine import Blueprint
from trainables.settings import MAX_POSITIONS, ModelSettings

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


def build_model(blueprint: Blueprint) -> TransformerModel:
    dictionary = Dictionary()
    for token in blueprint.tokens[len(SPECIALS) :]:
        dictionary.add_symbol(token, overwrite=True)
    task = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    return TransformerModel.build_model(fairseq_arguments(blueprint.settings), task)
