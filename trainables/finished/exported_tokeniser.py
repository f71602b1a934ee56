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

import sentencepiece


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


@cache
def beside(name: str) -> dict[str, Any]:
    return runpy.run_path(str(Path(__file__).with_name(name)))


def main() -> None:
    folder, parser = Path(__file__).parent, argparse.ArgumentParser(usage=__doc__)
    text = json.loads((folder / "text.json").read_bytes())
    outputs = text["outputs"]

    def language(code: str) -> str:
        return text["spellings"].get(code.lower().replace("-", "_"), code)

    parser.add_argument("language", nargs="?", type=language)
    first = next(iter(outputs))
    parser.add_argument("--into", type=language, choices=list(outputs), default=first, required=len(outputs) > 1)
    parser.add_argument("--undo", action="store_true")
    options = parser.parse_args()
    output = outputs[options.into]
    if not (rules := text["languages"].get(options.language or output["from"])) and not options.undo:
        sys.exit(f"give the language of the input: {', '.join(filter(None, text['languages']))}")
    pieces = sentencepiece.SentencePieceProcessor(model_proto=(folder / "sentencepiece.model").read_bytes())
    for line in map(bytes.decode, sys.stdin.buffer):
        if options.undo:
            ids = pieces.piece_to_id(line.split())
            answer = restored(pieces.decode([each for each in ids if each > pieces.unk_id()]) or "", output)
            if styles := output.get("typography"):
                answer = beside("typography.py")["with_typography"](answer, styles.get(options.language, styles[""]))
        else:
            ids = pieces.encode(spelt(line, rules))[: text["longest"]]
            answer = " ".join([output["tag"], *map(pieces.id_to_piece, ids)])
        sys.stdout.buffer.write(answer.encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
