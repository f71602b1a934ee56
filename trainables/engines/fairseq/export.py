"""fairseq's Transformer as files for fairseq's commands and for CTranslate2."""

from pathlib import Path

import torch
from fairseq.models.transformer import TransformerModel

from preprocess.tokens.vocabulary import MODEL_FILE, SPECIALS
from trainables.engines.engine import Blueprint
from trainables.engines.fairseq.model import fairseq_arguments
from trainables.settings import DecodeSettings


def _for_fairseq(
    model: TransformerModel, blueprint: Blueprint, decode: DecodeSettings, folder: Path, as_pieces: bool
) -> str:
    checkpoint = {  # tensors and plain values only, so that torch's safe loader accepts it
        "args": None,
        "cfg": {
            "task": {"_name": "translation", "source_lang": "src", "target_lang": "tgt"},
            "model": {"_name": "transformer", **vars(fairseq_arguments(blueprint.settings))},
        },
        "model": model.state_dict(),
        "optimizer_history": [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    torch.save(checkpoint, folder / "model.pt")
    dictionary = "".join(f"{piece} 1\n" for piece in blueprint.tokens[len(SPECIALS) :])
    for side in ("src", "tgt"):
        (folder / f"dict.{side}.txt").write_text(dictionary, encoding="utf-8")
    return (
        f"fairseq-interactive . --path model.pt -s src -t tgt --beam {decode.beam} --lenpen {decode.length_penalty:g} "
        f"--max-len-a {decode.max_length_ratio:g} --max-len-b {decode.max_length_extra} "
        + (
            "< tokens.txt | grep '^H-' | cut -f3 > pieces.txt"
            if as_pieces
            else "--post-process sentencepiece < tokens.txt | grep '^D-' | cut -f3"
        )
    )


def _for_ctranslate2(
    model: TransformerModel, blueprint: Blueprint, decode: DecodeSettings, folder: Path, as_pieces: bool
) -> str:
    from ctranslate2.converters.fairseq import set_transformer_decoder, set_transformer_encoder
    from ctranslate2.specs import Activation, TransformerSpec

    settings = blueprint.settings
    activations = {"relu": "RELU", "gelu": "GELU", "gelu_accurate": "GELUTanh", "tanh": "Tanh"}
    spec = TransformerSpec.from_config(
        settings.depths,
        settings.heads,
        pre_norm=settings.normalise_before,
        activation=Activation[activations[settings.activation]],
        layernorm_embedding=True,
    )
    spec.config.decoder_start_token, spec.config.add_source_eos = "</s>", True
    model.requires_grad_(False).eval()  # in training, layerdrop would hide layers
    set_transformer_encoder(spec.encoder, model.encoder)
    set_transformer_decoder(spec.decoder, model.decoder)
    spec.register_source_vocabulary(blueprint.tokens)
    spec.register_target_vocabulary(blueprint.tokens)
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    into, spelt = (" > pieces.txt", '" ".join') if as_pieces else ("", "pieces.decode")
    return f"""python -{into} <<'END'
import ctranslate2, sentencepiece
translator, pieces = ctranslate2.Translator("."), sentencepiece.SentencePieceProcessor("{MODEL_FILE}")
for tokens in map(str.split, open("tokens.txt", encoding="utf-8")):
    limit = int({decode.max_length_ratio:g} * (len(tokens) + 1) + {decode.max_length_extra})
    options = dict(beam_size={decode.beam}, length_penalty={decode.length_penalty:g}, max_decoding_length=limit)
    print({spelt}(translator.translate_batch([tokens], **options)[0].hypotheses[0]))
END"""


EXPORTERS = {"fairseq": _for_fairseq, "ctranslate2": _for_ctranslate2}
