"""A trained model as files that other tools load."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from preprocess.text import romanisers, typography
from preprocess.text.language_names import Labels
from preprocess.tokens.vocabulary import MODEL_FILE, SPECIALS
from trainables.errors import TrialError
from trainables.finished import exported_tokeniser
from trainables.finished.trained import TrainedModel
from trainables.network.batch import SOURCE_MARKS
from trainables.network.model import TAG, fairseq_arguments, tag_names
from trainables.settings import MAX_POSITIONS, DecodeSettings

_LONGEST = MAX_POSITIONS - SOURCE_MARKS


def export_model(
    model: TrainedModel,
    form: str,
    decode: DecodeSettings,
    rules: Mapping[str, object],
    outputs: Mapping[str, Mapping[str, Any]],
    labels: Labels,
    description: str,
    folder: Path,
) -> None:
    """Export with a README. `rules` are as for `_write_tokeniser`, and `outputs` are by the language written."""
    is_respelt, tags = any("typography" in each for each in outputs.values()), tag_names(model.tags)
    as_pieces = bool(model.tags) or model.vocabulary.has_bytes or is_respelt
    folder.mkdir(parents=True, exist_ok=True)
    command = {"fairseq": export_fairseq, "ctranslate2": export_ctranslate2}[form](model, decode, folder, as_pieces)
    (folder / MODEL_FILE).write_bytes(model.vocabulary.model)
    tagged = {name: {**each, "tag": tags[each["tag"]]} for name, each in outputs.items()}
    _write_tokeniser(rules, folder, tagged, labels)
    language, first = next(iter(outputs.items()))
    into = f" --into {labels.code(language)}" if model.tags else ""
    tokenise = f"python tokenise.py {labels.code(first['from'] or next(iter(rules)))}".strip() + into
    starts = ", ".join(f"`{tags[each['tag']]}` to write {labels.code(name)}" for name, each in outputs.items())
    needs = ", ".join(f"`{name}`" for name in ["sentencepiece", *_romanisers([*rules.values(), *outputs.values()])])
    text = (
        f"# A model for {form}\n\n"
        f"It reads a tag ({starts}), and then the pieces that `sentencepiece.model` gives for {description}. "
        f"`tokenise.py` does all that, and needs only these Python packages: {needs}. "
        f"It takes the language of the input ({', '.join(map(labels.code, filter(None, rules)))}) as an argument. "
        "In this folder:\n\n"
        f"```sh\n{tokenise} < source.txt > tokens.txt\n```\n\nThen:\n\n```sh\n{command}\n```\n"
    )
    if as_pieces:
        undo = f"{tokenise} --undo < pieces.txt"
        text += f"\nLast, turn the pieces into text in the language's own script and spelling:\n\n```sh\n{undo}\n```\n"
    (folder / "README.md").write_text(text, encoding="utf-8")


def export_fairseq(model: TrainedModel, decode: DecodeSettings, folder: Path, as_pieces: bool) -> str:
    """Write the files, and say how to translate `tokens.txt` with them: into text, or else into `pieces.txt`."""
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
    dictionary = "".join(f"{piece} 1\n" for piece in _tokens(model)[len(SPECIALS) :])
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


def export_ctranslate2(model: TrainedModel, decode: DecodeSettings, folder: Path, as_pieces: bool) -> str:
    try:
        from ctranslate2.converters.fairseq import set_transformer_decoder, set_transformer_encoder
        from ctranslate2.specs import Activation, TransformerSpec
    except ModuleNotFoundError:
        raise TrialError("this format needs CTranslate2; run: pip install ctranslate2") from None

    settings = model.settings
    activations = {"relu": "RELU", "gelu": "GELU", "gelu_accurate": "GELUTanh", "tanh": "Tanh"}
    spec = TransformerSpec.from_config(
        settings.depths,
        settings.heads,
        pre_norm=settings.normalise_before,
        activation=Activation[activations[settings.activation]],
        layernorm_embedding=True,
    )
    spec.config.decoder_start_token, spec.config.add_source_eos = "</s>", True
    model.network.requires_grad_(False).eval()  # in training, layerdrop would hide layers
    set_transformer_encoder(spec.encoder, model.network.encoder)
    set_transformer_decoder(spec.decoder, model.network.decoder)
    spec.register_source_vocabulary(_tokens(model))
    spec.register_target_vocabulary(_tokens(model))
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


def source_tokens(model: TrainedModel, sentences: list[str], tag: int) -> list[str]:
    """What the exported model reads for each sentence, which is normalised and in the model's script."""
    pieces, start = model.vocabulary.pieces, tag_names(model.tags)[tag]
    return [" ".join([start, *(pieces[each] for each in ids[:_LONGEST])]) for ids in model.vocabulary.encode(sentences)]


def _write_tokeniser(
    rules: Mapping[str, object], folder: Path, outputs: Mapping[str, Mapping[str, Any]], labels: Labels
) -> None:
    """Write `tokenise.py`, which needs no lexgrid. `rules` are by language, and under "" for any of them."""
    shutil.copyfile(exported_tokeniser.__file__, folder / "tokenise.py")
    if _romanisers([*rules.values(), *outputs.values()]):
        shutil.copyfile(romanisers.__file__, folder / "romanisers.py")
    if any("typography" in each for each in outputs.values()):
        shutil.copyfile(typography.__file__, folder / "typography.py")
    languages = [*filter(None, rules), *outputs]
    spellings = {code.lower().replace("-", "_"): each for each in languages for code in labels.spellings(each)}
    text = {"tag": TAG, "longest": _LONGEST, "languages": rules, "outputs": outputs, "spellings": spellings}
    (folder / "text.json").write_text(json.dumps(text, indent=1), encoding="utf-8")


def _romanisers(rules: Sequence[Any]) -> list[str]:
    """The packages that these rules need."""
    latin, uroman = any(each.get("latin") for each in rules), any("uroman" in each for each in rules)
    return [package for package, is_needed in (("indic-transliteration", latin), ("uroman", uroman)) if is_needed]


def _tokens(model: TrainedModel) -> list[str]:
    return [*model.vocabulary.pieces, *tag_names(model.tags)]
