"""The data steps that a grid's corpora give rise to, each planned once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, wraps
from pathlib import PurePosixPath
from typing import Any, TypeVar, cast

from orchestrator.data.corpus_steps import Cleaned, DevSets, HeldOut, Reversed, Sampled, Staged
from orchestrator.data.leak_steps import DevApart, Leaks, SplitOff, TrainingApart
from orchestrator.data.output_steps import OutputFile
from orchestrator.data.script_steps import Mixed, Romanised, Switched, Transliterated
from orchestrator.data.token_steps import Encoded, ExtendedVocabulary, LearntVocabulary, TokenCounts, Words
from orchestrator.grid.document import GridDocument, Keys
from orchestrator.grid.schema import Grid
from preprocess.ingest.sources import FORMS, Source, Split, opus_code
from preprocess.readers.base import Reading
from preprocess.settings import CleanSettings
from preprocess.text.languages import canonical_language, fits, script_code
from preprocess.text.scripts import ROMANISED, changes, garbles, native_script, written_in
from preprocess.tokens.vocabulary_training import VocabularyRecipe
from results_store.storage.step import Step
from results_store.studies.study import CorpusSplit

_Method = TypeVar("_Method", bound=Callable[..., Any])
FileDigests = Callable[[Reading], Sequence[str | None]]
"""Looks up the digests of a source's files, for `Staged.files`."""


def once(method: _Method) -> _Method:
    """Steps compare by identity, so equal arguments must give the same step. They are all given by position."""

    @wraps(method)
    def planned(self: "DataPlan", *arguments: Hashable) -> Any:
        if (key := (method, arguments)) not in self.planned:
            self.planned[key] = method(self, *arguments)
        return self.planned[key]

    return cast(_Method, planned)


