"""What a training starts from: its stream of batches, and its parent's weights."""

from collections.abc import Sequence

import torch

from preprocess.tokens.extension import origins
from preprocess.tokens.resegmenting import Resegmenter
from preprocess.tokens.vocabulary import SPECIALS, Vocabulary
from results_store.storage.workspace import View
from trainables.network.model import Weights
from trainables.steps import Training
from trainables.stored import load_token_ids, load_vocabulary, load_weights
from trainables.training.sampler import Corpus, ReversedCorpus, Sampler

_BY_TOKEN = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "decoder.output_projection.weight")


def sampler_of(step: Training, view: View, vocabulary: Vocabulary) -> Sampler:
    stored = {ids: load_token_ids(view.get(ids)) for ids in {pair.token_ids for pair in step.pairs}}
    corpora: list[Corpus] = [
        ReversedCorpus(stored[pair.token_ids], pair.output.tag) if pair.output else stored[pair.token_ids]
        for pair in step.pairs
    ]
    resegmenter = Resegmenter(vocabulary, step.sampling) if step.sampling else None
    return Sampler(corpora, step.temperature, step.train.batch_tokens, step.seed, step.examples, resegmenter)


def inherited_weights(step: Training, parent: Training, view: View, vocabulary: Vocabulary) -> Weights:
    old, tags = load_vocabulary(view.get(parent.vocabulary)), step.tags[len(parent.tags) :]
    weights = load_weights(view.get(parent))
    return with_new_rows(weights, len(old.pieces), origins(old, vocabulary), [*map(parent.tag_for, tags)])


def with_new_rows(weights: Weights, pieces: int, sources: Sequence[Sequence[int]], tags: Sequence[int]) -> Weights:
    """Grow the embeddings of a parent with so many `pieces`. A new piece gets the mean of its `sources`, or of all.

    `tags` has, for each new tag, the place of the parent's tag that it starts as.
    """

    def grown(matrix: torch.Tensor) -> torch.Tensor:
        old, old_tags = matrix[:pieces], matrix[pieces:]
        mean = old[len(SPECIALS) :].mean(0, keepdim=True)
        new = (old[list(ids)].mean(0, keepdim=True) if ids else mean for ids in sources)
        return torch.cat([old, *new, old_tags, old_tags[list(tags)]])

    return {name: grown(weight) if name in _BY_TOKEN else weight for name, weight in weights.items()}
