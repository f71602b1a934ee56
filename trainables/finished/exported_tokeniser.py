"""Turns raw sentences into the tokens that the model in this folder reads. It needs only `sentencepiece`.

python tokenise.py [LANGUAGE] < source.txt > tokens.txt
"""

import json
import re
import sys
import unicodedata
from pathlib import Path
from typing import Any

import sentencepiece


def spelt(line: str, rules: dict[str, Any]) -> str:
    """As the training text was: NFC, single spaces, plain punctuation, and in the model's script."""
    line = unicodedata.normalize("NFC", re.sub(rules["invisible"], "", line))
    line = " ".join(line.replace("\u2581", " ").split())
    if re.search(rules["punctuated"], line):
        for pattern, replacement in rules["punctuation"]:
            line = re.sub(pattern, replacement, line)
    for conversions in rules["scripts"]:
        parts = re.split(f"({'|'.join(conversions)})", unicodedata.normalize("NFC", line.strip()))
        line = "".join(conversions.get(part, part) for part in parts)
    return line.strip()


def main() -> None:
    folder, language = Path(__file__).parent, "".join(sys.argv[1:])
    text = json.loads((folder / "text.json").read_bytes())
    if language not in text["languages"]:
        sys.exit(f"give the language of the input: {', '.join(filter(None, text['languages']))}")
    pieces = sentencepiece.SentencePieceProcessor(model_proto=(folder / "sentencepiece.model").read_bytes())
    for line in sys.stdin.buffer:
        ids = pieces.encode(spelt(line.decode(), text["languages"][language]))[: text["longest"]]
        sys.stdout.buffer.write(" ".join([text["tag"], *map(pieces.id_to_piece, ids)]).encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
