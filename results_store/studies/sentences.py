"""The text of stored corpora, and the sentences that a translation is of."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from preprocess.text.normalisation import first_references
from results_store.direction import Direction
from results_store.storage.artifact import Artifact
from results_store.storage.step import Step, members

SHARDS = "shards"
_NO_TEXT = {"weight", "tag"}


def has_text(corpus: Artifact) -> bool:
    """Whether the shards are there. A bundle, or a workspace copied without its corpora, has only the manifest."""
    return all(map(corpus.folder.has, corpus.names(SHARDS)[:1]))


def corpus_table(corpus: Artifact, shard: str) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(corpus.read(shard))).read()


def corpus_tables(corpus: Artifact) -> Iterator[pa.Table]:
    """Read a shard at a time. The columns are the source, the target, and further references or `_NO_TEXT`."""
    return (corpus_table(corpus, name) for name in corpus.names(SHARDS))


def corpus_columns(corpus: Artifact) -> list[list[str]]:
    """The sources, the targets, and any further references."""
    tables = (table.drop_columns([*_NO_TEXT & {*table.column_names}]) for table in corpus_tables(corpus))
    return [column.to_pylist() for column in pa.concat_tables(tables).columns]


def given_set(translation: Step) -> Step:
    """The dev or test set as it was given, before any normalisation or change of script."""
    step = members(translation.inputs()["sentences"])[0]
    while "staged" not in (inputs := step.inputs()):
        step = members(next(iter(inputs.values())))[0]
    return members(inputs["staged"])[0]


def given_sources(given: Artifact, direction: Direction) -> list[str]:
    sources, *targets = corpus_columns(given)
    return first_references(targets) if direction.is_reversed else sources
