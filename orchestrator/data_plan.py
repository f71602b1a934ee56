"""The data steps that a grid's corpora give rise to, each planned once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from orchestrator.data_steps import Cleaned, Encoded, HeldOut, Leaks, LearntVocabulary, Staged, Transliterated, Words
from orchestrator.grid_file import GridDocument, Keys
from orchestrator.schema import Grid
from preprocess.languages import canonical_language
from preprocess.scripts import changes, native_script
from preprocess.settings import CleanSettings
from preprocess.sources import Source, Split
from preprocess.staging import Reading
from results_store.step import Step

_Arguments = ParamSpec("_Arguments")
_Planned = TypeVar("_Planned")
FileDigests = Callable[[Source], Sequence[str | None]]
"""The digests of a source's raw files, as far as they are known."""


def _once(
    method: Callable[Concatenate["DataPlan", _Arguments], _Planned],
) -> Callable[Concatenate["DataPlan", _Arguments], _Planned]:
    @wraps(method)
    def planned(self: "DataPlan", /, *arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Planned:
        key = (method, arguments)
        if (step := self.planned.get(key)) is None:
            step = self.planned[key] = method(self, *arguments, **named)
        return step

    return planned


class DataPlan:
    def __init__(self, grid: Grid, document: GridDocument, file_digests: FileDigests) -> None:
        self.grid, self._document, self._file_digests = grid, document, file_digests
        self.planned: dict[Hashable, Any] = {}
        self._sizes: dict[Hashable, set[int]] = defaultdict(set)
        self._written = {canonical_language(code): code for code in document.data["corpora"]}

    @_once
    def train(self, language: str, clean: CleanSettings) -> Cleaned:
        corpus = self.grid.corpora[language]
        sources = corpus.train_sources().items()
        staged = tuple(self._staged(language, "train", keys, source) for keys, source in sources)
        own = [step for source, step in self._held_out(language, clean.punctuation) if source.exclude_leaks]
        reserved = [
            step
            for other in self._builtin_languages()
            for source, step in self._held_out(other, clean.punctuation)
            if source.builtin and source.exclude_leaks
        ]
        return Cleaned(
            staged=frozenset(staged) if isinstance(corpus.train, dict) else staged,
            own_sets=frozenset(own),
            reserved_sets=frozenset(reserved),
            language=language,
            target=self.grid.target,
            clean=clean,
            place=self._place(language, "train"),
        )

    @_once
    def dev(self, language: str, punctuation: bool) -> Step:
        return HeldOut(self._staged(language, "dev", (), self.grid.corpora[language].dev), language, punctuation)

    @_once
    def tests(self, language: str, punctuation: bool) -> dict[str, Step]:
        return {
            name: HeldOut(self._staged(language, "test", (name,), source), language, punctuation)
            for name, source in self.grid.corpora[language].test_sets().items()
        }

    @_once
    def in_script(self, corpus: Step, language: str, script: str) -> Step:
        native = native_script(language)
        return Transliterated(corpus, native, script) if native and changes(script, language) else corpus

    @_once
    def leaks(self, train: Step, language: str, punctuation: bool) -> Step:
        """Between a training corpus and the held-out sets of `language`."""
        sets = frozenset(step for _, step in self._held_out(language, punctuation))
        return Leaks(train, sets, self.grid.target, punctuation)

    @_once
    def words(self, corpus: Step) -> Step:
        return Words(corpus)

    @_once
    def vocabulary(self, corpora: tuple[Step, ...], temperature: float, size: int | str, keys: Keys) -> Step:
        siblings = self._sizes[corpora, temperature]
        if isinstance(size, int):
            siblings.add(size)
        return LearntVocabulary(
            tuple(map(self.words, corpora)), temperature, size, siblings, self._document.place(keys)
        )

    @_once
    def token_ids(self, corpus: Step, vocabulary: Step) -> Step:
        return Encoded(corpus, vocabulary)

    def _held_out(self, language: str, punctuation: bool) -> list[tuple[Source, Step]]:
        corpus, tests = self.grid.corpora[language], self.tests(language, punctuation)
        named = [(source, tests[name]) for name, source in corpus.test_sets().items()]
        return [(corpus.dev, self.dev(language, punctuation)), *named]

    @_once
    def _builtin_languages(self) -> tuple[str, ...]:
        corpora = self.grid.corpora.items()
        held_out = {language: [corpus.dev, *corpus.test_sets().values()] for language, corpus in corpora}
        return tuple(
            sorted(language for language, sources in held_out.items() if any(each.builtin for each in sources))
        )

    @_once
    def _staged(self, language: str, split: Split, keys: Keys, source: Source) -> Step:
        if split == "train" and len(source.target) > 1:
            raise self._document.error(
                ("corpora", self._written[language], split, *keys, "target"),
                "a training source has one target; list a further translation as a source of its own",
            )
        place = self._place(language, split, *keys)
        reading = Reading(source, language, self.grid.target, split, self._builtin_languages())
        return Staged(reading, tuple(self._file_digests(source)), place)

    def _place(self, language: str, *keys: str) -> str:
        return self._document.place(("corpora", self._written[language], *keys))
