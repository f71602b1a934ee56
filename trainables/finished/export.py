"""A trained model as files that other tools load."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from preprocess.text import romanisers, typography
from preprocess.text.language_names import Labels
from preprocess.tokens.vocabulary import MODEL_FILE
from trainables.engines.engine import TAG, Blueprint, ScratchEngine
from trainables.engines.pairs import SOURCE_MARKS
from trainables.finished import exported_tokeniser
from trainables.settings import MAX_POSITIONS, DecodeSettings

LONGEST_SOURCE = MAX_POSITIONS - SOURCE_MARKS


def export_model(
    engine: ScratchEngine,
    form: str,
    decode: DecodeSettings,
    rules: Mapping[str, object],
    outputs: Mapping[str, Mapping[str, Any]],
    labels: Labels,
    description: str,
    folder: Path,
) -> None:
    """Export with a README. `rules` are as for `_write_tokeniser`, and `outputs` are by the language written."""
    model, tags = engine.blueprint, engine.blueprint.tags
    is_respelt = any("typography" in each for each in outputs.values())
    as_pieces = bool(model.languages) or model.vocabulary.has_bytes or is_respelt
    folder.mkdir(parents=True, exist_ok=True)
    command = engine.export(form, decode, folder, as_pieces)
    (folder / MODEL_FILE).write_bytes(model.vocabulary.model)
    tagged = {name: {**each, "tag": tags[each["tag"]]} for name, each in outputs.items()}
    _write_tokeniser(rules, folder, tagged, labels)
    language, first = next(iter(outputs.items()))
    into = f" --into {labels.code(language)}" if model.languages else ""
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
    if lacking := " and ".join(f"`decode.{name}`" for name in ("mbr", "no_repeat") if getattr(decode, name)):
        text += f"\nThe trial has {lacking}. This is plain beam search, and so gives other translations than its own.\n"
    (folder / "README.md").write_text(text, encoding="utf-8")


def source_tokens(blueprint: Blueprint, sentences: list[str], tag: int) -> list[str]:
    """What the exported model reads for each sentence, which is normalised and in the model's script."""
    start, pieces, encoded = blueprint.tags[tag], blueprint.vocabulary.pieces, blueprint.vocabulary.encode(sentences)
    return [" ".join([start, *(pieces[each] for each in ids[:LONGEST_SOURCE])]) for ids in encoded]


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
    text = {"tag": TAG, "longest": LONGEST_SOURCE, "languages": rules, "outputs": outputs, "spellings": spellings}
    (folder / "text.json").write_text(json.dumps(text, indent=1), encoding="utf-8")


def _romanisers(rules: Sequence[Any]) -> list[str]:
    """The packages that these rules need."""
    latin, uroman = any(each.get("latin") for each in rules), any("uroman" in each for each in rules)
    return [package for package, is_needed in (("indic-transliteration", latin), ("uroman", uroman)) if is_needed]
