"""What a pretrained model is, and whether lexgrid can run it safely. Nothing here holds its weights in memory."""

import json
import pickle
import re
from pathlib import Path
from typing import Any

import pycountry
import torch
import transformers

from preprocess.errors import DataError
from preprocess.text.languages import parsed
from trainables.pretrained.hub import CONFIG
from trainables.pretrained.naming import BYT5, FAMILIES, M2M, MADLAD, MBART, NLLB, OPUS, T5
from trainables.pretrained.network import MODEL_CLASSES, read_config
from trainables.pretrained.tokeniser import read_tokeniser, tokens_of

_BY_TOKENISER = {
    "NllbTokenizer": NLLB,
    "M2M100Tokenizer": M2M,
    "MBart50Tokenizer": MBART,
    "MarianTokenizer": OPUS,
    "T5Tokenizer": T5,
    "ByT5Tokenizer": BYT5,
}
_CHOICE = "choose an NLLB, M2M-100, mBART-50, OPUS-MT, T5, mT5, ByT5 or MADLAD model"


def check_config(folder: Path, name: str) -> None:
    try:
        config = dict(json.loads((folder / CONFIG).read_bytes()))
    except (ValueError, TypeError):
        raise DataError(f"{name}: its {CONFIG} is not a JSON object; restore the file") from None
    if (kind := str(config.get("model_type"))) not in MODEL_CLASSES:
        problem = "which lexgrid does not run" if config.get("is_encoder_decoder") else "and no encoder-decoder"
        raise DataError(f"{name} is a {kind} model, {problem}; {_CHOICE}")
    if config.get("quantization_config"):
        raise DataError(f"{name} is quantised; give the model that it was made from")
    if config.get("share_encoder_decoder_embeddings") is False:
        raise DataError(f"{name} has a vocabulary for each side, which lexgrid does not run; choose another model")


def described(folder: Path, name: str) -> dict[str, Any]:
    """The fields of a `PinRecord` that follow from the configuration and the tokeniser."""
    try:
        config, tokeniser = read_config(folder), read_tokeniser(folder)
        with torch.device("meta"):
            parameters = getattr(transformers, MODEL_CLASSES[config.model_type])(config).num_parameters()
        tokens = tokens_of(tokeniser)
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise DataError(f"{name}: its configuration or tokeniser cannot be read ({reason}); restore them") from None
    family = _BY_TOKENISER.get(type(tokeniser).__name__)
    if not family or getattr(tokeniser, "legacy_behaviour", False):
        raise DataError(f"lexgrid does not know how {name} names its languages; {_CHOICE}")
    if family != BYT5 and not any((folder / each).is_file() for each in tokeniser.vocab_files_names.values()):
        raise DataError(f"{name} has no tokeniser's files; save the tokeniser beside the model")
    family = MADLAD if family == T5 and _codes(tokens, MADLAD) else family
    codes = _codes(tokens, family)
    reads, writes = _languages(family, config, tokeniser) if family in (OPUS, T5, BYT5) else (codes, codes)
    return {
        "family": family,
        "parameters": parameters,
        "dim": config.d_model,
        "positions": getattr(config, "max_position_embeddings", None),
        "codes": codes,
        "reads": reads,
        "writes": codes or writes,
    }


def check_weights(path: Path, name: str) -> None:
    """Read a file of weights as the workers will, but without its numbers."""
    try:
        if path.suffix != ".json":
            transformers.modeling_utils.load_state_dict(str(path), map_location="meta", weights_only=True)
    except pickle.UnpicklingError:
        message = f"{name}: {path.name} holds more than tensors, and loading it could run code"
        raise DataError(f"{message}; give the model as model.safetensors") from None
    except Exception:
        raise DataError(f"{name}: {path.name} is cut short, or holds no weights; fetch the file again") from None


def _codes(tokens: list[str], family: str) -> list[str]:
    form, code, _ = FAMILIES[family]
    shape = re.compile(form.format(f"({code})"))
    return [found[1] for found in map(shape.fullmatch, tokens) if found] if form else []


def _languages(family: str, config: Any, tokeniser: Any) -> tuple[list[str], list[str]]:
    """What a model without tokens for them says that it reads and writes. A group of languages says nothing."""
    if family == OPUS:
        sides = [str(each).split("+") for each in (tokeniser.source_lang, tokeniser.target_lang)]
    else:
        tasks = re.findall(r"translation_(\w+)_to_(\w+)", " ".join(getattr(config, "task_specific_params", None) or ()))
        sides = [sorted({task[side] for task in tasks}) for side in (0, 1)]
    reads, writes = (
        side if all(parsed(each) and not pycountry.language_families.get(alpha_3=each) for each in side) else []
        for side in sides
    )
    return reads, writes
