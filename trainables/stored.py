"""Reading the artifacts that training and evaluation start from."""

from typing import NamedTuple

from preprocess.tokens.token_ids import IDS, OFFSETS, STRETCHES, TokenIds
from preprocess.tokens.vocabulary import MODEL_FILE, Vocabulary
from results_store.errors import StoreError
from results_store.storage.artifact import Artifact
from results_store.storage.records import WEIGHTS
from results_store.studies.retention import has_weights
from results_store.studies.sentences import corpus_columns
from trainables.engines.weights import Weights, deserialise
from trainables.hardware.node_cache import open_locally


class Sentences(NamedTuple):
    sources: list[str]
    references: list[list[str]]


def load_sentences(artifact: Artifact) -> Sentences:
    sources, *references = corpus_columns(artifact)
    return Sentences(sources, references)


def load_vocabulary(artifact: Artifact) -> Vocabulary:
    return Vocabulary(artifact.read(MODEL_FILE))


def load_token_ids(artifact: Artifact) -> TokenIds:
    with open_locally(artifact, IDS) as ids, open_locally(artifact, OFFSETS) as offsets:
        return TokenIds(ids, offsets, artifact.read(STRETCHES) if artifact.names(STRETCHES) else None)


def load_weights(artifact: Artifact) -> Weights:
    if not has_weights(artifact):
        raise StoreError(
            "this model's weights were dropped; `lexgrid launch --retrain --set keep=best` trains it again"
        )
    return deserialise(artifact.read(WEIGHTS))
