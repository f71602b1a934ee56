"""A joint SentencePiece vocabulary whose ids are fairseq's."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencepiece as spm
from numpy.typing import NDArray

BOS, PAD, EOS, UNK = range(4)
SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")
SPACE = "▁"
BYTES = tuple(f"<0x{byte:02X}>" for byte in range(256))
"""With byte fallback these follow the specials, and spell whatever has no piece."""
MODEL_FILE = "sentencepiece.model"


class Vocabulary:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = spm.SentencePieceProcessor(model_proto=model)
        self.pieces: list[str] = self._processor.id_to_piece(list(range(len(self._processor))))

    @property
    def digest(self) -> str:
        """A digest of the pieces and of a unigram model's scores. The model's own bytes vary with the library."""
        scores = [score.hex() for score in self.scores] if self.is_unigram else []
        return hashlib.sha256("\n".join([*self.pieces, *scores]).encode()).hexdigest()[:32]

    @property
    def scores(self) -> list[float]:
        return self._processor.get_score(list(range(len(self.pieces))))

    @cached_property
    def is_unigram(self) -> bool:
        spec = self._parsed().trainer_spec
        return bool(spec.model_type == spec.UNIGRAM)

    @property
    def has_bytes(self) -> bool:
        return self.pieces[len(SPECIALS)] == BYTES[0]

    @property
    def text_pieces(self) -> dict[str, float]:
        """The pieces that are neither specials nor bytes, in order, with their scores."""
        first = len(SPECIALS) + (len(BYTES) if self.has_bytes else 0)
        return dict(zip(self.pieces[first:], self.scores[first:], strict=True))

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        return self._processor.encode(list(lines), num_threads=1)

    def encode_pieces(self, pieces: Sequence[str]) -> list[list[int]]:
        """Encode parts of words. A part starts a word only if it starts with `SPACE`."""
        return self._within_words.encode(pieces)

    @cached_property
    def _within_words(self) -> "Vocabulary":
        model = self._parsed()
        model.normalizer_spec.add_dummy_prefix = model.normalizer_spec.remove_extra_whitespaces = False
        return Vocabulary(model.SerializeToString())

    def _parsed(self) -> Any:
        from sentencepiece import sentencepiece_model_pb2 as proto

        return proto.ModelProto.FromString(self.model)

    def encode_array(self, lines: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The same ids as `encode` gives normalised lines, end to end, with each line's length.

        Each distinct word is segmented once.
        """
        by_line = pc.split_pattern(lines, " ")
        words = by_line.flatten().dictionary_encode()
        segmented = self.encode(words.dictionary.to_pylist())
        offsets = np.cumsum([0, *map(len, segmented)])
        table = pa.LargeListArray.from_arrays(offsets, np.fromiter(chain.from_iterable(segmented), np.int32))
        by_word = table.take(words.indices)
        return by_word.flatten().to_numpy(), np.diff(by_word.offsets.to_numpy()[by_line.offsets.to_numpy()])

    def decode(self, sentences: Sequence[Sequence[int]]) -> list[str]:
        """Detokenised text, one line a sentence. Ids that spell nothing are left out."""
        spelt = ([token for token in tokens if UNK < token < len(self.pieces)] for tokens in sentences)
        return [" ".join(self._processor.decode(tokens).split()) if tokens else "" for tokens in spelt]

    def unknown_share(self, lines: Sequence[str]) -> float:
        """The share of characters, spaces aside, that become `<unk>`. A rate of tokens would hide most of them."""
        if self.has_bytes:
            return 0.0
        known, text = set(self.pieces), "".join(lines).replace(" ", "")
        return sum(character not in known for character in text) / max(len(text), 1)
