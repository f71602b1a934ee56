"""Turns raw sentences into the tokens that the model in this folder reads, and the pieces that it writes into text.

python tokenise.py [LANGUAGE] [--into LANGUAGE] < source.txt > tokens.txt
python tokenise.py [LANGUAGE] [--into LANGUAGE] --undo < pieces.txt
"""

import argparse
import json
import re
import runpy
import sys
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any


def spelt(line: str, rules: dict[str, Any]) -> str:
    """Spell a line as the training text was: NFC, single spaces, plain punctuation, and in the model's script."""
    line = unicodedata.normalize("NFC", re.sub(rules["invisible"], "", line))
    line = " ".join(line.replace("\u2581", " ").split())
    if re.search(rules["punctuated"], line):
        for pattern, replacement in rules["punctuation"]:
            line = re.sub(pattern, replacement, line)
    for conversions in rules["scripts"]:
        parts = re.split(f"({'|'.join(conversions)})", unicodedata.normalize("NFC", line.strip()))
        line = "".join(conversions.get(part, part) for part in parts)
    if rules.get("latin"):
        line = " ".join(map(beside("romanisers.py")["to_latin"], line.strip().split(" ")))
    if "uroman" in rules:
        line = " ".join(
            beside("romanisers.py")["uromanised"](word, rules["uroman"]) for word in line.strip().split(" ")
        )
    return line.strip()


def restored(line: str, rules: dict[str, Any]) -> str:
    """Put a translation back into its language's own script."""
    if "letters" in rules:
        line = beside("romanisers.py")["from_latin"](line) if rules["latin"] else line
        line = unicodedata.normalize("NFC", line).translate(str.maketrans(rules["letters"]))
        for pattern, replacement in rules["mends"]:
            line = re.sub(pattern, replacement, line)
        line = unicodedata.normalize("NFC", line)
    return " ".join(line.split())


def finished(line: str, output: dict[str, Any], language: str | None) -> str:
    """Give a translation from `language` its own script, and the spelling of the trial's dev set."""
    line, styles = restored(line, output), output.get("typography")
    return beside("typography.py")["with_typography"](line, styles.get(language, styles[""])) if styles else line


@cache
def beside(name: str) -> dict[str, Any]:
    return runpy.run_path(str(Path(__file__).with_name(name)))


def request(parser: argparse.ArgumentParser) -> tuple[dict[str, Any], argparse.Namespace]:
    """Read the rules, and the command line with its languages."""
    text = json.loads(Path(__file__).with_name("text.json").read_bytes())
    outputs = text["outputs"]

    def language(code: str) -> str:
        return text["spellings"].get(code.lower().replace("-", "_"), code)

    parser.add_argument("language", nargs="?", type=language)
    first = next(iter(outputs))
    parser.add_argument("--into", type=language, choices=list(outputs), default=first, required=len(outputs) > 1)
    return text, parser.parse_args()


def main() -> None:
    import sentencepiece

    folder, parser = Path(__file__).parent, argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--undo", action="store_true")
    text, options = request(parser)
    if "model" in text:
        sys.exit("this model has a tokeniser of its own; run translate.py")
    output = text["outputs"][options.into]
    if not (rules := text["languages"].get(options.language or output["from"])) and not options.undo:
        sys.exit(f"give the language of the input: {', '.join(filter(None, text['languages']))}")
    pieces = sentencepiece.SentencePieceProcessor(model_proto=(folder / "sentencepiece.model").read_bytes())
    for line in map(bytes.decode, sys.stdin.buffer):
        if options.undo:
            ids = pieces.piece_to_id(line.split())
            line = pieces.decode([each for each in ids if each > pieces.unk_id()]) or ""
            answer = finished(line, output, options.language)
        else:
            ids = pieces.encode(spelt(line, rules))[: text["longest"]]
            answer = " ".join([output["tag"], *map(pieces.id_to_piece, ids)])
        sys.stdout.buffer.write(answer.encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
