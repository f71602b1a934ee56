"""The baseline's text steps, a line at a time, with sacremoses, IndicNLP and SentencePiece. See whole_grid.sh."""

import gzip
import random
import sys
from pathlib import Path

import sentencepiece
from indicnlp.transliterate.unicode_transliterate import UnicodeIndicTransliterator
from sacremoses import MosesPunctNormalizer


def clean(language: str, split: str, source: str, target: str, folder: str) -> None:
    """Write `SPLIT.LANGUAGE.original`, `.devanagari` and `.en`."""
    sides = [
        map(MosesPunctNormalizer(code).normalize, _lines(file)) for code, file in ((language, source), ("en", target))
    ]
    pairs = list(zip(*sides, strict=True))
    if split == "train":
        pairs = [pair for pair in dict.fromkeys(pairs) if all(0 < len(side.split()) <= 100 for side in pair)]
    original = [text for text, _ in pairs]
    moved = (
        UnicodeIndicTransliterator.transliterate(text, "gu", "hi") if language == "gu" else text for text in original
    )
    for name, lines in {"original": original, "devanagari": list(moved), "en": [text for _, text in pairs]}.items():
        _write(Path(folder, f"{split}.{language}.{name}"), lines)


def learn(languages: str, script: str, size: str, temperature: str, cleaned: str, folder: str) -> None:
    """Sample the training pairs into `train.raw.src` and `.tgt`, and learn a vocabulary on them."""
    corpora = [
        list(zip(*(_lines(f"{cleaned}/train.{language}.{side}") for side in (script, "en")), strict=True))
        for language in languages.split("+")
    ]
    weights, total = [len(corpus) ** (1 / float(temperature)) for corpus in corpora], sum(map(len, corpora))
    pairs = []
    for corpus, weight in zip(corpora, weights, strict=True):
        copies, rest = divmod(round(total * weight / sum(weights)), len(corpus))
        pairs += corpus * copies + random.Random(0).sample(corpus, rest)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, side in enumerate(("src", "tgt")):
        _write(Path(folder, f"train.raw.{side}"), [pair[number] for pair in pairs])
    kind = {"model_type": "char"} if size == "char" else {"model_type": "bpe", "vocab_size": int(size)}
    text = f"{folder}/train.raw.src,{folder}/train.raw.tgt"
    options = {"character_coverage": 1.0, "hard_vocab_limit": False, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(input=text, model_prefix=f"{folder}/pieces", **kind, **options)


def encode(folder: str, *files: str) -> None:
    """`files` are an input, its output, the next input, and so on."""
    model = sentencepiece.SentencePieceProcessor(f"{folder}/pieces.model")
    for raw, out in zip(files[::2], files[1::2], strict=True):
        _write(Path(folder, out), [" ".join(model.encode(line, out_type=str)) for line in _lines(raw)])


def _lines(file: str) -> list[str]:
    content = Path(file).read_bytes()
    return (gzip.decompress(content) if file.endswith(".gz") else content).decode().split("\n")[:-1]


def _write(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
