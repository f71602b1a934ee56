"""The jobs that fit a pretrained vocabulary to a fine-tuning's text, and turn that text into ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from preprocess.corpus.shards import Shard
from results_store.direction import Direction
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
    """Add the characters of these corpora that are lacking, and measure how their two sides compare in length."""
    original, added, lacking = packed.original(), packed.naming.added, set[str]()
    for direction, shards in corpora:
        for shard in shards:
            for lines, as_target in zip(_sides(shard.read(), direction), (False, True), strict=True):
                lacking |= lacking_pieces(original, set(" ".join(lines).split()), as_target=as_target)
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
    columns = [tokens.encode(sources, direction), tokens.encode_targets(targets, direction)]
    sentences = [*chain(*zip(*(columns[::-1] if direction.is_reversed else columns), strict=True))]
    return np.fromiter(chain(*sentences), "<u4"), np.fromiter(map(len, sentences), np.int64)


def _sides(pairs: pa.Table, direction: Direction) -> Sequence[list[str]]:
    """What is read, and what is written."""
    return [pairs[name].to_pylist() for name in ("source", "target")][:: -1 if direction.is_reversed else 1]
