"""How often each word of a language pair's output side stands in its training text."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import regex

from preprocess.text.languages import characters_per_word
from results_store.direction import Direction
from results_store.storage.artifact import Artifact, Recipe
from results_store.storage.workspace import View
from results_store.studies.sentences import corpus_tables, has_text
from results_store.studies.study import Study

_WORD, _LETTER = regex.compile(r"[\p{L}\p{M}\p{N}\u200c\u200d]+"), regex.compile(r"[\p{L}\p{N}]\p{M}*")


def words(text: str, language: str) -> list[str]:
    """Split a text into words without case or punctuation. Where a language has no spaces, each letter is a word."""
    pattern = _LETTER if characters_per_word(language) else _WORD
    return pattern.findall(unicodedata.normalize("NFC", text).casefold())


def stand_in(direction: Direction) -> str:
    """Name the file in which a bundle, which has no training text, keeps the counts of its translations' words."""
    return f"frequencies/{'into' if direction.is_reversed else 'from'}-{direction.language}.json"


class Frequencies:
    def __init__(self, view: View, study: Study) -> None:
        self._view, self._study = view, study
        self.of = cache(self._count)

    def _count(self, direction: Direction) -> Mapping[str, int] | None:
        """Count in the language's clean training corpus. One that has none goes by the others' target side."""
        trains = (split for split in self._study.corpora if split.name == "train")
        prepared = {split.language: found for split in trains if (found := self._view.find(split.cleaned))}
        if direction.language in prepared:
            corpora = [prepared[direction.language]]
        else:
            corpora = [] if direction.is_reversed else list(prepared.values())
        if not corpora or not all(map(has_text, corpora)):
            root, kept = self._view.workspace.root, stand_in(direction)
            return json.loads(root.read(kept)) if root.has(kept) else None
        spaced, counts = Counter[str](), Counter[str]()
        for corpus in corpora:
            for texts, numbers in self._between_spaces(corpus, 0 if direction.is_reversed else 1):
                spaced.update(dict(zip(texts.to_pylist(), numbers.to_pylist(), strict=True)))
        for text, count in spaced.items():
            for word in words(text, direction.target):
                counts[word] += count
        return counts

    def _between_spaces(self, corpus: Artifact, side: int) -> Iterator[Sequence[pa.Array]]:
        """Yield space-separated strings with their counts, which a vocabulary's step may have stored already."""
        counted = self._view.made_from(Recipe(kind="words", version=1, settings={}, inputs={"corpus": [corpus.digest]}))
        if counted and has_text(counted):
            yield list(corpus_tables(counted))[side].select(["word", "count"]).columns
            return
        for table in corpus_tables(corpus):
            yield pc.value_counts(pc.list_flatten(pc.split_pattern(table.column(side), " "))).flatten()
