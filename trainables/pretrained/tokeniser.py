"""A pretrained model's own tokeniser, and the pieces and language tokens that fine-tuning adds to it.

They go into its vocabulary proper. transformers' `add_tokens` would put a space after each new character.
"""

import base64
import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sentencepiece
import transformers
from sentencepiece import sentencepiece_model_pb2 as proto

from preprocess.tokens.vocabulary import SPACE

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # it would take every core
sentencepiece.set_min_log_level(2)
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

Tokeniser = Any
_BELOW_THE_RAREST = 1.0


def read_tokeniser(folder: Path) -> Tokeniser:
    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False, local_files_only=True)


def tokens_of(tokeniser: Tokeniser) -> list[str]:
    """Every token, in the order of their ids. M2M-100's may not count its languages."""
    count = max(len(tokeniser), 1 + max(getattr(tokeniser, "id_to_lang_token", [0])))
    return [*map(str, tokeniser.convert_ids_to_tokens(range(count)))]


def lacking_pieces(tokeniser: Tokeniser, words: Collection[str], *, as_target: bool) -> set[str]:
    """What the vocabulary needs in order to spell these words: characters, and pieces that it has no id for.

    A target also needs those that the tokeniser would replace, such as a joiner or a raised tone mark.
    """
    characters = set("".join(words))
    if backend := getattr(tokeniser, "backend_tokenizer", None):
        normalise = backend.normalizer.normalize_str if backend.normalizer else str
        read = set("".join(map(normalise, words))) - {" "}
        lacking = set() if _has_bytes(backend) else {each for each in read if backend.token_to_id(each) is None}
    elif models := _piece_models(tokeniser):
        model, known = models[-1 if as_target else 0], tokeniser.get_vocab()
        normalise, unknown = model.normalize, model.unk_id()
        pieces = {piece for word in model.encode(list(words), out_type=str, num_threads=1) for piece in word}
        lacking = {character for piece in pieces if model.piece_to_id(piece) == unknown for character in piece}
        lacking |= {piece for piece in pieces if piece not in known and model.piece_to_id(piece) != unknown}
    else:
        return set()
    return lacking | {each for each in characters if as_target and normalise(each).lstrip(SPACE) != each}


def extended(tokeniser: Tokeniser, pieces: Sequence[str], languages: Sequence[str]) -> Tokeniser:
    """A tokeniser of the same class with these pieces and language tokens. The ids of its special tokens may move."""
    if not pieces and not languages:
        return tokeniser
    with TemporaryDirectory() as name:
        tokeniser.save_pretrained(folder := Path(name))
        if hasattr(tokeniser, "backend_tokenizer"):
            _extend_json(folder / "tokenizer.json", tokens_of(tokeniser), [*pieces, *languages])
        else:
            _extend_sentencepiece(folder, pieces, languages)
        return read_tokeniser(folder)


def _has_bytes(backend: Any) -> bool:
    return backend.model.tokenize("\U000f0000")[0].value.startswith("<0x")


def _piece_models(tokeniser: Tokeniser) -> list[Any]:
    """Its SentencePiece models, the source's first."""
    return [getattr(tokeniser, name) for name in ("spm_source", "sp_model", "spm_target") if hasattr(tokeniser, name)]


def _extend_json(path: Path, old: list[str], new: list[str]) -> None:
    """Special tokens that follow the model's pieces join them first, and so keep their ids."""
    content = json.loads(path.read_bytes())
    vocabulary, normaliser = content["model"]["vocab"], content["normalizer"] or {}
    tokens = [*old, *sorted({*new} - {*old})]
    for part in (each for each in normaliser.get("normalizers", [normaliser]) if each.get("precompiled_charsmap")):
        rules = _sparing(base64.b64decode(part["precompiled_charsmap"]), new)
        part["precompiled_charsmap"] = base64.b64encode(rules).decode()
    if isinstance(vocabulary, dict):
        vocabulary |= {token: number for number, token in enumerate(tokens)}
    else:
        lowest = min(score for _, score in vocabulary) - _BELOW_THE_RAREST
        vocabulary += [[token, lowest if len(token) == 1 else 0.0] for token in tokens[len(vocabulary) :]]
    path.write_text(json.dumps(content), encoding="utf-8")


def _extend_sentencepiece(folder: Path, pieces: Sequence[str], languages: Sequence[str]) -> None:
    for path in (*folder.glob("*.spm"), *folder.glob("*.model")):
        model = proto.ModelProto.FromString(path.read_bytes())
        known, lowest = {each.piece for each in model.pieces}, min(each.score for each in model.pieces)
        for piece in (each for each in pieces if len(each) == 1 and each not in known):
            model.pieces.add(piece=piece, score=lowest - _BELOW_THE_RAREST)
        model.normalizer_spec.precompiled_charsmap = _sparing(model.normalizer_spec.precompiled_charsmap, pieces)
        path.write_bytes(model.SerializeToString())
    ids, config = (json.loads((folder / name).read_bytes()) for name in ("vocab.json", "tokenizer_config.json"))
    old = sorted(ids, key=ids.get)
    last = old[-1:] if old[-1] == "<pad>" else []  # CTranslate2 expects OPUS-MT's padding to stay last
    tokens = dict.fromkeys([*old[: len(old) - len(last)], *pieces, *languages, *last])
    ids = {token: number for number, token in enumerate(tokens)}
    config.pop("added_tokens_decoder", None)  # it would hold the special tokens to their old ids
    (folder / "added_tokens.json").unlink(missing_ok=True)
    for name, content in (("vocab.json", ids), ("tokenizer_config.json", config)):
        (folder / name).write_text(json.dumps(content), encoding="utf-8")


def _sparing(rules: bytes, characters: Sequence[str]) -> bytes:
    """SentencePiece's rules of normalisation, less those that replace one of these characters."""
    spec = proto.NormalizerSpec(precompiled_charsmap=rules, add_dummy_prefix=False)
    normaliser = sentencepiece.SentencePieceNormalizer(normalizer_spec=spec.SerializeToString())
    if not (spared := {each for each in characters if len(each) == 1 and normaliser.normalize(each) != each}):
        return rules
    kept = sentencepiece.SentencePieceNormalizer(
        norm_map=[rule for rule in normaliser.decompile() if rule[0] not in spared]
    )
    return proto.NormalizerSpec.FromString(kept.serialized_normalizer_spec()).precompiled_charsmap
