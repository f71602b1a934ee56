"""The one spelling that models read and learn to write."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from preprocess.text.typography import Typography, learn_typography

# Zero-width characters that carry no spelling, and control codes. The joiners U+200C and U+200D do, and stay.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# Every rule of Moses needs one of these, once white space is plain. Most lines have none, and skip all forty.
_MOSES_MATTERS = re.compile("[()`\"„“”–—´‘‚’…«»]|''| [%:;]")
_MOST_PASSES = 10


def normalise(lines: Iterable[str], language: str, *, punctuation: bool) -> list[str]:
    """Give lines NFC, single plain spaces, no invisible characters and, if asked, Moses's punctuation."""
    # SentencePiece reads U+2581 as a space. No-break spaces go before Moses, which would turn "1 000" into "1.000".
    plain = [
        " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", line)).replace("\u2581", " ").split())
        for line in lines
    ]
    if not punctuation:
        return plain
    return [_moses(line, _moses_rules(language)) if _MOSES_MATTERS.search(line) else line for line in plain]


def typography_of(references: Sequence[Sequence[str]], language: str, *, punctuation: bool) -> Typography:
    """The way back from `normalise` to the spelling of these references. Invisible characters do not come back."""
    given = [" ".join(_INVISIBLE.sub("", line).splitlines()).strip() for line in first_references(references)]
    normalised = normalise(given, language, punctuation=punctuation)
    return {} if normalised == given else learn_typography(normalised, given)


def normalise_fully(lines: Iterable[str], language: str) -> list[str]:
    """Repeat Moses's rules, which can change their own output, so that raw and normalised text end up alike."""
    before = list(lines)
    for _ in range(_MOST_PASSES):
        if (after := normalise(before, language, punctuation=True)) == before:
            break
        before = after
    return before


def first_references(references: Sequence[Sequence[str]]) -> list[str]:
    """For each sentence, the first of its references that is not blank."""
    return [next((line for line in row if line.strip()), "") for row in zip(*references, strict=True)]


def normalisation_rules(language: str, *, punctuation: bool) -> dict[str, object]:
    """What `normalise` does, as patterns that another program can apply."""
    rules = _moses_rules(language) if punctuation else []
    substitutions = [(pattern.pattern, replacement) for pattern, replacement in rules]
    return {"invisible": _INVISIBLE.pattern, "punctuated": _MOSES_MATTERS.pattern, "punctuation": substitutions}


def normalised_alike(languages: Iterable[str]) -> bool:
    return len({tuple(_moses_rules(language)) for language in languages}) == 1


def _moses(line: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        if pattern.search(line):
            line = pattern.sub(replacement, line)
    return line.strip()


@cache
def _moses_rules(language: str) -> list[tuple[re.Pattern[str], str]]:
    from sacremoses import MosesPunctNormalizer  # slow to import

    # " +" would rewrite every space as itself.
    rules = MosesPunctNormalizer(lang=language.split("_")[0]).substitutions
    return [(re.compile("  +" if pattern == " +" else pattern), replacement) for pattern, replacement in rules]
