"""Reading the artifacts that training and evaluation start from."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from preprocess.shards import SHARDS
from preprocess.token_ids import IDS, OFFSETS, TokenIds
from preprocess.vocabulary import MODEL_FILE, Vocabulary
from results_store.artifact import Artifact
from trainables.model import WEIGHTS_FILE, Weights, deserialise


class Sentences(NamedTuple):
    sources: list[str]
    references: list[list[str]]


def load_sentences(artifact: Artifact) -> Sentences:
    shards = [pq.ParquetFile(pa.BufferReader(artifact.read(name))).read() for name in artifact.names(SHARDS)]
    sources, *references = (column.to_pylist() for column in pa.concat_tables(shards).columns)
    return Sentences(sources, references)


def load_vocabulary(artifact: Artifact) -> Vocabulary:
    return Vocabulary(artifact.read(MODEL_FILE))


def load_token_ids(artifact: Artifact) -> TokenIds:
    return TokenIds(artifact.checked_path(IDS), artifact.checked_path(OFFSETS))


def load_weights(artifact: Artifact) -> Weights:
    return deserialise(artifact.read(WEIGHTS_FILE))
