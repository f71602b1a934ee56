"""A joint SentencePiece vocabulary whose ids are fairseq's."""

import hashlib
from collections.abc import Sequence
from itertools import chain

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
        """Of the pieces alone: the model's bytes vary with the library."""
        return hashlib.sha256("\n".join(self.pieces).encode()).hexdigest()[:32]

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        return self._processor.encode(list(lines), num_threads=1)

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
        known, text = set(self.pieces), "".join(lines).replace(" ", "")
        if BYTES[0] in known:
            return 0.0
        return sum(character not in known for character in text) / max(len(text), 1)
