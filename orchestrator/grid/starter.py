"""The text of a first grid."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from preprocess.ingest.discovery import Found
from preprocess.text.scripts import changes
from results_store.grouping import grouped

SCHEMA_FILE = "grid.schema.json"
_EXAMPLE = """\
  # Replace these names, which come with lexgrid, by your own files, such as
  #   train: {file: pairs.tsv, columns: [1, 2]}
  #   holdout: {dev: 500, test: 1000}
  gu: {train: {builtin: names}, dev: {builtin: names}, test: {builtin: names}}
  hi: {train: {builtin: names}, dev: {builtin: names}, test: {builtin: names}}"""
_SETTINGS = """
seeds: [1, 2]  # with one, nothing is known of the variance between seeds

# A small model, for a laptop. Without these two lines you get the paper's, which needs a GPU.
model: {layers: 2, dim: 128, ffn: 512, heads: 4, dropout: 0.1, share_embeddings: true}
train: {lr: 3e-3, warmup: 300, accumulate: 1, label_smoothing: 0.1, validate_every: 250, patience: 3, max_updates: 1500}

experiments:  # each has a trial for every seed and every combination of its grid"""


def starter_grid(found: Sequence[Found], target: str, folder: Path) -> str:
    """With paths from `folder`. With nothing found, it trains on built-in names."""
    corpora = grouped(found, lambda each: each.language)
    pairs = min((sum(each.pairs for each in own if _trains(each, own)) for own in corpora.values()), default=0)
    vocab, languages = "char" if pairs < 2000 else "1k" if pairs < 20_000 else "4k", list(corpora) or ["gu", "hi"]
    moves = any(changes("devanagari", language) for language in languages)
    axes = f"script: [original{', devanagari' * moves}], vocab: [{vocab}]"
    lines = [
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
        f"target: {target}",
        "corpora:  # by source language; paths are from this file's folder",
        *([line for own in corpora.values() for line in _corpus(own, folder)] or [_EXAMPLE]),
        *["bleu: {tokenize: char}  # names are too short to count words"] * (not found),
        _SETTINGS,
        *_experiment("bilingual", languages, axes),
        *_experiment("multilingual", languages, f"{axes}, temperature: [1.5]") * (len(languages) > 1),
    ]
    return "\n".join([*lines, ""])


def _experiment(kind: str, languages: list[str], axes: str) -> list[str]:
    return [f"  {kind}:", f"    kind: {kind}", f"    languages: [{', '.join(languages)}]", f"    grid: {{{axes}}}"]


def _trains(source: Found, own: list[Found]) -> bool:
    """Where nothing is named as training data, all of it is."""
    return source.split == "train" or all(each.split != "train" for each in own)


def _corpus(own: list[Found], folder: Path) -> Iterator[str]:
    train = [each for each in own if _trains(each, own)]
    dev, test = ([each for each in own if each.split == split and each not in train] for split in ("dev", "test"))
    yield f"  {own[0].language}:" + "  # guessed from the script; correct it if need be" * own[0].by_script
    yield "    train:"
    yield from (f"      - {_flow(each, folder)}" for each in train)
    used = dev[:1] + test[:1] if dev and test else []
    yield from (f"    {each.split}: {_flow(each, folder)}" for each in used)
    if not used:
        pairs = sum(each.pairs for each in train)
        sizes = f"dev: {max(1, min(500, pairs // 20))}, test: {max(1, min(1000, pairs // 10))}"
        yield f"    holdout: {{{sizes}}}  # split off train; or give dev and test"
    yield from (f"    # unused {each.split}: {_flow(each, folder)}" for each in dev + test if each not in used)


def _flow(found: Found, folder: Path) -> str:
    def written(value: object) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(written, value))}]"
        is_plain = re.fullmatch(r"(?!(?i:true|false|null)$)(\.\./)*[A-Za-z][\w./-]*", str(value))
        return str(value) if is_plain else json.dumps(value, ensure_ascii=False)

    source = {key: value if key == "columns" else os.path.relpath(value, folder) for key, value in found.source.items()}
    return f"{{{', '.join(f'{key}: {written(value)}' for key, value in source.items())}}}"
