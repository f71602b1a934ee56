"""What a pretrained model is, and whether lexgrid can run it safely. Nothing here holds its weights in memory."""

import json
import pickle
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pycountry
import torch
import transformers

from preprocess.errors import DataError
from preprocess.text.languages import parsed
from results_store.storage.records import AdditionsRecord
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
_BY_TOKEN = re.compile(r"\b(shared|embed_tokens|lm_head)\.weight")
_NO_TOKENISER = "lacks its tokeniser's files; save the tokeniser beside the model"
_LFS_POINTER = b"version https://git-lfs"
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
    if not any("token" in each.name or each.suffix in (".model", ".spm") for each in folder.iterdir()):
        raise DataError(f"{name} {_NO_TOKENISER}")
    try:
        with warnings.catch_warnings(action="ignore"):
            config, tokeniser = read_config(folder), read_tokeniser(folder)
        parameters, tokens = _skeleton(config).num_parameters(), tokens_of(tokeniser)
        learnt = AdditionsRecord.model_validate(getattr(config, "lexgrid", {}))
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise DataError(f"{name}: its configuration or tokeniser cannot be read ({reason}); restore them") from None
    family = _BY_TOKENISER.get(type(tokeniser).__name__)
    if not family or getattr(tokeniser, "legacy_behaviour", False):
        raise DataError(f"lexgrid does not know how {name} names its languages; {_CHOICE}")
    if family != BYT5 and not any((folder / each).is_file() for each in tokeniser.vocab_files_names.values()):
        raise DataError(f"{name} {_NO_TOKENISER}")
    family = MADLAD if family == T5 and _codes(tokens, MADLAD) else family
    codes = _codes(tokens, family)
    reads, writes = _languages(family, config, tokeniser) if family in (OPUS, T5, BYT5) else (codes, codes)
    return {
        "family": family,
        "model_type": config.model_type,
        "parameters": parameters,
        "dim": config.d_model,
        "positions": getattr(config, "max_position_embeddings", None),
        "codes": codes,
        "reads": reads,
        "writes": codes or writes,
        "learnt": learnt,
    }


def check_weights(folder: Path, files: Sequence[str], name: str) -> None:
    """Refuse weights that are not the whole model of the folder's configuration."""
    shards = _shards(folder, files, name)
    found = {_bare(key): shape for each in shards for key, shape in _shapes(folder / each, name).items()}
    wanted = {_bare(key): each.shape for key, each in _skeleton(read_config(folder)).named_parameters()}
    # One matrix may be saved for all that have a row for each token, and positions may be computed.
    has_tokens = any(map(_BY_TOKEN.search, found))
    optional = {key for key in wanted if "embed_positions" in key or (has_tokens and _BY_TOKEN.search(key))}
    if lacking := sorted(wanted.keys() - found.keys() - optional):
        raise DataError(f"{name} lacks {len(lacking)} of its weights, such as {lacking[0]}; give the whole model")
    for key in (
        each for each in wanted if "embed_positions" not in each and found.get(each) not in (None, wanted[each])
    ):
        sizes = f"{[*found[key]]}, and its {CONFIG} says {[*wanted[key]]}"
        raise DataError(f"{name}: {key} has the shape {sizes}; give the {CONFIG} that was saved with the weights")


def _skeleton(config: Any) -> Any:
    with torch.device("meta"):
        return getattr(transformers, MODEL_CLASSES[config.model_type])(config)


def _bare(key: object) -> str:
    return str(key).removeprefix("model.")


def _shards(folder: Path, files: Sequence[str], name: str) -> Sequence[str]:
    """The files that transformers will read weights from."""
    if not (index := next((each for each in files if each.endswith(".json")), None)):
        if "-of-" in files[0]:
            raise DataError(f"{name} has {files[0]}, but no .index.json that lists such files; give the whole model")
        return files
    try:
        shards = sorted(set(json.loads((folder / index).read_bytes())["weight_map"].values()))
    except (ValueError, TypeError, KeyError, AttributeError):
        raise DataError(f"{name}: its {index} does not list the weights; restore the file") from None
    for lacking in (each for each in shards if each not in files):
        raise DataError(f"{name} lacks {lacking}, which its {index} lists; give the whole model")
    return shards


def _shapes(path: Path, name: str) -> dict[str, torch.Size]:
    """Read a file of weights as the workers will, but without its numbers."""
    try:
        with warnings.catch_warnings(action="ignore"):
            weights = transformers.modeling_utils.load_state_dict(str(path), map_location="meta", weights_only=True)
        return {key: each.shape for key, each in weights.items() if isinstance(each, torch.Tensor)}
    except Exception as error:
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
        if start == _LFS_POINTER:
            raise DataError(f"{name}: {path.name} only points to the weights; run `git lfs pull` there") from None
        if isinstance(error, pickle.UnpicklingError) and start.startswith((b"PK", pickle.PROTO)):
            message = f"{name}: {path.name} holds more than tensors, and loading it could run code"
            raise DataError(f"{message}; give the model as model.safetensors") from None
        raise DataError(
            f"{name}: {path.resolve()} is cut short, or holds no weights; delete it, and fetch it again"
        ) from None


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
