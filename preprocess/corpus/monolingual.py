"""Cleaning monolingual text, and finding the sentences of dev and test sets in it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray

from preprocess.corpus.filters import REASONS, failed_filters
from preprocess.corpus.leaks import HeldOutText
from preprocess.corpus.shards import HASH_BYTES, Destination, Rows, Shard, read_all, row_hashes, rows_digest, text_table
from preprocess.errors import DataError
from preprocess.settings import CleanSettings
from preprocess.text.normalisation import normalise
from preprocess.work import Work, job

_KEPT = len(REASONS)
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


def clean_text(
    sources: Sequence[tuple[Sequence[Shard], int | None]], cleaning: TextCleaning, into: Destination
) -> Work[Rows]:
    """Clean the shards of each source, and keep no more than its limit. The driver sees only a hash of each line."""
    staged = [shard for shards, _ in sources for shard in shards]
    screened = [into.shard(number, "screened") for number in range(len(staged))]
    results = yield [job(_screen, raw, cleaning, normal) for raw, normal in zip(staged, screened, strict=True)]
    verdicts = np.concatenate([verdict for verdict, _ in results])
    hashes = np.frombuffer(b"".join(part for _, part in results), f"S{HASH_BYTES}")
    starts = np.cumsum([0, *(len(verdict) for verdict, _ in results)])
    results.clear()
    by_hash = hashes.argsort(kind="stable")
    by_hash = by_hash[verdicts[by_hash] == _KEPT]
    if cleaning.settings.drop_duplicates:
        ordered = hashes[by_hash]
        verdicts[by_hash[1:][ordered[1:] == ordered[:-1]]] = REASONS.index("duplicate")
    bounds = starts[np.cumsum([0, *(len(shards) for shards, _ in sources)])]
    for (_, limit), start, end in zip(sources, bounds, bounds[1:], strict=False):
        if limit:  # by their hashes: a fixed random choice, which a higher limit only adds to
            own = by_hash[(by_hash >= start) & (by_hash < end)]
            verdicts[own[verdicts[own] == _KEPT][limit:]] = REASONS.index("over_limit")
    dropped, parts = _counts(verdicts), np.split(verdicts, starts[1:-1])
    if not (kept := len(verdicts) - sum(dropped.values())):
        reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.items())
        remedy = "add paragraphs: true to split long lines" if "too_long" in dropped else "check the sources"
        raise DataError(
            f"cleaning leaves no monolingual text in {cleaning.language} ({reasons}); {remedy}, or relax `clean`"
        )
    yield [job(_select, shard, parts[number].tobytes(), into, number) for number, shard in enumerate(screened)]
    for shard in screened:
        shard.remove()
    chosen = (own[part == _KEPT].tobytes() for own, part in zip(np.split(hashes, starts[1:-1]), parts, strict=True))
    return Rows(rows_digest(chosen), len(verdicts), kept, dropped, [*map(_counts, parts)])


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


def _screen(raw: Shard, cleaning: TextCleaning, normal: Shard) -> tuple[NDArray[np.uint8], bytes]:
    lines = normalise(raw.read()["source"].to_pylist(), cleaning.language, punctuation=cleaning.settings.punctuation)
    normal.write(text := text_table(source=lines))
    failures = dict(failed_filters(text, (cleaning.language,), cleaning.settings))
    failures["leaked"] = held_out_lines(lines, cleaning.held_out)
    return np.select(list(failures.values()), [*map(REASONS.index, failures)], _KEPT).astype(np.uint8), row_hashes(text)


def _select(screened: Shard, verdicts: bytes, into: Destination, number: int) -> None:
    text, codes = screened.read(), np.frombuffer(verdicts, np.uint8)
    into.shard(number).write(text.filter(codes == _KEPT))
    reasons, lines = (REASONS[code] for code in codes[codes != _KEPT]), text.filter(codes != _KEPT)["source"]
    into.write_dropped(number, [*zip(reasons, lines.to_pylist(), strict=True)])


def _counts(verdicts: NDArray[np.uint8]) -> dict[str, int]:
    return {reason: count for code, reason in enumerate(REASONS) if (count := int((verdicts == code).sum()))}
