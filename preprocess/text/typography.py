"""Giving normalised text the Unicode form, quotes, apostrophes, dashes and spaces that a sample of real text has.

An exported model gets a copy of this file, so it imports nothing of lexgrid.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

Typography = Mapping[str, Any]
"""Rules that JSON can hold. `marks` and `gaps` replace punctuation and spaces, and `form` and `letters` the rest."""

_MARK = re.compile(r"""\s*[-–—]\s*|…|\.\.\.|``|''|´´|’’|["“”„«»'‘’‚`´]""")
_GAP = re.compile(r"[\s!-/:-@\[-`{-~«»´\u2010-\u2027]+")
"""What stands between two words. Normalising changes what is in a gap, and neither makes nor removes one."""
_BEFORE_WORD, _AFTER_WORD = " ([{-/\"'", " )]}-/\"'.,:;!?।"
_BLOCK = 128

_nfc, _nfd = partial(unicodedata.normalize, "NFC"), partial(unicodedata.normalize, "NFD")


def learn_typography(normalised: Sequence[str], given: Sequence[str]) -> Typography:
    """Learn from the same lines in both spellings. Wherever they differ, the commonest given spelling wins."""
    lines = list(zip(normalised, given, strict=True))
    marks = _commonest(
        (key, mark[0], real[0])
        for plain, line in lines
        for (mark, key), real in _paired([*_marks(plain)], [*_MARK.finditer(line)])
        if key != "-"  # a hyphen, unless its gap says otherwise
    )
    gaps = _commonest(
        (
            (_gap_key(gap), _within_text(gap), _within_text(real))
            for plain, line in lines
            for gap, real in _paired([*_GAP.finditer(_with_marks(plain, marks))], [*_GAP.finditer(line)])
        ),
        _gap_lead,
    )
    return {name: rules for name, rules in {"marks": marks, "gaps": gaps, **_letters(given)}.items() if rules}


def with_typography(line: str, rules: Typography) -> str:
    if not rules:
        return line
    gaps, letters = rules.get("gaps", {}), rules.get("letters", {})
    line = _GAP.sub(lambda gap: gaps.get(_gap_key(gap), gap[0]), _with_marks(line, rules.get("marks", {}))).strip()
    line = _nfd(line) if rules.get("form") == "NFD" else line
    longest_first = "|".join(map(re.escape, sorted(letters, key=len, reverse=True)))
    return re.sub(longest_first, lambda found: letters[found[0]], line) if letters else line


def _marks(line: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each mark with its role. A quote opens or closes by the word that it touches, and else by turns."""
    is_open = False
    for mark in _MARK.finditer(line):
        starts = not mark.start() or line[mark.start() - 1] in _BEFORE_WORD
        ends = line[mark.end() : mark.end() + 1] in _AFTER_WORD
        if mark[0] == '"':
            is_open = not is_open if starts == ends else starts
            yield mark, 'opening "' if is_open else 'closing "'
        elif mark[0] == "'":
            yield mark, "opening '" if starts and not ends else "'"
        else:
            yield mark, mark[0] if mark.start() else f"first {mark[0]}"


def _with_marks(line: str, marks: Mapping[str, str]) -> str:
    for mark, key in reversed([*_marks(line)] if marks else []):
        line = line[: mark.start()] + marks.get(key, mark[0]) + line[mark.end() :]
    return line


def _gap_key(gap: re.Match[str]) -> str:
    """The gap's text between its neighbours, each written as 0 if it is a digit and otherwise as a."""
    neighbours = gap.string[: gap.start()][-1:], gap.string[gap.end() : gap.end() + 1]
    before, after = ("0" if each.isdigit() else "a" for each in neighbours)
    return f"{before}{_within_text(gap)}{after}"


def _within_text(gap: re.Match[str]) -> str:
    """A line's end counts as a space, so that what it shows holds between two sentences too."""
    return f"{'' if gap.start() else ' '}{gap[0]}{'' if gap.end() < len(gap.string) else ' '}"


def _paired(ours: Sequence[Any], theirs: Sequence[Any]) -> Iterable[tuple[Any, Any]]:
    return zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ()


def _gap_lead(plain: str, real: str) -> int:
    """The number of lines by which a gap's spelling must win: one to respace its marks, three to change them."""
    return 1 if sorted("".join(plain.split())) == sorted("".join(real.split())) else 3


def _commonest(
    seen: Iterable[tuple[str, str, str]], lead: Callable[[str, str], int] = lambda plain, real: 1
) -> dict[str, str]:
    """For each key, the real spelling that it has most often, if that has the `lead` over its plain one."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for key, plain, real in seen:
        counts[key, plain][real] += 1
    winners = {place: own.most_common(1)[0] for place, own in counts.items()}
    return {
        key: real
        for (key, plain), (real, count) in winners.items()
        if count >= counts[key, plain][plain] + lead(plain, real)
    }


def _letters(given: Sequence[str]) -> dict[str, Any]:
    if all(unicodedata.is_normalized("NFC", line) for line in given):
        return {}
    clusters = [cluster for line in given for cluster in _clusters(line)]
    is_decomposed = [each == _nfd(each) for each in clusters if _nfc(each) != _nfd(each)]
    form = _nfd if 2 * sum(is_decomposed) > len(is_decomposed) else _nfc
    letters = _commonest((form(each), form(each), each) for each in clusters)
    # Text with one precomposed letter that NFC takes apart, such as Bengali's য়, has its script's others too.
    blocks = {ord(real) // _BLOCK for real in letters.values() if len(real) == 1 < len(_nfc(real))}
    others, known = (chr(_BLOCK * block + n) for block in blocks for n in range(_BLOCK)), {*map(form, clusters)}
    letters |= {form(each): each for each in others if len(_nfc(each)) > 1 and form(each) not in known}
    return {"form": "NFD" if form is _nfd else "", "letters": letters}


def _clusters(line: str) -> list[str]:
    """The shortest pieces that Unicode normalises each by itself."""
    found: list[str] = []
    for each in line:
        if found and (unicodedata.combining(each) or _nfc(found[-1] + each) != _nfc(found[-1]) + _nfc(each)):
            found[-1] += each
        else:
            found.append(each)
    return found
