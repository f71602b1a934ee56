"""What the words of a file's name, and of its folders', say of its language, its split and its set."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import regex
from babel import Locale, localedata

from preprocess.ingest.sources import Split
from preprocess.readers.tables.headers import ROLE_WORDS, TARGET_WORDS, heading_language, telling_part, word_set
from preprocess.text.language_names import is_well_known, names_language
from preprocess.text.languages import as_written, canonical_language, code_language, fits

_JARGON = word_set(
    "all and ann big bpe csv dev doc end for hyp ids idx key label log low map max min mix mono new nmt num old org "
    "out par pos pre raw res row sample seg sen set sgm sim snt spm sub sys tab tag tags tar ted test text the tmp tmx "
    "tok top train trn tst tsv txt url val web wiki wmt xml zip"
)
_NO_LANGUAGES = ROLE_WORDS | _JARGON
"""Most of these are some language's code or name, but far more often mean something else."""
_ALSO_LANGUAGES = word_set("ann min mix new tar")
"""These are jargon, unless they end a name as a language's code does: `train.tar` is in Rarámuri."""
EVERYDAY_WORDS = word_set("am an as be he id is it ml mt my no or so to")
"""These are codes only alone or in a direction: the folder `my-MT` is in neither Burmese nor Maltese."""
_SPLIT_WORDS: dict[Split, str] = {
    "test": r"(?!(la|con|pro|at|grea|shor|fas)test|\w*test(ament|imon))\w*test\w*|tst|eval\w*|heldout|blind",
    "dev": r"(news\w*|wmt|med)?dev(set|data)?|devel|development|val|valid|validation|tune|tuning",
    "train": r"train\w*|trn",
}
_EBIBLE = re.compile(r"^([a-z]{3})-\1[\w-]*$")
"""The eBible corpus names a file by its language and its translation's id: `eng-engwebp`."""
_LONGEST_NAME = 4
_WORD = regex.compile(r"([^\p{L}\p{M}\d]*)(\d+|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+)")


@dataclass(frozen=True)
class Naming:
    """A naming turns what a file or a heading calls a language into its code."""

    written_target: str
    renamed: Mapping[str, str]
    """What `--language NAME=CODE` says, with the names in lower case."""

    @property
    def target(self) -> str:
        return canonical_language(self.written_target)

    def code(self, label: str) -> str:
        """The code that a label names, or "". A code keeps its spelling, unless it fits the target."""
        usual = as_written(label) if code_language(label) else names_language(label)
        code = self.renamed.get(label.casefold()) or usual or ""
        return self.target if code and fits(code, self.written_target) else code

    def english_name(self, heading: str) -> str | None:
        """The heading, if a caption could call its language that."""
        is_name = heading.casefold() in self.renamed or names_language(heading)
        return heading if is_name and heading.istitle() and not code_language(heading) else None

    def heading_code(self, heading: str) -> str:
        language, part = heading_language(heading), telling_part(heading)
        is_own = heading.casefold() in self.renamed
        return self.code(heading if is_own else part if code_language(part) else language or "")


@dataclass(frozen=True)
class Word:
    """A word of a name, in lower case, with the `joint` that parts it from the word before."""

    text: str
    joint: str
    code: str
    in_folder: bool

    @property
    def language(self) -> str:
        return code_language(self.code) or ""


def words_of(text: str, naming: Naming, in_folder: bool = False) -> list[Word]:
    """A language's whole name is one word, and so is its code: `upper sorbian`, `hin_Deva`, `pt-BR`."""
    words: list[Word] = []
    before, target = "", naming.target
    for joint, written in _WORD.findall(text):
        lower = written.lower()
        if words and words[-1].code and joint in ("-", "_", "@") and _qualifies(written, before, target, words[-1]):
            whole = f"{words[-1].text}_{lower}"
            words[-1] = replace(words[-1], text=whole, code=naming.code(whole))
        elif _is_direction(lower, target):
            for half, mark in ((lower[:2], joint), (lower[2:], "-")):
                words.append(Word(half, mark, naming.code(half), in_folder))
        else:
            is_fragment = len(written) < 2 or (in_folder and not joint and before not in ("", "2"))
            code = "" if is_fragment or lower in _NO_LANGUAGES - naming.renamed.keys() else naming.code(lower)
            words.append(Word(lower, joint if words else "/", code, in_folder))
            _join_name(words, naming)
        before = written
    return words


