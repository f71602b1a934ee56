"""Cleaning monolingual text, and finding the sentences of dev and test sets in it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray

from preprocess.corpus.cleaning import Failures
from preprocess.corpus.filters import failed_filters
from preprocess.corpus.leaks import HeldOutText
from preprocess.corpus.shards import read_all, text_table
from preprocess.settings import CleanSettings
from preprocess.text.normalisation import normalise

_FEWEST_WORDS = 3
"""A shorter sentence, such as "Thank you.", is common property, and counts only where it is a whole line of both."""
_LONG = 32
"""A sentence whose key has this many characters is found anywhere in a line, whatever stands around it."""
_STRIDE = 8
_PROBE = _LONG - _STRIDE + 1
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{L}[^\s\p{Han}\p{Hiragana}\p{Katakana}]{0,11}")
"""In a script without spaces, a few characters count as a word."""
# A splitter that knows abbreviations needs the language, and goes by case, which `clean.leaks` may ignore.
# A bar is often typed for a danda.
_SENTENCE_END = regex.compile(r"""([.!?]["')\]”’»]*+(?= )|(?![.!?])\p{Sentence_Terminal}["')\]”’»」]*+)|\|""")


@dataclass(frozen=True)
class TextCleaning:
    language: str
    settings: CleanSettings
    held_out: HeldOutText

    @property
    def languages(self) -> tuple[str, ...]:
        return (self.language,)

    def judged(self, given: pa.Table) -> tuple[pa.Table, Failures]:
        lines = normalise(given["source"].to_pylist(), self.language, punctuation=self.settings.punctuation)
        failures = dict(failed_filters(text := text_table(source=lines), self.languages, self.settings))
        return text, failures | {"leaked": held_out_lines(lines, self.held_out)}

    def nothing_left(self, reasons: str) -> str:
        remedy = "add paragraphs: true to split long lines" if "too_long" in reasons else "check the sources"
        return f"cleaning leaves no monolingual text in {self.language} ({reasons}); {remedy}, or relax `clean`"


def held_out_lines(lines: Sequence[str], held_out: HeldOutText) -> NDArray[np.bool_]:
    """Find the normalised lines that hold a sentence of these sets, of either side.

    It may be one of several sentences in the line, or in the set's line, unless it has only a word or two.
    """
    known = _known(held_out)
    found = np.array([known.is_in(key) for key in _keys(lines, held_out)], bool)
    parts = [(number, each) for number, line in enumerate(lines) for each in _sentences(line) if each != line]
    keys = _keys([sentence for _, sentence in parts], held_out)
    found[[number for (number, _), key in zip(parts, keys, strict=True) if key in known.sentences]] = True
    return found


class _Known:
    """The keys of held-out lines and sentences."""

    def __init__(self, lines: Iterable[str], sentences: Iterable[str]) -> None:
        self.sentences = {*sentences} - {""}
        self._whole = self.sentences | {*lines} - {""}
        # Wherever a long key stands in a line, one of its first stretches starts at a multiple of the stride.
        self._by_stretch: dict[str, list[str]] = defaultdict(list)
        for key in (key for key in self.sentences if len(key) >= _LONG):
            for start in range(_STRIDE):
                self._by_stretch[key[start : start + _PROBE]].append(key)

    def is_in(self, line: str) -> bool:
        """Whether a line's key is one of them, or holds a long one."""
        stretches = [line[start : start + _PROBE] for start in range(0, len(line) - _PROBE + 1, _STRIDE)]
        candidates = (key for each in self._by_stretch.keys() & stretches for key in self._by_stretch[each])
        return line in self._whole or any(key in line for key in candidates)


@lru_cache(maxsize=1)
def _known(held_out: HeldOutText) -> _Known:
    lines: set[str] = set()
    for sources, *references in (read_all(shards).columns for shards in held_out.sets):
        given = (line for side in references for line in side.to_pylist())
        lines.update(sources.to_pylist(), normalise(given, held_out.target, punctuation=held_out.punctuation))
    sentences = {each for line in lines for each in (line, *_sentences(line))}
    telling = [each for each in sentences if len(_WORD.findall(each)) >= _FEWEST_WORDS]
    return _Known(_keys([*lines], held_out), _keys(telling, held_out))


def _sentences(line: str) -> list[str]:
    return [*filter(None, map(str.strip, _SENTENCE_END.sub("\\1\n", line).split("\n")))]


def _keys(lines: Sequence[str], held_out: HeldOutText) -> list[str]:
    return held_out.keys(pa.chunked_array([lines], pa.string())).fill_null("").to_pylist()
