"""What a training starts from: its stream of batches, and its parent's weights."""

from preprocess.tokens.extension import origins
from preprocess.tokens.resegmenting import Resegmenter
from preprocess.tokens.vocabulary import Vocabulary
from results_store.storage.workspace import View
from trainables.network.inheritance import with_new_rows
from trainables.network.model import Weights
from trainables.steps import Training
from trainables.stored import load_token_ids, load_vocabulary, load_weights
from trainables.training.sampler import Corpus, Outward, Sampler


def sampler_of(step: Training, view: View, vocabulary: Vocabulary) -> Sampler:
    stored = {ids: load_token_ids(view.get(ids)) for ids in {pair.token_ids for pair in step.pairs}}
    corpora: list[Corpus] = [
        Outward(stored[pair.token_ids], pair.output.tag) if pair.output else stored[pair.token_ids]
        for pair in step.pairs
    ]
    resegmenter = Resegmenter(vocabulary, step.sampling) if step.sampling else None
    return Sampler(corpora, step.temperature, step.train.batch_tokens, step.seed, step.examples, resegmenter)


def inherited_weights(step: Training, parent: Training, view: View, vocabulary: Vocabulary) -> Weights:
    old, tags = load_vocabulary(view.get(parent.vocabulary)), step.tags[len(parent.tags) :]
    weights = load_weights(view.get(parent))
    return with_new_rows(weights, len(old.pieces), origins(old, vocabulary), [*map(parent.tag_for, tags)])
