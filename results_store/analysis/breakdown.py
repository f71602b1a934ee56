"""Where two systems differ: by sentence length, by how rare a word is, and sentence by sentence."""

import bisect
import difflib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from statistics import fmean
from typing import NamedTuple

import numpy as np
import regex
from rich.cells import cell_len

from preprocess.text.languages import characters_per_word
from preprocess.text.normalisation import first_references
from results_store.analysis.bootstrap import corpus_scores, resampled_by_seed
from results_store.analysis.frequencies import words
from results_store.analysis.results import Evidence
from results_store.analysis.seed_groups import SeedGroup
from results_store.analysis.significance import Estimate, System, difference
from results_store.scoring.chrf import Chrf
from results_store.scoring.metric import Statistics
from results_store.storage.evaluations import stored_references, unreferenced_lines
from results_store.storage.records import HYPOTHESES, SOURCES
from results_store.studies.sentences import given_sources, has_text

_MOST_LENGTHS, _FEWEST_SENTENCES = 5, 10
_FREQUENCIES = (0, 1, 5, 20, 100, 1000)
_ALIKE = 0.5
_WORD = r"\s*\S+|\s+"
_JOINED = r"(?=[\p{jt=D}\p{jt=L}\p{jt=C}])\X(?<!\u200c)(?=[\p{jt=D}\p{jt=R}\p{jt=C}])"
_CONJUNCT = r"\X(?<=\p{ccc=Virama}\u200d?)(?<!\u0bcd)(?=\p{L})"  # Tamil's virama joins nothing
_CHARACTER = rf"(?:{_JOINED}|{_CONJUNCT})*\X"
"""What is drawn as one shape: a grapheme cluster, a conjunct, or a run of joined letters as in Arabic."""

Marked = list[tuple[str, bool]]
"""A sentence in pieces, each with whether the other system lacks it."""


@dataclass(frozen=True)
class Band:
    """The sentences of some lengths, or the words of some frequencies."""

    low: int
    high: int | None
    count: int
    """The number of sentences, or of the references' words."""
    scores: tuple[float, float]
    estimate: Estimate | None = None


@dataclass(frozen=True)
class Example:
    line: int
    source: str
    reference: str
    hypotheses: tuple[Marked, Marked]
    scores: tuple[float, float]


def sources_of(setting: SeedGroup) -> list[str]:
    """Return the source sentences in their own script, or as the model read them if only those are stored."""
    evidence = setting.evidence[0]
    if not (evidence.given and has_text(evidence.given)):
        return evidence.translation.lines(SOURCES)
    return given_sources(evidence.given, setting.first.direction)


