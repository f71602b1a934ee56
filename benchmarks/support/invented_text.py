"""Seeded corpora of distinct pairs, of any size: real words at their real frequencies, and a long tail of compounds."""

import gzip
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PAPER_SIZES = {"hi": 1_130_000, "ne": 105_000, "gu": 65_000}
"""1.3M pairs, in about the paper's proportions."""
_NTREX = {"hi": "ref.hin", "ne": "ref.nep", "gu": "ref.guj", "mr": "ref.mar", "bn": "ref.ben", "en": "src.eng"}
_COMPOUNDS, _CHUNK = 0.02, 50_000


def write_grid(shared: Path, folder: Path, sizes: Mapping[str, int], held_out: int = 1000, **grid: Any) -> Path:
    """Write the corpora, as `train.gu-en.gu` and so on, and a grid that has them and the keys of `grid`."""
    folder.mkdir(parents=True, exist_ok=True)
    corpora: dict[str, dict[str, object]] = {language: {} for language in sizes}
    for number, (language, size) in enumerate(sizes.items()):
        words, chance = (
            {side: _words(shared, language, side) for side in (language, "en")},
            np.random.default_rng(number),
        )
        for split, count in {"train": size, "dev": held_out, "test": held_out}.items():
            stem, lengths = f"{split}.{language}-en", chance.lognormal(2.5, 0.55, count).clip(4, 80).astype(np.int32)
            for side in words:
                with (folder / f"{stem}.{side}").open("w", encoding="utf-8") as file:
                    for part in np.array_split(lengths, count // _CHUNK + 1):
                        file.write(_sentences(words[side], part, chance))
            corpora[language][split] = {"source": f"{stem}.{language}", "target": f"{stem}.en"}
    (path := folder / "grid.yaml").write_text(json.dumps({"corpora": corpora, **grid}))
    return path


def _words(shared: Path, language: str, side: str) -> pa.Array:
    news = (shared / f"data/ntrex/newstest2019-{_NTREX[side]}.txt").read_text(encoding="utf-8")
    messages = gzip.decompress((shared / f"data/l10n/{language}-en/train.{side}.gz").read_bytes()).decode()
    return pa.array(news.split() * 5 + messages.split())


def _sentences(words: pa.Array, lengths: np.ndarray, chance: np.random.Generator) -> str:
    first, second = (words.take(chance.integers(len(words), size=lengths.sum())) for _ in range(2))
    tails = pc.if_else(chance.random(len(first)) < _COMPOUNDS, second, "")
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    lines = pc.binary_join(pa.ListArray.from_arrays(offsets, pc.binary_join_element_wise(first, tails, "")), " ")
    return "\n".join([*lines.to_pylist(), ""])
