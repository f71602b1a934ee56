"""The jobs that fit a pretrained vocabulary to a fine-tuning's text, and turn that text into ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from preprocess.corpus.shards import TAG, Shard, paired_language
from preprocess.text.languages import code_language
from results_store.direction import Direction
from results_store.grouping import grouped
from results_store.storage.records import AdditionsRecord
from trainables.pretrained.naming import Naming
from trainables.pretrained.tokeniser import Tokeniser, lacking_pieces, read_tokeniser
from trainables.pretrained.tokens import PretrainedTokens

_MEASURED_PAIRS = 1000


@dataclass(frozen=True, eq=False)
class Packed:
    """A vocabulary as it is sent to a worker."""

    files: Mapping[str, bytes]
    naming: Naming

    def original(self) -> Tokeniser:
        with TemporaryDirectory() as folder:
            for name, content in self.files.items():
                Path(folder, name).write_bytes(content)
            return read_tokeniser(Path(folder))


def additions(packed: Packed, corpora: tuple[tuple[Direction, tuple[Shard, ...]], ...]) -> AdditionsRecord:
    """Add the languages and characters of these corpora that are lacking, and compare their two sides in length."""
    original, lacking, others = packed.original(), set[str](), list[Direction]()
    for direction, shards in corpora:
        for pairs in map(Shard.read, shards):
            others += _by_direction(pairs, direction)
            for lines, as_target in zip(_sides(pairs, direction), (False, True), strict=True):
                lacking |= lacking_pieces(original, set(" ".join(lines).split()), as_target=as_target)
    added = packed.naming.trained_on([direction for direction, _ in corpora]).trained_on(others).added
    added = added.model_copy(update={"pieces": sorted(lacking.union(added.pieces))})
    tokens, stretch = PretrainedTokens(original, replace(packed.naming, added=added)), dict(added.stretch)
    for direction, shards in corpora:
        sources, targets = _sides(next(filter(len, map(Shard.read, shards))).slice(0, _MEASURED_PAIRS), direction)
        read, written = tokens.spelt(sources, as_target=False), tokens.spelt(targets, as_target=True)
        stretch[f"{direction.source}>{direction.target}"] = round(sum(map(len, written)) / max(1, sum(map(len, read))))
    return added.model_copy(update={"stretch": {way: factor for way, factor in stretch.items() if factor > 1}})


def encoded(packed: Packed, direction: Direction, pairs: pa.Table) -> tuple[NDArray[np.integer], NDArray[np.int64]]:
    """The ids of each pair's two columns, end to end, and each sentence's length."""
    tokens, (sources, targets) = PretrainedTokens(packed.original(), packed.naming), _sides(pairs, direction)
    ids: dict[int, Sequence[list[int]]] = {}
    for way, rows in _by_direction(pairs, direction).items():
        read = tokens.encode([sources[row] for row in rows], way)
        written = tokens.encode_targets([targets[row] for row in rows], way)
        ids |= zip(rows, zip(*((written, read) if way.is_reversed else (read, written)), strict=True), strict=True)
    sentences = [side for row in range(len(pairs)) for side in ids[row]]
    return np.fromiter(chain(*sentences), "<u4"), np.fromiter(map(len, sentences), np.int64)


def _by_direction(pairs: pa.Table, direction: Direction) -> Mapping[Direction, list[int]]:
    """The rows of each direction, as a source under `paired_with` has another language than the target."""
    tags = pairs[TAG].to_pylist() if TAG in pairs.column_names else [""] * len(pairs)
    usual = direction.source if direction.is_reversed else direction.target
    by_language = grouped(range(len(pairs)), lambda row: code_language(paired_language(tags[row])) or usual)
    into = {Direction(direction.language, other): rows for other, rows in by_language.items()}
    return {way.reversed() if direction.is_reversed else way: rows for way, rows in into.items()}


def _sides(pairs: pa.Table, direction: Direction) -> Sequence[list[str]]:
    """What is read, and what is written."""
    return [pairs[name].to_pylist() for name in ("source", "target")][:: -1 if direction.is_reversed else 1]