class Breakdown:
    """Two settings that were scored against the same references. Scores are means over their seeds."""

    def __init__(self, first: SeedGroup, second: SeedGroup) -> None:
        self.pair, self._writes, self._sources = (first, second), first.first.direction.target, sources_of(first)
        self._references = first_references(stored_references(first.evidence[0].translation))
        self.length_unit = "characters" if characters_per_word(first.first.direction.source) else "words"

    def by_length(self) -> list[Band]:
        """Score the sentences by the length of their source, in bands of about equal size."""
        lengths = np.array([len(each if self.length_unit == "characters" else each.split()) for each in self._sources])
        bands = max(1, min(_MOST_LENGTHS, len(lengths) // _FEWEST_SENTENCES))
        places = np.searchsorted(np.quantile(lengths, np.arange(1, bands) / bands, method="lower"), lengths)
        statistics = [[each.statistics(side.metric) for each in side.evidence] for side in self.pair]
        places[unreferenced_lines(self.pair[0].evidence[0].translation)] = -1
        found = []
        for chosen in (places == place for place in np.unique(places[places >= 0])):
            first, second = (
                _part(side, [each[chosen] for each in own]) for side, own in zip(self.pair, statistics, strict=True)
            )
            scores, count = (fmean(first.scores), fmean(second.scores)), int(chosen.sum())
            estimate = difference(first, second) if count >= _FEWEST_SENTENCES else None
            found.append(Band(int(lengths[chosen].min()), int(lengths[chosen].max()), count, scores, estimate))
        return found

    def by_frequency(self, frequencies: Mapping[str, int]) -> list[Band]:
        """Measure the F-score of the words in each band of frequencies, against the first reference."""
        references = [Counter(words(line, self._writes)) for line in self._references]

        def banded(sentences: Iterable[Counter[str]]) -> list[int]:
            bands = [0] * len(_FREQUENCIES)
            for word, count in Counter(chain.from_iterable(each.elements() for each in sentences)).items():
                bands[bisect.bisect(_FREQUENCIES, frequencies.get(word, 0)) - 1] += count
            return bands

        def f_measures(evidence: Evidence) -> list[float]:
            lines = zip(evidence.translation.lines(HYPOTHESES), self._references, strict=True)
            given = [Counter(words(line, self._writes) if reference else ()) for line, reference in lines]
            right = banded(ours & theirs for ours, theirs in zip(given, references, strict=True))
            return [200 * hits / max(1, a + b) for hits, a, b in zip(right, banded(given), wanted, strict=True)]

        wanted, highs = banded(references), [*(low - 1 for low in _FREQUENCIES[1:]), None]
        first, second = (np.mean([*map(f_measures, side.evidence)], axis=0).tolist() for side in self.pair)
        bands = zip(_FREQUENCIES, highs, wanted, zip(first, second, strict=True), strict=True)
        return [Band(*band) for band in bands if band[2]]

    def examples(self, count: int) -> list[Example]:
        """Return the sentences whose scores differ most, as the first seed of each side translates them."""
        metric, evidence = self.pair[0].scorer.measured_by, [side.evidence[0] for side in self.pair]
        first, second = (each.translation.lines(HYPOTHESES) for each in evidence)
        statistics = (each.statistics(self.pair[0].metric).astype(float) for each in evidence)
        ours, theirs = (corpus_scores(metric, metric.smoothed(each)) for each in statistics)
        differing = [n for n in np.argsort(-np.abs(ours - theirs), kind="stable").tolist() if first[n] != second[n]]
        differing = [n for n in differing if self._references[n]]
        scorer = self.pair[0].scorer
        counts_characters = scorer.tokenize == "char" or isinstance(metric, Chrf)
        by_character = counts_characters or bool(characters_per_word(self._writes))
        return [
            Example(
                n + 1,
                self._sources[n],
                self._references[n],
                marked(first[n], second[n], by_character=by_character),
                (float(ours[n]), float(theirs[n])),
            )
            for n in differing[:count]
        ]


def marked(first: str, second: str, *, by_character: bool) -> tuple[Marked, Marked]:
    """Mark the words in which two sentences differ, or only those of their characters that differ."""
    spans, _ = _aligned(first, second, _WORD)
    if by_character:
        spans = [each for span in spans for each in (_narrowed(span) if span.differs else [span])]
    pieces = Marked(), Marked()
    for differs, run in groupby(spans, key=lambda span: span.differs):
        for own, text in zip(pieces, map("".join, zip(*(span.texts for span in run), strict=True)), strict=True):
            parts = text.partition(text.strip() or text or " ")  # the spaces around it are pieces of their own
            own += [(part, differs and place == 1) for place, part in enumerate(parts) if part]
    return pieces


class _Span(NamedTuple):
    texts: tuple[str, str]
    differs: bool


def _aligned(first: str, second: str, token: str) -> tuple[list[_Span], float]:
    """Cut two texts into what they share and what they do not. Also return the share of tokens that match."""
    ours, theirs = regex.findall(token, first), regex.findall(token, second)
    matcher = difflib.SequenceMatcher(None, [*map(str.strip, ours)], [*map(str.strip, theirs)], autojunk=False)
    spans = [
        _Span(("".join(ours[start:end]), "".join(theirs[their_start:their_end])), change != "equal")
        for change, start, end, their_start, their_end in matcher.get_opcodes()
    ]
    return spans, matcher.ratio()


def _narrowed(words: _Span) -> list[_Span]:
    """Align differing words by character. Amid unlike words, a letter or two match by chance, and stay marked."""
    spans, likeness = _aligned(*words.texts, _CHARACTER)
    if likeness < _ALIKE:
        spans[1:-1] = [_Span(texts, differs or cell_len(texts[0].strip()) <= 2) for texts, differs in spans[1:-1]]
    return spans


def _part(setting: SeedGroup, seeds: Sequence[Statistics]) -> System:
    """Return a setting's system as scored on only some of its sentences."""
    metric = setting.scorer.measured_by
    scores = corpus_scores(metric, np.array([each.sum(0) for each in seeds], dtype=float)).tolist()
    resampled = resampled_by_seed(metric, seeds).mean(1)
    return replace(setting.system, scores=scores, resampled=resampled, sentences=len(seeds[0]), by_seed=None)
