"""Tiny random models of each pretrained family, with their real tokeniser classes, saved as on the hub.

Their vocabularies know the toy language's English and its Devanagari, and no other script.
"""

import io
import json
import string

import sentencepiece
import torch
import transformers
from sentencepiece import sentencepiece_model_pb2 as proto
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from tests.support.toy import toy_pairs

FAMILIES = ("nllb", "m2m100", "mbart50", "opus", "opus-multi", "t5", "mt5", "byt5", "madlad")
_BART = {
    "d_model": 32,
    "max_position_embeddings": 128,
    "scale_embedding": True,
    "dropout": 0.05,
    "init_std": 0.1,
    "attention_dropout": 0.0,
} | {
    f"{side}_{name}": value
    for side in ("encoder", "decoder")
    for name, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 64, "layerdrop": 0.0}.items()
}
_T5 = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.05}
_FAIRSEQS_IDS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
_FAIRSEQS_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]


def tiny_model(family, folder):
    folder.mkdir(parents=True)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        for part in globals()[f"_{family.replace('-', '_')}"](folder):
            part.save_pretrained(folder)
    return folder


def _sentencepiece(path=None, kind="unigram"):
    """Its pieces and their scores, without the specials."""
    lines = [side for pair in toy_pairs(200) for side in pair] + [string.ascii_letters + string.digits + ":.,<>/_"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=(model := io.BytesIO()),
        model_type=kind,
        vocab_size=150,
        hard_vocab_limit=False,
        character_coverage=1,
        num_threads=1,
        minloglevel=2,
    )
    if path:
        path.write_bytes(model.getvalue())
    return [(each.piece, each.score) for each in proto.ModelProto.FromString(model.getvalue()).pieces[3:]]


def _normalising():
    """The rules that SentencePiece has by default, and so all these models."""
    spec = sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc").serialized_normalizer_spec()
    return {"_spm_precompiled_charsmap": proto.NormalizerSpec.FromString(spec).precompiled_charsmap}


def _numbered(tokens, path=None):
    ids = {token: number for number, token in enumerate(tokens)}
    if path:
        path.write_text(json.dumps(ids))
    return ids


def _nllb(folder):
    pieces = [piece for piece, _ in _sentencepiece(kind="bpe")]
    merges = [(each[:n], each[n:]) for each in pieces for n in range(1, len(each)) if {each[:n], each[n:]} <= {*pieces}]
    vocabulary = _numbered([*_FAIRSEQS_SPECIALS, *pieces, *FAIRSEQ_LANGUAGE_CODES, "<mask>"])
    tokeniser = transformers.NllbTokenizer(vocabulary, merges, **_normalising())
    config = transformers.M2M100Config(vocab_size=len(tokeniser) + 2, **_BART, **_FAIRSEQS_IDS)
    return tokeniser, transformers.M2M100ForConditionalGeneration(config)


def _m2m100(folder):
    pieces = _sentencepiece(model := folder / "sentencepiece.bpe.model", "bpe")
    _numbered([*_FAIRSEQS_SPECIALS, *(piece for piece, _ in pieces)], vocabulary := folder / "vocab.json")
    languages = [f"__{code}__" for code in M2M_CODES["m2m100"]]
    tokeniser = transformers.M2M100Tokenizer(str(vocabulary), str(model), extra_special_tokens=languages)
    config = transformers.M2M100Config(vocab_size=len(tokeniser) + 8, **_BART, **_FAIRSEQS_IDS)
    return tokeniser, transformers.M2M100ForConditionalGeneration(config)


def _mbart50(folder):
    tokeniser = transformers.MBart50Tokenizer(
        [("<unk>", 0), ("<s>", 0), ("</s>", 0), *_sentencepiece()], **_normalising()
    )
    config = transformers.MBartConfig(vocab_size=len(tokeniser), **_BART, **_FAIRSEQS_IDS)
    return tokeniser, transformers.MBartForConditionalGeneration(config)


def _opus(folder, languages=("hi", "en"), codes=()):
    models = [folder / "source.spm", folder / "target.spm"]
    pieces = [piece for model in models for piece, _ in _sentencepiece(model)]
    ids = _numbered(dict.fromkeys(["</s>", "<unk>", *pieces, *codes, "<pad>"]), vocabulary := folder / "vocab.json")
    tokeniser = transformers.MarianTokenizer(*map(str, [*models, vocabulary]), None, *languages)
    specials = {"eos_token_id": 0, "pad_token_id": ids["<pad>"], "decoder_start_token_id": ids["<pad>"]}
    config = transformers.MarianConfig(vocab_size=len(ids), activation_function="swish", **_BART, **specials)
    return tokeniser, transformers.MarianMTModel(config)


def _opus_multi(folder):
    return _opus(
        folder, ("mul", "mul"), [f">>{code}<<" for code in ("eng", "hin", "guj", "mar", "ben", "cmn", "cmn_Hans")]
    )


def _t5_tokeniser(*more):
    sentinels = [(f"<extra_id_{number}>", 0.0) for number in (1, 0)]
    pieces = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *more, *_sentencepiece(), *sentinels]
    return transformers.T5Tokenizer(pieces, extra_ids=2, **_normalising())


def _t5(folder):
    tokeniser = _t5_tokeniser()
    config = transformers.T5Config(vocab_size=len(tokeniser) + 5, decoder_start_token_id=0, **_T5)
    return tokeniser, transformers.T5ForConditionalGeneration(config)


def _untied(tokeniser, name):
    """All of T5's successors have an output matrix of their own."""
    settings = {"decoder_start_token_id": 0, "feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    config = getattr(transformers, f"{name}Config")(vocab_size=len(tokeniser), **settings, **_T5)
    model = getattr(transformers, f"{name}ForConditionalGeneration")(config)
    model.lm_head.weight = torch.nn.Parameter(0.1 * torch.randn_like(model.lm_head.weight))
    return tokeniser, model


def _mt5(folder):
    return _untied(_t5_tokeniser(), "MT5")


def _byt5(folder):
    return _untied(transformers.ByT5Tokenizer(), "T5")


def _madlad(folder):
    codes = ("en", "hi", "gu", "mr", "bn", "hi_Latn", "zh", "zh_Hant", "translate")
    return _untied(_t5_tokeniser(*((f"<2{code}>", 0.0) for code in codes)), "T5")
