"""A trained model as files that other tools load."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from preprocess.text import romanisers, typography
from preprocess.text.language_names import Labels
from preprocess.tokens.vocabulary import MODEL_FILE
from trainables.engines.engine import TAG, Blueprint, ScratchEngine
from trainables.engines.pairs import SOURCE_MARKS
from trainables.finished import exported_tokeniser
from trainables.settings import MAX_POSITIONS, DecodeSettings

LONGEST_SOURCE = MAX_POSITIONS - SOURCE_MARKS


class Spelling(NamedTuple):
    """How a trial's text is spelt for its model, and how its translations are restored."""

    rules: Mapping[str, Any]
    """By the language read, and under "" for any of them."""
    outputs: Mapping[str, Mapping[str, Any]]
    """By the language written."""
    labels: Labels
    description: str

    @property
    def romanisers(self) -> list[str]:
        """The packages that its rules need."""
        rules = [*self.rules.values(), *self.outputs.values()]
        latin, uroman = any(each.get("latin") for each in rules), any("uroman" in each for each in rules)
        return [package for package, is_needed in (("indic-transliteration", latin), ("uroman", uroman)) if is_needed]

    def packages(self, *others: str) -> str:
        return ", ".join(f"`{name}`" for name in [*others, "sentencepiece", *self.romanisers])


def export_model(engine: ScratchEngine, form: str, decode: DecodeSettings, spelling: Spelling, folder: Path) -> None:
    """Export a model that was trained from scratch, with a README."""
    model, tags, (rules, outputs, labels, description) = engine.blueprint, engine.blueprint.tags, spelling
    is_respelt = any("typography" in each for each in outputs.values())
    as_pieces = bool(model.languages) or model.vocabulary.has_bytes or is_respelt
    command = engine.export(form, decode, folder, as_pieces)
    (folder / MODEL_FILE).write_bytes(model.vocabulary.model)
    tagged = {name: {**each, "tag": tags[each["tag"]]} for name, each in outputs.items()}
    write_spelling(spelling._replace(outputs=tagged), LONGEST_SOURCE, {"tag": TAG}, folder)
    language, first = next(iter(outputs.items()))
    into = f" --into {labels.code(language)}" if model.languages else ""
    tokenise = f"python tokenise.py {labels.code(first['from'] or next(iter(rules)))}".strip() + into
    starts = ", ".join(f"`{tags[each['tag']]}` to write {labels.code(name)}" for name, each in outputs.items())
    text = (
        f"# A model for {form}\n\n"
        f"It reads a tag ({starts}), and then the pieces that `sentencepiece.model` gives for {description}. "
        f"`tokenise.py` does all that, and needs only these Python packages: {spelling.packages()}. "
        f"It takes the language of the input ({', '.join(map(labels.code, filter(None, rules)))}) as an argument. "
        "In this folder:\n\n"
        f"```sh\n{tokenise} < source.txt > tokens.txt\n```\n\nThen:\n\n```sh\n{command}\n```\n"
    )
    if as_pieces:
        undo = f"{tokenise} --undo < pieces.txt"
        text += f"\nLast, turn the pieces into text in the language's own script and spelling:\n\n```sh\n{undo}\n```\n"
    (folder / "README.md").write_text(text + search_note(decode, "mbr", "no_repeat"), encoding="utf-8")


def search_note(decode: DecodeSettings, *lacking: str) -> str:
    """Say which of these settings the trial has, and the export lacks."""
    if not (names := " and ".join(f"`decode.{name}`" for name in lacking if getattr(decode, name))):
        return ""
    return f"\nThe trial has {names}. This is plain beam search, and so gives other translations than its own.\n"


def source_tokens(blueprint: Blueprint, sentences: list[str], tag: int) -> list[str]:
    """What the exported model reads for each sentence, which is normalised and in the model's script."""
    start, pieces, encoded = blueprint.tags[tag], blueprint.vocabulary.pieces, blueprint.vocabulary.encode(sentences)
    return [" ".join([start, *(pieces[each] for each in ids[:LONGEST_SOURCE])]) for ids in encoded]


def write_spelling(spelling: Spelling, longest: int, more: Mapping[str, object], folder: Path) -> None:
    """Write `tokenise.py`, which needs no lexgrid, and its rules with `more` beside them."""
    rules, outputs, labels, _ = spelling
    shutil.copyfile(exported_tokeniser.__file__, folder / "tokenise.py")
    if spelling.romanisers:
        shutil.copyfile(romanisers.__file__, folder / "romanisers.py")
    if any("typography" in each for each in outputs.values()):
        shutil.copyfile(typography.__file__, folder / "typography.py")
    languages = [*filter(None, rules), *outputs]
    spellings = {code.lower().replace("-", "_"): each for each in languages for code in labels.spellings(each)}
    text = {**more, "longest": longest, "languages": rules, "outputs": outputs, "spellings": spellings}
    (folder / "text.json").write_text(json.dumps(text, indent=1), encoding="utf-8")
