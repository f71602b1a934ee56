"""Learning vocabularies from temperature-weighted words. One BPE training serves every size."""

import io
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import sentencepiece as spm

from preprocess.corpus.shards import Shard
from preprocess.errors import DataError
from preprocess.tokens.sampling import temperature_shares
from preprocess.tokens.vocabulary import BOS, BYTES, EOS, PAD, SPACE, SPECIALS, UNK, Vocabulary
from preprocess.tokens.words import add_counts
from preprocess.work import Work, job

_RESOLUTION = 100  # SentencePiece takes whole counts, so weights are kept to a hundredth
_LONGEST_WORD = 1000  # in characters; SentencePiece skips longer lines
_RANGE_SEARCHED = 64_000
_AUTO_MOST = 32_000


class CountedCorpus(NamedTuple):
    words: tuple[Shard, ...]
    pairs: int


class Inventory(NamedTuple):
    merges: list[str]
    """The pieces of several characters, best first."""
    characters: list[str]
    scores: Mapping[str, float] | None = None
    """The log probability of each piece, in a unigram model."""


@dataclass(frozen=True)
class VocabularyRecipe:
    size: int | str
    temperature: float
    byte_fallback: bool
    unigram: bool
    auto_factor: int


def train_vocabulary(corpora: Sequence[CountedCorpus], recipe: VocabularyRecipe, largest: int) -> Work[Vocabulary]:
    """`largest` is the largest size that anyone wants of this text: BPE vocabularies that agree on it share a job."""
    size, byte_fallback = recipe.size, recipe.byte_fallback
    if size == "bytes":
        return Vocabulary(sentencepiece_model({SPACE: 0}, "CHAR", byte_fallback=True))
    unigram, reserved = recipe.unigram and size != "char", len(BYTES) if byte_fallback else 0
    learn = partial(job, _learn, tuple(corpora), recipe.temperature, unigram, recipe.auto_factor)
    if size == "auto":
        (inventory,) = yield [learn(None)]
        return _assembled(inventory, len(inventory.merges), byte_fallback)
    (inventory,) = yield [learn(int(size) - reserved if unigram else largest)]
    smallest = len(SPECIALS) + reserved + len(inventory.characters)
    merges = size - smallest if isinstance(size, int) else 0
    if not 0 <= merges <= len(inventory.merges):
        (inventory,) = yield [learn(max(largest, _RANGE_SEARCHED))]
        most = smallest + len(inventory.merges)
        upper = f"{most} or more" if most >= max(largest, _RANGE_SEARCHED) else most
        raise DataError(
            f"this text cannot give a vocabulary of {size}; choose from {smallest} to {upper}, or char, or auto"
        )
    return _assembled(inventory, merges, byte_fallback)


def weighted_words(corpora: Sequence[CountedCorpus], temperature: float) -> pa.Table:
    """The counts that sampling pairs at this temperature gives on average, without the noise of drawing them."""
    sizes = [corpus.pairs for corpus in corpora]
    tables = []
    for corpus, share in zip(corpora, temperature_shares(sizes, temperature), strict=True):
        weight = _RESOLUTION * share * sum(sizes) / corpus.pairs
        for shard in corpus.words:
            words = shard.read()
            counts = np.rint(words["count"].to_numpy() * weight).astype(np.int64).clip(min=1)
            tables.append(pa.table({"word": words["word"], "count": counts}))
    return add_counts(tables).sort_by("word")


def _learn(
    corpora: Sequence[CountedCorpus], temperature: float, unigram: bool, factor: int, size: int | None
) -> Inventory:
    """Without a `size`, the number of merges is `factor` times the root of the number of words."""
    table = weighted_words(corpora, temperature)
    words = dict(zip(table["word"].to_pylist(), table["count"].to_pylist(), strict=True))
    characters = characters_of(words)
    if size is None:
        merges = round(factor * math.sqrt(sum(words.values()) / _RESOLUTION))
        size = len(SPECIALS) + len(characters) + min(merges, _AUTO_MOST)
    if unigram:  # it drops a piece that is expected under half a time, and so needs counts at their true scale
        words = {word: max(1, round(count / _RESOLUTION)) for word, count in words.items()}
    return learn_pieces(words, characters, size, unigram=unigram)


def characters_of(words: Mapping[str, int]) -> list[str]:
    """All the characters, commonest first. SentencePiece counts in single precision, and would lose rare ones."""
    frequency: Counter[str] = Counter()
    for word, count in words.items():
        for character in SPACE + word:
            frequency[character] += count
    return sorted(frequency, key=lambda character: (-frequency[character], character))


def learn_pieces(words: Mapping[str, int], characters: list[str], size: int, *, unigram: bool) -> Inventory:
    """Learn as many pieces as the words give, up to a vocabulary of `size`."""
    if (room := size - len(SPECIALS) - len(characters)) <= 0:
        return Inventory([], characters)
    model = io.BytesIO()
    spm.SentencePieceTrainer.train(
        sentence_iterator=(f"{word[:_LONGEST_WORD]}\t{count}" for word, count in words.items()),
        model_writer=model,
        input_format="tsv",
        model_type="unigram" if unigram else "bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        bos_id=BOS,
        pad_id=PAD,
        eos_id=EOS,
        unk_id=UNK,
        num_threads=1,
        minloglevel=2,
    )
    learnt = Vocabulary(model.getvalue()).text_pieces
    merges, lowest = [piece for piece in learnt if len(piece) > 1][:room], min(learnt.values())
    return Inventory(merges, characters, dict.fromkeys(characters, lowest) | learnt if unigram else None)


def _assembled(inventory: Inventory, merges: int, byte_fallback: bool) -> Vocabulary:
    """A smaller BPE model is the first merges and all the characters of a larger one."""
    pieces, known = [*inventory.merges[:merges], *inventory.characters], inventory.scores
    scores = {piece: known[piece] if known else -rank for rank, piece in enumerate(pieces)}
    kind = "CHAR" if not merges else "UNIGRAM" if known else "BPE"
    return Vocabulary(sentencepiece_model(scores, kind, byte_fallback=byte_fallback))


def sentencepiece_model(scores: Mapping[str, float], kind: str, *, byte_fallback: bool) -> bytes:
    """Build a model of these pieces, in this order. `kind` is BPE, UNIGRAM or CHAR."""
    from sentencepiece import sentencepiece_model_pb2 as proto

    model = proto.ModelProto()
    kinds = proto.ModelProto.SentencePiece
    for number, special in enumerate(SPECIALS):
        model.pieces.add(piece=special, type=kinds.UNKNOWN if number == UNK else kinds.CONTROL)
    for piece in BYTES if byte_fallback else ():
        model.pieces.add(piece=piece, type=kinds.BYTE)
    for piece, score in scores.items():
        model.pieces.add(piece=piece, score=score)
    spec = model.trainer_spec
    spec.model_type = proto.TrainerSpec.ModelType.Value(kind)
    spec.vocab_size, spec.byte_fallback = len(model.pieces), byte_fallback
    spec.bos_id, spec.pad_id, spec.eos_id, spec.unk_id = BOS, PAD, EOS, UNK
    # Cleaning has normalised the text. SentencePiece's own rules would turn a non-joiner into a space.
    model.normalizer_spec.name = "identity"
    return model.SerializeToString()
