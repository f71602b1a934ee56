"""Pairs that teach a model to restore a sentence from which words are missing."""

import random

import pyarrow as pa
import regex

from preprocess.corpus.shards import text_table
from preprocess.text.languages import characters_per_word


def noised_copies(language: str, rate: float, is_reversed: bool, text: pa.Table) -> pa.Table:
    """Pair each line with a noised copy. That is the side which is read: the `target`, in a reversed direction."""
    lines, characters = text["source"].to_pylist(), characters_per_word(language)
    word = regex.compile(rf"\X{{1,{round(characters)}}}" if characters else r"\S+\s*")
    noised = [_without_some(word.findall(line), rate, random.Random(line)) or line for line in lines]
    return text_table(source=lines, target=noised) if is_reversed else text_table(source=noised, target=lines)


def _without_some(words: list[str], rate: float, chance: random.Random) -> str:
    return "".join(word for word in words if chance.random() >= rate).strip()
