"""The text that benchmarks read: real with `--shared`, and otherwise generated with the same statistics.

`--shared DIR` reads these from `DIR/data`, for Hindi and likewise for Gujarati, Nepali, Marathi and Bengali:

- Debian's messages: `l10n/hi-en/train.hi.gz`, `train.en.gz`, `dev.hi`, `dev.en`, `test.hi` and `test.en`.
- NTREX's news: `ntrex/newstest2019-src.eng.txt` and `newstest2019-ref.hin.txt`.
- FLORES-200: `flores200/dev/hin_Deva.dev`, `flores200/devtest/eng_Latn.devtest` and so on.
- Seed, for `sampling` and the GPU's stages: `seed/mag_Deva.gz`, `seed/eng_Latn.gz` and so on.

Larger corpora are words of the messages and the news, drawn at their frequencies into distinct pairs.
"""

import gzip
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.support.generated_text import HELD_OUT_MESSAGES, MESSAGES, NEWS, generated_pairs
from benchmarks.support.measuring import Bench
from results_store.storage.step import Step
from results_store.storage.workspace import View
from trainables.stored import load_sentences

Source = dict[str, Path]
"""The `source` and the `target` file of a grid's source. The target is English."""

PAPER_SIZES = {"hi": 1_130_000, "ne": 105_000, "gu": 65_000}
"""1.3M pairs, in about the paper's proportions."""
_MESSAGE_SIZES = {"hi": 47_359, "gu": 52_699, "ne": 44_328, "mr": 60_538, "bn": 43_604}
_NTREX = {"hi": "hin", "gu": "guj", "ne": "nep", "mr": "mar", "bn": "ben"}
_FLORES = {"hi": "hin_Deva", "gu": "guj_Gujr", "ne": "npi_Deva", "mr": "mar_Deva", "bn": "ben_Beng"}
_COMPOUNDS, _CHUNK = 0.02, 50_000


def messages_folder(bench: Bench) -> Path:
    return bench.shared / "data/l10n" if bench.shared else bench.scratch / "messages"


def messages(bench: Bench, language: str) -> dict[str, Source]:
    """Return a corpus of software messages, by split. Most are a few words long, and many are repeated."""
    splits = {
        "train": (MESSAGES, _MESSAGE_SIZES[language], int.from_bytes(language.encode())),
        "dev": (HELD_OUT_MESSAGES, 500, 1),
        "test": (HELD_OUT_MESSAGES, 1000, 2),
    }
    corpus, folder = {}, messages_folder(bench) / f"{language}-en"
    for split, (genre, count, seed) in splits.items():
        suffix = ".gz" if split == "train" else ""
        corpus[split] = {"source": folder / f"{split}.{language}{suffix}", "target": folder / f"{split}.en{suffix}"}
        if not bench.shared:
            _write(corpus[split], generated_pairs(genre, language, count, seed))
    return corpus


def news(bench: Bench, language: str) -> Source:
    """Return about 2,000 news sentences, which are the same in every language, as NTREX's are."""
    if not bench.shared:
        return _generated_news(bench, "train", language, 1997, seed=3)
    stem = bench.shared / "data/ntrex/newstest2019"
    return {"source": Path(f"{stem}-ref.{_NTREX[language]}.txt"), "target": Path(f"{stem}-src.eng.txt")}


def held_out_news(bench: Bench, language: str) -> dict[str, Source]:
    """Return a `dev` and a `test` set of about 1,000 long sentences, as FLORES has."""
    if not bench.shared:
        seeds = {"dev": 4, "test": 5}
        return {split: _generated_news(bench, split, language, 1000, seed) for split, seed in seeds.items()}
    folder = bench.shared / "data/flores200"
    return {
        split: {"source": folder / name / f"{_FLORES[language]}.{name}", "target": folder / name / f"eng_Latn.{name}"}
        for split, name in (("dev", "dev"), ("test", "devtest"))
    }


def _generated_news(bench: Bench, split: str, language: str, count: int, seed: int) -> Source:
    stem = bench.scratch / f"news/{split}.{language}-en"
    files = {"source": Path(f"{stem}.{language}"), "target": Path(f"{stem}.en")}
    _write(files, generated_pairs(NEWS, language, count, seed))
    return files


def _write(files: Source, sides: Iterable[list[str]]) -> None:
    for path, lines in zip(files.values(), sides, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        content = "".join(f"{line}\n" for line in lines).encode()
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def write_grid(folder: Path, grid: Mapping[str, object]) -> Path:
    (path := folder / "grid.yaml").write_text(json.dumps(grid, default=str))
    return path


def shuffled_grid(bench: Bench, folder: Path, sizes: Mapping[str, int], held_out: int = 1000, **grid: Any) -> Path:
    """Write corpora of any size, as `train.gu-en.gu` and so on, and a grid that has them and the keys of `grid`.

    Their pairs are distinct: words of the news and the messages at their frequencies, and a long tail of compounds.
    """
    folder.mkdir(parents=True, exist_ok=True)
    corpora: dict[str, dict[str, object]] = {language: {} for language in sizes}
    for number, (language, size) in enumerate(sizes.items()):
        words, chance = _words(bench, language), np.random.default_rng(number)
        for split, count in {"train": size, "dev": held_out, "test": held_out}.items():
            stem, lengths = f"{split}.{language}-en", chance.lognormal(2.5, 0.55, count).clip(4, 80).astype(np.int32)
            corpora[language][split] = names = {"source": f"{stem}.{language}", "target": f"{stem}.en"}
            for side, name in names.items():
                with (folder / name).open("w", encoding="utf-8") as file:
                    for part in np.array_split(lengths, count // _CHUNK + 1):
                        file.write(_sentences(words[side], part, chance))
    return write_grid(folder, {"corpora": corpora, **grid})


def _words(bench: Bench, language: str) -> dict[str, pa.Array]:
    long, short = news(bench, language), messages(bench, language)["train"]
    return {side: pa.array(text_of(long[side]).split() * 5 + text_of(short[side]).split()) for side in long}


def text_of(path: Path) -> str:
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


def _sentences(words: pa.Array, lengths: np.ndarray, chance: np.random.Generator) -> str:
    first, second = (words.take(chance.integers(len(words), size=lengths.sum())) for _ in range(2))
    tails = pc.if_else(chance.random(len(first)) < _COMPOUNDS, second, "")
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    lines = pc.binary_join(pa.ListArray.from_arrays(offsets, pc.binary_join_element_wise(first, tails, "")), " ")
    return "\n".join([*lines.to_pylist(), ""])


def sentences_of(view: View, corpora: Iterable[Step]) -> tuple[list[str], list[str]]:
    """Return the sources and the first references of the corpora, one corpus after another."""
    texts = [load_sentences(view.get(corpus)) for corpus in corpora]
    return [line for text in texts for line in text.sources], [line for text in texts for line in text.references[0]]