class DataPlan:
    def __init__(self, grid: Grid, document: GridDocument, file_digests: FileDigests) -> None:
        self.grid, self.document, self.file_digests = grid, document, file_digests
        self._words, self._held_out, self._switched = cache(Words), cache(HeldOut), cache(Switched)
        self.planned: dict[Hashable, Any] = {}
        self._sizes: dict[Hashable, set[int]] = defaultdict(set)
        self._written = document.languages["target"] | document.languages["corpora"]
        self.warnings: dict[str, None] = {}
        self.tested = frozenset(language for language, corpus in grid.corpora.items() if not corpus.only_helps)
        """The languages that have a dev set, and perhaps test sets."""

    @once
    def train(self, language: str, clean: CleanSettings, without: frozenset[str]) -> Cleaned:
        """The language's clean training pairs, from all its sources but those named in `without`."""
        corpus = self.grid.corpora[language]
        staged = tuple(step for name, step in self._train_sources(language).items() if name not in without)
        if not staged:
            raise self.document.error(self._keys(language), f"{language} is trained on; give it a `train` source")
        return Cleaned(
            staged=frozenset(staged) if isinstance(corpus.train, dict) else staged,
            own_sets=self._kept_out(language, clean.punctuation),
            reserved_sets=self._reserved(clean.punctuation),
            language=language,
            target=self.grid.target,
            clean=clean,
            limit=corpus.limit,
            place=self.document.place(self._keys(language, "train")),
            devs=self.dev_sets(language, clean),
        )

    def dev_sets(self, language: str, clean: CleanSettings) -> DevSets | None:
        """The guide for detokenising a language's text: its own dev set, or else all of them."""
        if not clean.detokenise:
            return None
        own = language if language in self.tested else None
        return DevSets(frozenset(map(self._given_dev, [own] if own else sorted(self.tested))), own, self.grid.target)

    @once
    def sampled(self, corpus: Step, language: str, size: int, seed: int, keys: Keys) -> Step:
        return Sampled(corpus, language, size, seed, self.document.place(keys))

    @once
    def apart(self, corpus: Cleaned, others: frozenset[str]) -> Step:
        """The corpus for a model that is also tested on the `others` languages, or whose descendants are."""
        if not (others := (others & self.tested) - {corpus.language}):
            return corpus
        sets = frozenset().union(*(self._kept_out(each, corpus.clean.punctuation) for each in others))
        return TrainingApart(corpus, corpus.language, corpus.place, sets=sets, target=corpus.target, clean=corpus.clean)

    def dev(self, language: str, punctuation: bool, others: frozenset[str] = frozenset()) -> HeldOut:
        """The dev set, less the pairs that its own test sets share, or those of the `others` languages."""
        return self._held_out(self._dev_apart(language, (others & self.tested) - {language}), language, punctuation)

    @once
    def _given_dev(self, language: str) -> Step:
        """The dev set as it was read, or split off the training data."""
        source = self.grid.corpora[language].dev
        return self._staged(language, "dev", (), source) if source else self._split_off(language, "dev")

    @once
    def tests(self, language: str, punctuation: bool) -> dict[str, HeldOut]:
        """All its test sets, blind ones too."""
        corpus = self.grid.corpora[language]
        raw: dict[str, Step] = {
            name: self._staged(language, "test", () if source is corpus.test else (name,), source)
            for name, source in corpus.test_sets().items()
        }
        if corpus.holdout and corpus.holdout.test:
            raw["test"] = self._split_off(language, "test")
        return {name: self._held_out(step, language, punctuation) for name, step in raw.items()}

    @once
    def every_set(self, punctuation: bool) -> frozenset[Step]:
        """All dev and test sets of the grid, whole."""
        scored = sorted(self.tested)
        devs = [self._held_out(self._given_dev(language), language, punctuation) for language in scored]
        return frozenset(devs).union(*(self.tests(language, punctuation).values() for language in scored))

    @once
    def reversed(self, held_out: HeldOut) -> Step:
        if isinstance(raw := _origin(held_out), Staged) and (count := raw.reading.source.references) > 1:
            first = PurePosixPath((raw.reading.source.target or ("",))[0]).name
            used = f"the first ({first})" if first else "the first"
            self.warnings[
                f"{raw.place}: {raw.key} has {count} references in {self.grid.target}; a model that translates from "
                f"{self.grid.target} reads {used}, or the next where a line of it is blank"
            ] = None
        return Reversed(held_out.staged, self.grid.target, held_out.punctuation)

    def splits(self, language: str, clean: CleanSettings) -> list[CorpusSplit]:
        """Its training corpus and its sets. A blind set has no pairs, and is not among them."""
        sets = {"dev": self.dev(language, clean.punctuation)} if language in self.tested else {}
        for name, step in self.tests(language, clean.punctuation).items():
            if name not in self.grid.corpora[language].blind_sets():
                sets[f"test.{name}" if name in ("train", "dev") else name] = step
        splits = [
            CorpusSplit(language=language, name=name, cleaned=step, sources=_by_label(_origin(step)))
            for name, step in sets.items()
        ]
        if sources := self._train_sources(language):
            cleaned = self.train(language, clean, frozenset())
            splits.insert(0, CorpusSplit(language=language, name="train", cleaned=cleaned, sources=sources))
        return splits

    @once
    def in_script(self, corpus: Step, language: str, script: str) -> Step:
        if not changes(script, language):
            return corpus
        if script in ROMANISED:
            self._refuse_garbling(language, script)
            return Romanised(corpus, language, script)
        return Transliterated(corpus, str(native_script(language)), script)

    @once
    def mixed(self, corpus: Step, language: str, script: str, other: str, share: float, seed: int) -> Step:
        """A held-out set in `script`, but for a share of its words, which are in `other`."""
        if share and (script in ROMANISED or other in ROMANISED):
            self._refuse_garbling(language, other)
            return Mixed(corpus, language, script, other, share, seed)
        text = self.in_script(corpus, language, script)
        return self._switched(text, str(written_in(script, language)), other, share, seed) if share else text

    @once
    def leaks(self, seen: Step, language: str, punctuation: bool) -> Step:
        """Count what `seen`, which a model learns from or stops on, shares with the language's unguarded test sets."""
        kept_out = self._guarded_tests(language, punctuation)
        sets = frozenset(self.tests(language, punctuation).values()) - kept_out
        clean = self.grid.clean.model_copy(update={"punctuation": punctuation})
        return Leaks(seen, kept_out, sets=sets, target=self.grid.target, clean=clean)

    def output_file(self, file: str, language: str, keys: Keys) -> OutputFile:
        reading = Reading(Source(source=file, target=(file,)), (language, self.grid.target), "test")
        return OutputFile(reading, self.file_digests(reading), self.document.place(keys), ".".join(keys))

    @once
    def vocabulary(self, corpora: tuple[Step, ...], recipe: VocabularyRecipe, keys: Keys) -> Step:
        siblings = self._sizes[corpora, recipe.temperature, recipe.unigram]
        if isinstance(recipe.size, int):
            siblings.add(recipe.size)
        return LearntVocabulary(tuple(map(self._words, corpora)), recipe, siblings, self.document.place(keys))

    @once
    def extended(self, vocabulary: Step, corpus: Step, pieces: int) -> Step:
        return ExtendedVocabulary(vocabulary, self._words(corpus), pieces)

    @once
    def token_ids(self, corpus: Step, vocabulary: Step) -> Step:
        return Encoded(corpus, vocabulary)

    @once
    def token_counts(self, corpus: Step, vocabulary: Step) -> Step:
        return TokenCounts(self._words(corpus), vocabulary)

    @once
    def _dev_apart(self, language: str, others: frozenset[str]) -> Step:
        if not others and not self.grid.corpora[language].dev:
            return self._given_dev(language)  # it was split off around its test sets
        dev = self._dev_apart(language, frozenset()) if others else self._given_dev(language)
        return DevApart(dev, language, **self._against_tests(others or [language]))

    def _against_tests(self, languages: Iterable[str]) -> dict[str, Any]:
        """The fields of an `AgainstSets`. They follow the grid's own `clean`, so all experiments have one dev set."""
        clean = self.grid.clean
        sets = frozenset[Step]().union(*(self._guarded_tests(each, clean.punctuation) for each in languages))
        return {"sets": sets, "target": self.grid.target, "clean": clean}

    def _guarded_tests(self, language: str, punctuation: bool) -> frozenset[Step]:
        """The language's test sets, but for those with `exclude_leaks: false`."""
        sources, tests = self.grid.corpora[language].test_sets(), self.tests(language, punctuation)
        return frozenset(step for name, step in tests.items() if name not in sources or sources[name].exclude_leaks)

    def _kept_out(self, language: str, punctuation: bool) -> frozenset[Step]:
        """The language's sets that no model of it trains on."""
        if language not in self.tested:
            return frozenset()
        dev = self._held_out(self._given_dev(language), language, punctuation)
        return self._guarded_tests(language, punctuation) | {dev}

    @once
    def _reserved(self, punctuation: bool) -> frozenset[Step]:
        """The sets whose targets no language trains on: those that lexgrid itself held out."""
        reserved: list[Step] = []
        for language, corpus in self.grid.corpora.items():
            if corpus.only_helps:
                continue
            tests, sources = self.tests(language, punctuation), corpus.test_sets()
            reserved += [tests[name] for name, each in sources.items() if each.builtin and each.exclude_leaks]
            if not sources:
                reserved += tests.values()
            dev = self._held_out(self._given_dev(language), language, punctuation)
            if not corpus.dev or corpus.dev.builtin:
                reserved.append(dev)
        return frozenset(reserved)

    @once
    def _builtin_languages(self) -> tuple[str, ...]:
        sets = {language: [corpus.dev, *corpus.test_sets().values()] for language, corpus in self.grid.corpora.items()}
        return tuple(sorted(language for language in sets if any(each and each.builtin for each in sets[language])))

    @once
    def _train_sources(self, language: str) -> dict[str, Staged]:
        corpus, sources = self.grid.corpora[language], {}
        for number, (keys, source) in enumerate(corpus.train_sources().items(), 1):
            name = keys[0] if isinstance(corpus.train, dict) else str(source)
            sources[f"{name} ({number})" if name in sources else name] = self._staged(language, "train", keys, source)
        return sources

    @once
    def _split_off(self, language: str, split: Split) -> Step:
        size, place = getattr(self.grid.corpora[language].holdout, split), self._keys(language, "holdout")
        given = self._train_sources(language).values()
        sources = frozenset(each for each in given if not each.reading.source.paired_with)
        if given and not sources:
            message = f"no source of {language} is paired with {self.grid.target}, so none gives a {split} set"
            raise self.document.error(place, f"{message}; add one, or give `dev` and `test`")
        tests = self._against_tests([language] if split == "dev" else [])
        return SplitOff(sources, split, size, language, self.document.place(place), **tests)

    @once
    def _staged(self, language: str, split: Split, below: Keys, source: Source) -> Staged:
        keys = self._keys(language, split, *below)
        if split == "train" and source.references > 1:
            message = "a training source has one target; list a further translation as a source of its own"
            raise self.document.error(keys, message)
        if split != "test" and source.only_side:
            raise self.document.error(keys, f"only a test set may have one side; {FORMS}")
        if split != "train" and (stray := sorted({"weight", "tag", "paired_with"} & source.model_fields_set)):
            message = f'"{stray[0]}" is for training sources, and this is a {split} set; remove it'
            raise self.document.error((*keys, stray[0]), message)
        if (other := source.paired_with) and canonical_language(other) == language:
            message = f"paired_with: {other} is this corpus's own language; name that of the source's other side"
            raise self.document.error((*keys, "paired_with"), message)
        if other and fits(other, self.grid.target):
            source = source.model_copy(update={"paired_with": None})
        written = self._written[language], source.paired_with or self._written[self.grid.target]
        if source.opus and not source.opus_codes:
            source = source.model_copy(update={"opus_codes": tuple(map(opus_code, written))})
        reading = Reading(source, written, split, self._builtin_languages())
        return Staged(reading, self.file_digests(reading), self.document.place(keys), ".".join(keys))

    def _refuse_garbling(self, language: str, script: str) -> None:
        if garbles(script, language):
            raise self.document.error(
                self._keys(language),
                f"{script} would garble {language}'s script ({script_code(language)}), and lose letters; use script: "
                "original, or romanise the files yourself",
            )

    def _keys(self, language: str, *below: str) -> Keys:
        return ("corpora", self._written[language], *below)


def _origin(held_out: HeldOut) -> Step:
    """The step that read the set, or split it off."""
    step = held_out.staged
    while isinstance(step, DevApart):
        step = step.corpus
    return step


def _by_label(step: Step) -> dict[str, Step]:
    return {str(step.reading.source) if isinstance(step, Staged) else "holdout": step}
