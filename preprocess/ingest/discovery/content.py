"""What the first lines of a file or a column say: whether they are sentences, and in which language."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from preprocess.corpus.filters import script_share
from preprocess.text.common_words import is_more_like

Lines = Sequence[str]

_NOT_SENTENCES = {
    "numbers": re.compile(r"[\W\d_eETZ]+"),
    "letters": re.compile("(?:[A-Za-z\u00c0-\u02af\u1e00-\u1eff][\u0300-\u036f]*){1,2}"),
    "addresses": re.compile(r"(\w+://|www\.)\S+|[\w.+-]+@[\w.-]+|(?a:[\w.~-]*(/[\w.~-]+)+|[\w-]+\.[a-z]{3,4})"),
    "ids": re.compile(r"(?a:(?=\S*[\d_])[!-~]+)"),
}


def why_no_sentences(lines: Lines) -> str | None:
    """What most of the lines are, if they are not sentences."""
    if not (filled := [line.strip()[:500] for line in lines if line.strip()]):
        return "nothing"
    for kind, pattern in _NOT_SENTENCES.items():
        if sum(map(bool, map(pattern.fullmatch, filled))) > 0.6 * len(filled):
            return kind
    return None


def is_vocabulary(lines: Lines) -> bool:
    """A tokeniser's vocabulary starts with a special token or a version, or is ranked by a count or a score."""
    numbers = [float(found[1]) for line in lines if (found := re.fullmatch(r"\S+\s(-?\d+(\.\d+)?)", line))]
    is_ranked = len(numbers) > 0.9 * len(lines) and len(set(numbers)) > 2 and numbers == sorted(numbers, reverse=True)
    return is_ranked or bool(re.fullmatch(r"(?i)[<\[](unk|pad|s|blank)[>\]](\s\d+)?|#version: .*", lines[0]))


def is_repeated(lines: Lines) -> bool:
    """Whether the lines take few values, as labels do, or most of their words are in nearly all of them."""
    filled = [line for line in lines if line.strip()]
    words = [set(re.findall(r"[^\s\d]+", line)) for line in filled]
    counts = Counter(word for each in words for word in each)
    fixed = sum(count for count in counts.values() if count > 0.9 * len(filled))
    return len(filled) > 2 and (len(set(filled)) <= max(1, len(filled) / 5) or fixed > counts.total() / 2)


def is_in_script(lines: Lines, language: str) -> bool:
    return fmean([script_share(line, language) for line in lines if any(map(str.isalpha, line))] or [0]) > 0.3


def target_among(texts: Sequence[Lines], target: str, other: str) -> int | None:
    """Which text is in the target, if its script or its commonest words show it. The rest are in `other`."""
    able = [place for place, lines in enumerate(texts) if is_in_script(lines, target)]

    def clearly_in(language: str) -> list[int]:
        return [a for a in able if all(is_more_like(language, texts[a], texts[b]) for b in able if b != a)]

    if found := clearly_in(target):
        return found[0]
    others = clearly_in(other) if other and len(able) == 2 else []
    return next(place for place in able if place not in others) if others else None
