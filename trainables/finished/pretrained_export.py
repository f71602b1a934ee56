"""A pretrained or fine-tuned model as a folder that translates without lexgrid."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from preprocess.text.language_names import Labels
from results_store.direction import Direction
from results_store.storage.step import PRETRAINED, Step
from results_store.storage.workspace import View
from trainables.engines.pairs import SOURCE_MARKS, TARGET_MARKS
from trainables.finished import exported_translator
from trainables.finished.export import Spelling, search_note, write_spelling
from trainables.hardware.device import CPU, Device
from trainables.pretrained.export import write_for_ctranslate2, write_for_transformers, write_tokeniser
from trainables.pretrained.loading import load_pretrained
from trainables.pretrained.naming import OPUS
from trainables.pretrained.tokens import NO_TAG, PretrainedTokens
from trainables.settings import DecodeSettings


def export_pretrained(
    view: View,
    model: Step,
    form: str,
    decode: DecodeSettings,
    spelling: Spelling,
    directions: Sequence[Direction],
    folder: Path,
) -> None:
    engine = load_pretrained(view, model, Device(CPU, "fp32"))
    tokens, outputs = engine.tokens, {}
    facts = _facts(tokens, decode)
    if form == "transformers":
        write_for_transformers(engine, decode, {tokens.tag(each, 0) for each in directions}, folder)
    else:
        write_for_ctranslate2(engine, folder)
        facts["ctranslate2"] = _ctranslate2_options(tokens, decode)
    for language, output in spelling.outputs.items():
        ways = {each.source: _way(tokens, each) for each in directions if each.target == language}
        outputs[language] = {**output, "ways": ways, "from": next(iter(ways)) if len(ways) == 1 else ""}
    write_tokeniser(tokens, folder)
    write_spelling(spelling._replace(outputs=outputs), tokens.positions - SOURCE_MARKS, {"model": facts}, folder)
    shutil.copyfile(exported_translator.__file__, folder / "translate.py")
    text = _readme(tokens, form, spelling, directions, is_tuned=model.kind != PRETRAINED)
    (folder / "README.md").write_text(text + search_note(decode, "mbr"), encoding="utf-8")


def source_tokens(tokens: PretrainedTokens, sentences: list[str], direction: Direction) -> list[str]:
    """What the exported model reads for each sentence. A byte that does not print is shown as in `<0x20>`."""

    def shown(token: str) -> str:
        is_invisible = len(token) == 1 and ord(token) < 256 and (token == " " or not token.isprintable())
        return f"<0x{ord(token):02X}>" if is_invisible else token

    longest, end = tokens.positions - SOURCE_MARKS, tokens.specials.end
    encoded = ([*ids[:longest], end] if ids else [] for ids in tokens.encode(sentences, direction))
    return [" ".join(shown(tokens.pieces[each]) for each in ids) for ids in encoded]


def _facts(tokens: PretrainedTokens, decode: DecodeSettings) -> dict[str, Any]:
    """What `translate.py` needs in order to leave out what is no text, and to limit a translation's length."""
    return {
        "tokens": len(tokens.pieces),
        "language_ids": tokens.language_ids,
        "ratio": min(decode.max_length_ratio, tokens.positions),
        "extra": decode.max_length_extra,
        "longest": tokens.positions - TARGET_MARKS,
    }


def _ctranslate2_options(tokens: PretrainedTokens, decode: DecodeSettings) -> Mapping[str, Any]:
    """OPUS-MT has no padding there."""
    return {
        "beam_size": decode.beam,
        "length_penalty": decode.length_penalty,
        "no_repeat_ngram_size": decode.no_repeat,
        "suppress_sequences": None if tokens.naming.pin.family == OPUS else [[tokens.tokeniser.pad_token]],
    }


def _way(tokens: PretrainedTokens, direction: Direction) -> Mapping[str, Any]:
    """The ids that start each side, and the factor on the length limit."""
    first = [] if (tag := tokens.tag(direction, 0)) == NO_TAG else [tag]
    return {"source": tokens.source_start(direction), "target": first, "stretch": tokens.stretch(direction)}


def _readme(
    tokens: PretrainedTokens, form: str, spelling: Spelling, directions: Sequence[Direction], *, is_tuned: bool
) -> str:
    pin, labels, first = tokens.naming.pin, spelling.labels, directions[0]
    command = f"python translate.py {labels.code(first.source)} --into {labels.code(first.target)}"
    origin = f"`{pin.name}` at revision `{pin.commit}`" if pin.name else f"a model of the {pin.family} family"
    needs = spelling.packages("transformers", "torch" if form == "transformers" else form)
    loads = "`AutoModelForSeq2SeqLM`" if form == "transformers" else "`ctranslate2.Translator`"
    forces = "forced_bos_token_id" if form == "transformers" else "target_prefix"
    return (
        f"# A model for {form}\n\n"
        f"This is {origin}, {'fine-tuned' if is_tuned else 'as it was published'}. That model's licence applies.\n\n"
        f"`translate.py` takes a raw sentence on each line, and needs only these Python packages: {needs}. "
        "In this folder:\n\n"
        f"```sh\n{command} < source.txt\n```\n\n"
        "## In your own program\n\n"
        f"Load this folder with {loads} and `AutoTokenizer`. The model reads {spelling.description}. "
        "`spelt` in `tokenise.py` makes that, and `finished` gives a translation its own script and spelling. "
        "Tokenise with `add_special_tokens=False`, put the start below before the tokens, and `</s>` after them. "
        f"Where a token must be written first, give it as `{forces}`.\n\n"
        "| from | into | the source starts with | written first |\n| --- | --- | --- | --- |\n"
    ) + "".join(_row(tokens, each, labels) for each in directions)


def _row(tokens: PretrainedTokens, direction: Direction, labels: Labels) -> str:
    starts = (json.dumps(each, ensure_ascii=False).replace("|", r"\|") for each in tokens.naming.start(direction))
    cells = [labels.code(direction.source), labels.code(direction.target)]
    return "| " + " | ".join([*cells, *("nothing" if each == '""' else f"`{each}`" for each in starts)]) + " |\n"
