"""Why a training pair, or a line of monolingual text, is dropped."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from preprocess.settings import CleanSettings
from preprocess.text.languages import characters_per_word, script_code

REASONS = (
    "empty",
    "too_long",
    "too_short",
    "length_ratio",
    "identical",
    "braces",
    "wrong_script",
    "leaked",
    "duplicate",
    "over_limit",
)
"""A pair is counted once, under the first of these that holds."""
PAIR_SETTINGS = ("max_ratio", "drop_identical")
"""The settings that compare two sides, and so do nothing to monolingual text."""

# Writing systems that are several of Unicode's scripts, or a variant of one.
_UNICODE_SCRIPTS = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang", "Hani"]}


def failed_filters(
    pairs: pa.Table, languages: tuple[str, ...], settings: CleanSettings
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Yield each filter that judges a pair by itself, with the mask of the normalised pairs that fail it.

    With one language, the table is monolingual text.
    """
    sides = [pairs[name] for name in ("source", "target")[: len(languages)]]
    spaced = np.array([pc.count_substring(side, " ").to_numpy() + 1 for side in sides])
    words = np.array([*map(_words, sides, spaced, languages)]) if estimates_words(languages, settings) else spaced
    fewer, more = words.min(0), words.max(0)
    yield "empty", np.any([pc.equal(side, "").to_numpy() for side in sides], axis=0)
    yield "too_long", spaced.max(0) > settings.max_words  # no pair is lost to an estimate that nobody asked for
    yield "too_short", fewer < settings.min_words
    if settings.max_ratio:
        yield "length_ratio", more > settings.max_ratio * fewer
    if settings.drop_identical and sides[1:]:
        yield "identical", pc.equal(*sides).to_numpy()
    if settings.drop_braces:
        yield "braces", np.any([pc.match_substring_regex(side, "[{}]").to_numpy() for side in sides], axis=0)
    if settings.min_script_share:
        shares = [
            [script_share(line, language) for line in side.to_pylist()]
            for side, language in zip(sides, languages, strict=True)
        ]
        yield "wrong_script", np.min(shares, axis=0) < settings.min_script_share


def estimates_words(languages: tuple[str, ...], settings: CleanSettings) -> bool:
    """Whether a filter depends on the number of words in a language that has no spaces."""
    return any(map(characters_per_word, languages)) and (settings.min_words > 1 or bool(settings.max_ratio))


def _words(side: pa.ChunkedArray, spaced: NDArray[np.integer], language: str) -> NDArray[np.number]:
    if not (characters := characters_per_word(language)):
        return spaced
    letters = _script_patterns(language)[0]
    in_script = np.array([sum(map(len, letters.findall(line))) for line in side.to_pylist()])
    return np.maximum(spaced, np.ceil(in_script / characters))


def script_share(line: str, language: str) -> float:
    """The smaller of two shares: of the words that hold a letter of the language's script, and of the characters."""
    letters, words = _script_patterns(language)
    characters = len(line) - line.count(" ")
    in_script = sum(map(len, letters.findall(line)))
    return min(in_script / max(characters, 1), len(words.findall(line)) / (line.count(" ") + 1))


@cache
def _script_patterns(language: str) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    code = script_code(language)
    letter = "".join(rf"\p{{Script_Extensions={script}}}" for script in _UNICODE_SCRIPTS.get(code, [code]))
    return regex.compile(f"[{letter}]+"), regex.compile(f"[{letter}][^ ]*")