def _join_name(words: list[Word], naming: Naming) -> None:
    """The last words become one, if together they are a language's name."""
    for start in range(max(0, len(words) - _LONGEST_NAME), len(words) - 1):
        name = " ".join(word.text for word in words[start:])
        if all("." not in word.joint for word in words[start + 1 :]) and (code := naming.code(name)):
            words[start:] = [replace(words[start], text=name.replace(" ", "_"), code=code)]
            return


def side_words(name: str, naming: Naming) -> list[Word]:
    """The words of the name of a file that may hold one language."""
    *words, last = words_of(_EBIBLE.sub(r"ebible.\1", name), naming) or [Word("", "", "", False)]
    is_unnamed = not any(word.code for word in words) or any(word.text == last.text for word in words)
    is_code = last.joint == "." and last.text in _ALSO_LANGUAGES and is_unnamed
    return [*words, replace(last, code=naming.code(last.text)) if is_code else last]


def _qualifies(written: str, before: str, target: str, word: Word) -> bool:
    """Whether the word is a script, a region or a variety of the code before it."""
    if not code_language(f"{word.text}_{written}"):
        return False
    if len(written) > 4 or written == "419":
        return True
    if len(written) == 4:
        return written.title() in Locale("en").scripts
    if len(written) == 2 and written.isupper() and not before.isupper():
        return names_language(written) != target
    # In `pt-br` the second is a region, and in `en-gu` a language.
    is_pair = is_well_known(written) and target in (names_language(before), names_language(written))
    return len(written) == 2 and localedata.exists(f"{before.lower()}_{written.upper()}") and not is_pair


def _is_direction(text: str, target: str) -> bool:
    """Whether the word is two codes run together, as WMT writes a direction: `deen`."""
    two = text[:2], text[2:]
    return len(text) == 4 and target in two and all(map(is_well_known, two)) and text not in ("teen", "seen", "been")


def splits_among(texts: list[str]) -> list[Split]:
    found = [split for split, form in _SPLIT_WORDS.items() if any(re.fullmatch(form, text) for text in texts)]
    return ["test"] if ("dev", "test") in pairwise(texts) and "train" not in found else found


@dataclass(frozen=True)
class Name:
    parts: tuple[tuple[Word, ...], ...]
    """The words of each folder, and last of the file."""
    outer: int
    """How many of the parts lie outside what is surveyed. They may name a language, but no split."""

    @property
    def words(self) -> list[Word]:
        return [word for part in self.parts for word in part]

    @property
    def ends_in_unknown_code(self) -> bool:
        """Whether it ends as `train.wix` does."""
        last = self.words[-1]
        is_word = last.code or last.text in _NO_LANGUAGES or splits_among([last.text])
        return last.joint == "." and last.text.isalpha() and len(last.text) in (2, 3) and not is_word

    def splits(self) -> list[Split]:
        """The splits that are named by the innermost part that names any."""
        named = (splits_among([word.text for word in part]) for part in reversed(self.parts[self.outer :]))
        return next(filter(None, named), [])

    def directions(self) -> list[tuple[Word, Word]]:
        """The directions that it names, such as `de-en` and `de2en`, the innermost first."""
        found = []
        for part in self.parts:
            words = [word for word in part if word.text not in ("2", "to")]
            found += [(a, b) for a, b in pairwise(words) if a.language and b.language and "." not in b.joint]
        return [(a, b) for a, b in reversed(found) if a.language != b.language]

    def languages(self, target: str) -> Iterator[Word]:
        """The words that are likely to name the other language of a file that holds two, the innermost first."""
        paired = [word for two in self.directions() if target in (two[0].language, two[1].language) for word in two]
        for part in reversed(self.parts):
            for word in reversed(part):
                is_likely = is_well_known(word.text) and (word.text not in EVERYDAY_WORDS or len(part) == 1)
                if word.language not in ("", target) and (is_likely or word in paired):
                    yield word

    def title(self, whole: bool = False) -> str:
        """The set's title: `newstest2019` for `newstest2019-guen-src.gu.sgm`. If `whole`, it keeps all words."""
        parts = self.parts[self.outer :] if whole else self.parts[-1:]
        words = [word for part in parts for word in part]
        numbers = [word for role, word in pairwise(words) if role.text in TARGET_WORDS and len(word.text) == 1]
        kept = [word for word in words if word.text not in ROLE_WORDS and word not in numbers]
        kept = [word for word in kept if whole or not word.language]
        return "".join(f"-{word.text}" if word.joint else word.text for word in kept).strip("-")
