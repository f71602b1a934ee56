"""Taking out the spaces that a tokeniser put around punctuation, where a sample of real text has none.

Moses's detokeniser would treat all languages alike but four: it takes an apostrophe within a word for a quote, and
knows neither the danda nor guillemets. Here the sample, called the guide, decides for each mark.
"""

import html
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from preprocess.corpus.shards import Shard

Rules = tuple[tuple[str, str], ...]
"""Patterns with their replacements, in order. Text that is to stay as it is has none."""

_SAMPLE_SHARDS, _SAMPLE_LINES = 4, 3000
_ENOUGH = 10
"""So many cases show a habit."""
_LETTER, _WORD, _APOSTROPHE = r"[\p{L}\p{M}]", r"[\p{L}\p{M}\p{N}]", "['’‘`´]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_ESCAPE = regex.compile("&(?:amp|lt|gt|apos|quot|#124|#91|#93);")  # Moses's
_MARK = regex.compile(rf'(?!{_APOSTROPHE}|")[\p{{P}}\p{{S}}]')
_STOP = regex.compile(rf"(?![?!:;])(\p{{Terminal_Punctuation}})(?!{_WORD})(?<={_WORD}( ?).)")
"""A full stop or a comma, of any script. No spelling has a space before one, as French has before a question mark."""
_TERMINAL, _WIDE = regex.compile(r"\p{Terminal_Punctuation}"), regex.compile(r"(?=\p{P})[\p{ea=W}\p{ea=F}]")
_OPENING, _CLOSING = regex.compile(r"[\p{Ps}\p{Pi}¿¡]"), regex.compile(r"[\p{Pe}\p{Pf}\p{Terminal_Punctuation}%…]")
_SPACED_IN_FRENCH = "?!:;%«»"
_QUOTATION = regex.compile(rf"(?<!\S)['‘][^\s'‘’][^\n'‘’]*(?<=\S)['’](?!{_LETTER})")
_AROUND_APOSTROPHE = regex.compile(rf"(?<!{_LETTER})({_LETTER}++)( ?){_APOSTROPHE}( ?)(?=({_LETTER}+))")


class _Gap(NamedTuple):
    """A place that may have a space, between two patterns."""

    left: str
    right: str

    def counts(self, text: str) -> tuple[int, int]:
        """How often it is spaced, and how often closed."""
        found = Counter(regex.findall(f"{self.left}( ?)(?={self.right})", text))
        return found[" "], found[""]

    @property
    def closing(self) -> tuple[str, str]:
        return f" (?<={self.left} )(?={self.right})", ""


_USUALLY_CLOSED = (
    _Gap(r"\p{Sc}", r"\d"),
    _Gap("[@#]", _WORD),
    _Gap(_WORD, "_"),
    _Gap("_", _WORD),
    _Gap(r"\d ?:", r"\d\d"),
)
_BETWEEN_WORDS = _Gap(_UNSPACED, _UNSPACED)


class Guide(NamedTuple):
    """Dev sets as they were given, which show how a study's text is spelt."""

    shards: tuple[Shard, ...]
    columns: tuple[tuple[str, str], ...]
    """Each language that they show, with its column."""


def rules_for(source: Sequence[Shard], column: str, language: str, guide: Guide) -> Rules:
    """The rules for one side of a source. A language without a dev set stays tokenised where the target's is."""
    lines, shown = _sample(source, column), dict(guide.columns).get(language)
    if not shown and _has_spaced_stops(_text(_sample(guide.shards, "target")), 1):
        return ()
    return learn_rules(lines, _sample(guide.shards, shown) if shown else [], language)


def learn_rules(lines: Sequence[str], guide: Sequence[str], language: str) -> Rules:
    """There are rules only if the lines have spaces before their stops or within their words, and the guide has not."""
    text, real = _text(lines), _text(guide)
    if _has_spaced_stops(real, 1):
        return ()
    own, given = _Apostrophes(text), _Apostrophes(real)
    if not (_has_spaced_stops(text, _ENOUGH) or own.split_words(given)):
        return ()
    rules = [(" @([-,.])@ ", r"\1"), *own.rules(given), (r'(?<!\S)" ([^"]+?) "(?!\S)', r'"\1"')]
    rules += [('^" ', '"'), (' "$', '"')]
    for gap in _USUALLY_CLOSED:
        spaced, closed = gap.counts(real)
        rules += [gap.closing] if closed >= spaced and _is_always_spaced(gap, text) else []
    spaced, closed = _BETWEEN_WORDS.counts(real)
    rules += [_BETWEEN_WORDS.closing] if closed > _ENOUGH * spaced else []
    return (*rules, *_mark_rules(text, real, language))


def detokenised(lines: Iterable[str], rules: Rules) -> list[str]:
    """A line that no rule changes stays exactly as it is."""
    compiled, found = [(regex.compile(pattern), replacement) for pattern, replacement in rules], []
    for given in lines:
        spaced = " ".join(given.split())
        line = _unescaped(spaced)
        for pattern, replacement in compiled:
            line = pattern.sub(replacement, line)
        found.append(given if line == spaced else line)
    return found


def _sample(shards: Sequence[Shard], column: str) -> list[str]:
    """Lines from all over a text."""
    chosen = shards[:: len(shards) // _SAMPLE_SHARDS + 1]
    sides = (shard.read([column])[column] for shard in chosen)
    return [line.as_py() for side in sides for line in side[:: len(side) * len(chosen) // _SAMPLE_LINES + 1]]


def _text(lines: Iterable[str]) -> str:
    return _unescaped("\n".join(" ".join(line.split()) for line in lines))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: html.unescape(found[0]), text)


def _has_spaced_stops(text: str, fewest: int) -> bool:
    """Whether its two commonest stops often follow a space. Many a writer puts one before the danda alone."""
    found = _STOP.findall(text)
    spaced = Counter(stop for stop, space in found if space)
    commonest = Counter(stop for stop, _ in found).most_common(2)
    is_often = (3 * spaced[stop] > count for stop, count in commonest if count >= min(_ENOUGH, commonest[0][1]))
    return spaced.total() >= fewest and all(is_often)


def _is_always_spaced(gap: _Gap, text: str) -> bool:
    """Where the text has both spellings, the tokeniser has left the gap alone, and the spaces are the writer's."""
    spaced, closed = gap.counts(text)
    return spaced > 4 * closed


def _mark_rules(text: str, real: str, language: str) -> Iterator[tuple[str, str]]:
    """Brackets and stops go to their word unless the guide disagrees, and other marks only where it shows that."""
    marks = Counter(_MARK.findall(text))
    for mark in sorted(marks):
        sign, is_wide = regex.escape(mark), bool(_WIDE.match(mark))
        opens, closes = bool(_OPENING.match(mark)) or is_wide, bool(_CLOSING.match(mark)) or is_wide
        if mark == "“" and marks["„"] > marks["”"]:  # as in German
            opens, closes = False, True
        if mark in _SPACED_IN_FRENCH and language.partition("_")[0] == "fr":
            opens = closes = False
        is_terminal = _TERMINAL.match(mark) and not is_wide
        before = _Gap(_WORD, f"{sign}(?!{_WORD})" if is_terminal else sign)  # not in `.5` or `.com`
        gaps = [(before, closes, before._replace(left=r"\S"))]
        gaps += [] if is_terminal else [(_Gap(sign, _WORD), opens, _Gap(sign, r"\S"))]
        for gap, is_usual, beside_anything in gaps:
            spaced, closed = gap.counts(real) if mark in real else (0, 0)
            if is_usual and closed >= spaced:
                yield beside_anything.closing
            elif closed >= max(_ENOUGH / 2, 2 * spaced) and _is_always_spaced(gap, text):
                yield gap.closing


class _Apostrophes:
    """A text's apostrophes between letters. Each is a quote, a clitic's mark or a letter, as in `it's` and `jach'a`."""

    def __init__(self, text: str) -> None:
        self._characters = len(text)
        text, self._quotations = _QUOTATION.subn('"', text)
        self.inner, self.starting, self.ending, self.alone = (list[tuple[str, str]]() for _ in range(4))
        shapes = {("", ""): self.inner, (" ", ""): self.starting, ("", " "): self.ending, (" ", " "): self.alone}
        for left, before, after, right in _AROUND_APOSTROPHE.findall(text):
            shapes[before, after].append((left.lower(), right.lower()))

    def split_words(self, guide: "_Apostrophes") -> bool:
        """Whether most are cut off from a word that the guide would write whole."""
        cut = len(self.alone) + abs(len(self.starting) - len(self.ending))  # quotes start and end
        if not guide._keeps_whole(guide.alone + guide.starting + guide.ending):
            return False
        expected = len(guide.inner) * self._characters / guide._characters
        return cut >= max(_ENOUGH, expected / 4, len(self.inner))

    def rules(self, guide: "_Apostrophes") -> Iterator[tuple[str, str]]:
        """Where the guide has no apostrophes, only clitics are joined, which are few and recur."""
        if self._joins(self.starting, self.ending, guide.starting, guide, side=1):
            yield _Gap(_WORD, _APOSTROPHE + _LETTER).closing
        if self._joins(self.ending, self.starting, guide.ending, guide, side=0):
            yield _Gap(_LETTER + _APOSTROPHE, _LETTER).closing
        if guide._keeps_whole(guide.alone):
            lefts, rights = zip(*guide.inner, strict=True)
            left = rf"\b{_one_of(lefts)}" if _are_clitics(lefts) else _one_of(each[-1] for each in lefts)
            right = rf"{_one_of(rights)}\b" if _are_clitics(rights) else _one_of(each[0] for each in rights)
            if _are_clitics(lefts) != _are_clitics(rights):  # a clitic leans on any word
                left, right = (left, _LETTER) if _are_clitics(lefts) else (_WORD, right)
            yield f"(?i) (?<={left} )({_APOSTROPHE}) (?={right})", r"\1"
        yield r"(?<!\S)‘ ([^‘’]+?) ’(?!\S)", r"‘\1’"
        if guide._quotations:
            yield r"(?<!\S)' (.+?) '(?!\S)", r"'\1'"

    def _joins(
        self,
        shape: Sequence[tuple[str, str]],
        opposite: Sequence[tuple[str, str]],
        in_guide: Sequence[tuple[str, str]],
        guide: "_Apostrophes",
        side: int,
    ) -> bool:
        """Whether apostrophes with a space on one side only were cut off. Some languages start or end words so."""
        is_common = len(shape) > max(len(self.inner), 2 * len(opposite))
        is_unseen = len(in_guide) < _ENOUGH and _are_clitics([each[side] for each in shape])
        return is_common and (guide._keeps_whole(in_guide) or is_unseen)

    def _keeps_whole(self, spaced: Sequence[tuple[str, str]]) -> bool:
        return len(self.inner) >= max(_ENOUGH, 2 * len(spaced))


def _are_clitics(parts: Sequence[str]) -> bool:
    """Whether most of these parts of words are among a handful."""
    return len(parts) >= _ENOUGH and sum(count for _, count in Counter(parts).most_common(5)) > 0.75 * len(parts)


def _one_of(texts: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(set(texts)))})"
