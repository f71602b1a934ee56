"""Learning vocabularies from temperature-weighted words. One BPE training serves every size."""

import io
from collections import Counter
from collections.abc import Sequence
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


class CountedCorpus(NamedTuple):
    words: tuple[Shard, ...]
    pairs: int


class Inventory(NamedTuple):
    merges: list[str]
    characters: list[str]


def train_vocabulary(
    corpora: Sequence[CountedCorpus], temperature: float, size: int | str, largest: int, byte_fallback: bool = False
) -> Work[Vocabulary]:
    """`largest` is the largest size that anyone wants of this text: vocabularies that agree on it share a job."""
    (inventory,) = yield [job(_learn, tuple(corpora), temperature, largest)]
    smallest = len(SPECIALS) + len(BYTES) * byte_fallback + len(inventory.characters)
    merges = size - smallest if isinstance(size, int) else 0
    if not 0 <= merges <= len(inventory.merges):
        (inventory,) = yield [job(_learn, tuple(corpora), temperature, max(largest, _RANGE_SEARCHED))]
        most = smallest + len(inventory.merges)
        upper = f"{most} or more" if most >= max(largest, _RANGE_SEARCHED) else most
        raise DataError(f"this text cannot give a vocabulary of {size}; choose from {smallest} to {upper}, or char")
    return Vocabulary(
        _model([*inventory.merges[:merges], *inventory.characters], is_char=not merges, byte_fallback=byte_fallback)
    )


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


def _learn(corpora: tuple[CountedCorpus, ...], temperature: float, size: int) -> Inventory:
    table = weighted_words(corpora, temperature)
    words = list(zip(table["word"].to_pylist(), table["count"].to_pylist(), strict=True))
    # Counted here: SentencePiece tests its coverage in single precision, and loses rare letters of a large text.
    frequency: Counter[str] = Counter()
    for word, count in words:
        for character in SPACE + word:
            frequency[character] += count
    characters = sorted(frequency, key=lambda character: (-frequency[character], character))
    if size <= len(SPECIALS) + len(characters):
        return Inventory([], characters)
    model = io.BytesIO()
    spm.SentencePieceTrainer.train(
        sentence_iterator=(f"{word[:_LONGEST_WORD]}\t{count}" for word, count in words),
        model_writer=model,
        input_format="tsv",
        model_type="bpe",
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
    learnt = Vocabulary(model.getvalue()).pieces[len(SPECIALS) :]
    return Inventory([piece for piece in learnt if len(piece) > 1], characters)


def _model(pieces: list[str], *, is_char: bool, byte_fallback: bool) -> bytes:
    """A smaller BPE model is the first merges and all the characters of a larger one."""
    from sentencepiece import sentencepiece_model_pb2 as proto

    model = proto.ModelProto()
    kinds = proto.ModelProto.SentencePiece
    for number, special in enumerate(SPECIALS):
        model.pieces.add(piece=special, type=kinds.UNKNOWN if number == UNK else kinds.CONTROL)
    for piece in BYTES if byte_fallback else ():
        model.pieces.add(piece=piece, type=kinds.BYTE)
    for rank, piece in enumerate(pieces):
        model.pieces.add(piece=piece, score=-rank)
    spec = model.trainer_spec
    spec.model_type = proto.TrainerSpec.CHAR if is_char else proto.TrainerSpec.BPE
    spec.vocab_size, spec.byte_fallback = len(model.pieces), byte_fallback
    spec.bos_id, spec.pad_id, spec.eos_id, spec.unk_id = BOS, PAD, EOS, UNK
    # Cleaning has normalised the text. SentencePiece's own rules would turn a non-joiner into a space.
    model.normalizer_spec.name = "identity"
    return model.SerializeToString()
