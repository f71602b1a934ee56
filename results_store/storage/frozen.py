"""The value that each setting had when it was released. Fingerprints leave a setting out only at this value.

Never change an entry: a default may move, and then differs from its entry and so enters the fingerprint. A new setting
gets the value that keeps the old behaviour. A source's keys are frozen in `preprocess.readers.registry`.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

FROZEN: Mapping[str, Mapping[str, Any]] = {
    "CleanSettings": {
        "punctuation": True,
        "drop_duplicates": True,
        "min_words": 1,
        "max_words": 100,
        "max_ratio": None,
        "drop_identical": False,
        "drop_braces": False,
        "min_script_share": 0,
        "leaks": "exact",
        "detokenise": False,
    },
    "DataSettings": {"pairs": "all", "without": "none", "denoise": 0},
    "TokeniserSettings": {"type": "bpe", "sampling": 0, "extend": 0, "auto_factor": 4},
    "ModelSettings": {
        "layers": 6,
        "dim": 512,
        "ffn": 2048,
        "heads": 8,
        "dropout": 0.3,
        "attention_dropout": 0.1,
        "share_embeddings": False,
        "byte_fallback": False,
        "encoder_layers": None,
        "decoder_layers": None,
        "activation": "relu",
        "activation_dropout": 0,
        "normalise_before": True,
        "layerdrop": 0,
    },
    "TrainSettings": {
        "lr": 3e-5,
        "warmup": 2500,
        "betas": [0.9, 0.98],
        "eps": 1e-6,
        "label_smoothing": 0.2,
        "batch_tokens": 2048,
        "accumulate": 2,
        "validate_every": 2500,
        "patience": 20,
        "max_updates": 500_000,
        "precision": "auto",
        "clip_norm": 0,
        "weight_decay": 0,
        "average": 1,
        "stop_on": "bleu",
        "optimiser": "adam",
        "schedule": "inverse_sqrt",
        "mix_lengths": False,
    },
    "DecodeSettings": {
        "beam": 5,
        "length_penalty": 1.0,
        "max_length_ratio": 3.0,
        "max_length_extra": 10,
        "no_repeat": 0,
        "mbr": 0,
        "mbr_length": None,
    },
    "SyntheticSettings": {"ratio": "all", "decode": None, "share": 0.5, "tag": True},
    "LoraSettings": {"rank": 0},
    "BleuSettings": {"tokenize": "13a", "lowercase": False, "normalise": False},
}
_Settings = TypeVar("_Settings", bound=BaseModel)


def frozen_values(form: type[BaseModel]) -> Mapping[str, Any] | None:
    return next((FROZEN[each.__name__] for each in form.__mro__ if each.__name__ in FROZEN), None)


def as_recorded(form: type[_Settings], recorded: Mapping[str, Any]) -> _Settings:
    """Read settings from a record. What it leaves out had its frozen value, whatever the default is now."""
    return form(**{**(frozen_values(form) or {}), **recorded})
