"""A trained model as files that other tools load."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import torch

from preprocess.tokens.vocabulary import MODEL_FILE, SPECIALS
from trainables.errors import TrialError
from trainables.finished import exported_tokeniser
from trainables.finished.trained import TrainedModel
from trainables.network.batch import SOURCE_MARKS
from trainables.network.model import TAG, fairseq_arguments
from trainables.settings import MAX_POSITIONS, DecodeSettings

_LONGEST = MAX_POSITIONS - SOURCE_MARKS


def export_fairseq(model: TrainedModel, decode: DecodeSettings, folder: Path) -> str:
    """Write the files, and say how to translate `tokens.txt` with them."""
    checkpoint = {  # tensors and plain values only, so that torch's safe loader accepts it
        "args": None,
        "cfg": {
            "task": {"_name": "translation", "source_lang": "src", "target_lang": "tgt"},
            "model": {"_name": "transformer", **vars(fairseq_arguments(model.settings))},
        },
        "model": model.network.state_dict(),
        "optimizer_history": [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    torch.save(checkpoint, folder / "model.pt")
    (folder / MODEL_FILE).write_bytes(model.vocabulary.model)
    dictionary = "".join(f"{piece} 1\n" for piece in _tokens(model)[len(SPECIALS) :])
    for side in ("src", "tgt"):
        (folder / f"dict.{side}.txt").write_text(dictionary, encoding="utf-8")
    return (
        f"fairseq-interactive . --path model.pt -s src -t tgt --beam {decode.beam} --lenpen {decode.length_penalty:g} "
        f"--max-len-a {decode.max_length_ratio:g} --max-len-b {decode.max_length_extra} "
        "--post-process sentencepiece < tokens.txt | grep '^D-' | cut -f3"
    )


def export_ctranslate2(model: TrainedModel, decode: DecodeSettings, folder: Path) -> str:
    try:
        from ctranslate2.converters.fairseq import set_transformer_decoder, set_transformer_encoder
        from ctranslate2.specs import TransformerSpec
    except ModuleNotFoundError:
        raise TrialError("this format needs CTranslate2; run: pip install ctranslate2") from None

    spec = TransformerSpec.from_config(model.settings.layers, model.settings.heads, layernorm_embedding=True)
    spec.config.decoder_start_token, spec.config.add_source_eos = "</s>", True
    model.network.requires_grad_(False)
    set_transformer_encoder(spec.encoder, model.network.encoder)
    set_transformer_decoder(spec.decoder, model.network.decoder)
    spec.register_source_vocabulary(_tokens(model))
    spec.register_target_vocabulary(_tokens(model))
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    (folder / MODEL_FILE).write_bytes(model.vocabulary.model)
    return f"""python - <<'END'
import ctranslate2, sentencepiece
translator, pieces = ctranslate2.Translator("."), sentencepiece.SentencePieceProcessor("{MODEL_FILE}")
for tokens in map(str.split, open("tokens.txt", encoding="utf-8")):
    limit = int({decode.max_length_ratio:g} * (len(tokens) + 1) + {decode.max_length_extra})
    options = dict(beam_size={decode.beam}, length_penalty={decode.length_penalty:g}, max_decoding_length=limit)
    print(pieces.decode(translator.translate_batch([tokens], **options)[0].hypotheses[0]))
END"""


def source_tokens(model: TrainedModel, sentences: list[str]) -> list[str]:
    """What the exported model reads for each sentence, which is normalised and in the model's script."""
    pieces = model.vocabulary.pieces
    return [" ".join([TAG, *(pieces[each] for each in ids[:_LONGEST])]) for ids in model.vocabulary.encode(sentences)]


def export_tokeniser(rules: Mapping[str, object], folder: Path) -> None:
    """Write `tokenise.py`, which needs no lexgrid. `rules` are by language, and under "" for any of them."""
    shutil.copyfile(exported_tokeniser.__file__, folder / "tokenise.py")
    text = {"tag": TAG, "longest": _LONGEST, "languages": rules}
    (folder / "text.json").write_text(json.dumps(text, indent=1), encoding="utf-8")


def _tokens(model: TrainedModel) -> list[str]:
    return [*model.vocabulary.pieces, TAG]


EXPORTERS = {"fairseq": export_fairseq, "ctranslate2": export_ctranslate2}
