"""How often each word of a language pair's output side stands in its training text."""

import json
import unicodedata
from collections import Counter
from collections.abc import Mapping

import pyarrow.compute as pc
import regex

from preprocess.text.languages import characters_per_word
from results_store.storage.artifact import Artifact
from results_store.storage.workspace import View
from results_store.studies.sentences import SHARDS, corpus_tables
from results_store.studies.study import Study

_WORD, _LETTER = regex.compile(r"[\p{L}\p{M}\p{N}\u200c\u200d]+"), regex.compile(r"[\p{L}\p{N}]\p{M}*")


def words(text: str, language: str) -> list[str]:
    """Without case or punctuation. Where a language has no spaces, each letter counts as a word."""
    pattern = _LETTER if characters_per_word(language) else _WORD
    return pattern.findall(unicodedata.normalize("NFC", text).casefold())


def stand_in(language: str, *, outward: bool) -> str:
    """The file in which a bundle, which has no training text, keeps the counts of its translations' words."""
    return f"frequencies/{'into' if outward else 'from'}-{language}.json"


class Frequencies:
    def __init__(self, view: View, study: Study) -> None:
        self._view, self._study = view, study
        self._counted: dict[tuple[str, bool], Mapping[str, int] | None] = {}

    def of(self, language: str, *, outward: bool) -> Mapping[str, int] | None:
        """In the language's clean training corpus. One that has none goes by the others' target side, if it can."""
        if (language, outward) not in self._counted:
            self._counted[language, outward] = self._count(language, outward)
        return self._counted[language, outward]

    def _count(self, language: str, outward: bool) -> Mapping[str, int] | None:
        trains = (split for split in self._study.corpora if split.name == "train")
        prepared = {split.language: found for split in trains if (found := self._view.find(split.cleaned))}
        corpora = [prepared[language]] if language in prepared else [] if outward else list(prepared.values())
        root, kept = self._view.workspace.root, stand_in(language, outward=outward)
        if root.has(kept) and not all(each.folder.has(each.names(SHARDS)[0]) for each in corpora):
            return json.loads(root.read(kept))
        return _counts(corpora, outward, language if outward else self._study.target) if corpora else None


def _counts(corpora: list[Artifact], outward: bool, language: str) -> Counter[str]:
    spaced, counts = Counter[str](), Counter[str]()
    for table in (table for corpus in corpora for table in corpus_tables(corpus)):
        found = pc.value_counts(pc.list_flatten(pc.split_pattern(table["source" if outward else "target"], " ")))
        spaced.update(dict(zip(found.field("values").to_pylist(), found.field("counts").to_pylist(), strict=True)))
    for text, count in spaced.items():
        for word in words(text, language):
            counts[word] += count
    return counts
