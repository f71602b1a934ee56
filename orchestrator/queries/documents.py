"""Taking text apart into the sentences that a model can translate and the layout around them, and joining it again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import regex

from preprocess.ingest.text_staging import split_sentences
from preprocess.settings import CleanSettings

_MOST_WORDS = CleanSettings().max_words
"""Models learn from no longer sentences."""
_WORDS_IN_A_PART = 40

_MARKER = r"(?:[-*+•◦▪‣·–—>]|#{1,6}|\[[ xX]\]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})\)|(?:\d{1,3}\.)+|[a-z]\.)"
_LAYOUT = regex.compile(rf"((?:\s|{_MARKER}\s|>)*)(.*(?<!\s))?(\s*)", regex.DOTALL)
_TABS = regex.compile(r"((?<!\s)\s*\t\s*)")
_TRANSLATABLE = regex.compile(r"(?V1)[\p{L}\p{Nd}--[0-9]]")
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fc\uff01-\uff60"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""These scripts have spaces between sentences, but none between words."""
_WORD = regex.compile(rf"[{_CJK}]{{1,2}}|[{_UNSPACED}]{{1,6}}|[^\s{_CJK}{_UNSPACED}]+")
_NO_SPACE_AT_ALL = regex.compile(f"[{_CJK}]")
_NO_SPACE_IN_SENTENCES = regex.compile(f"[{_CJK}{_UNSPACED}]")
_BREAKS = (r"[\p{STerm};|]\s+|[\u3002\uff1b]", r"[,:،]\s+|[\uff0c\u3001\uff1a]", r"[\s\u200b]+", r"\X")
"""The places at which a long sentence may be parted, the best first."""


@dataclass(frozen=True)
class Paragraph:
    """A line of the input, or several that were wrapped."""

    first: int
    last: int
    """The numbers of its lines."""
    opening: str
    """Its indentation and list marker."""
    text: str
    closing: str

    @property
    def lines(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"

    @property
    def cells(self) -> list[str]:
        """Its text, with the tabs between its cells as items of their own."""
        return _TABS.split(self.text)


def paragraphs(lines: Sequence[str], first: int, *, unwrap: bool) -> list[Paragraph]:
    found = []
    for number, line in enumerate(lines, first):
        layout = _LAYOUT.match(regex.sub(r"^\ufeff|\r?\n\Z", "", line).replace("\n", " "))
        assert layout
        found.append(Paragraph(number, number, *layout.groups("")))
    if not unwrap:
        return found
    blocks = groupby(found, lambda each: any(map(str.isalnum, each.text)) and "\t" not in each.text)
    return [each for is_prose, block in blocks for each in (_unwrapped([*block]) if is_prose else block)]


def _unwrapped(lines: Sequence[Paragraph]) -> Iterator[Paragraph]:
    width = max(len(each.opening + each.text) for each in lines)
    head, texts = lines[0], []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        if following and _runs_on(head, line, following, width):
            is_closed_up = regex.search(r"\p{L}[-\xad]$", line.text) or all(
                map(_NO_SPACE_IN_SENTENCES.match, (line.text[-1], following.text[0]))
            )
            texts.append(line.text if is_closed_up else f"{line.text} ")
        else:
            yield replace(head, last=line.last, text="".join([*texts, line.text]), closing=line.closing)
            head, texts = following or head, []


def _runs_on(head: Paragraph, line: Paragraph, following: Paragraph, width: int) -> bool:
    """Whether `following` goes on with the paragraph that began at `head`, and has come as far as `line`."""
    if "#" in head.opening or following.opening.count(">") != head.opening.count(">"):
        return False
    if following.opening.replace(">", "").strip():
        return False
    if following.text[0].islower():
        return True
    is_indented = len(following.opening) > len(line.opening) and not (line is head and head.opening.strip())
    word = "" if _NO_SPACE_IN_SENTENCES.match(following.text) else following.text.split()[0]
    return not is_indented and len(line.opening + line.text + word) >= width / 2


def is_translatable(text: str) -> bool:
    """A rule, a number or a row of stars needs no translation, and a model would invent one."""
    return bool(_TRANSLATABLE.search(text))


def sentences(text: str, language: str) -> list[str]:
    """Split text into sentences, and overlong ones into parts. Together they are the whole of it, spaces and all."""
    cuts, end = [0], 0
    for sentence in split_sentences([text], language):
        start = text.index(sentence, end)
        end = start + len(sentence)
        # The library gives the apostrophe that begins a word to the sentence before, and parts web addresses.
        if opening := regex.compile(r"(?r)(?<=\s)['’‘\"]+").match(text, cuts[-1], start):
            start = opening.start()
        is_within_a_word = regex.fullmatch(r"[!-~]{2}", text[start - 1 : start + 1])
        if not is_within_a_word and is_translatable(text[cuts[-1] : start]) and any(map(str.isalpha, sentence)):
            cuts.append(start)
    found = (text[start:end] for start, end in pairwise([*cuts, len(text)]))
    return [part for each in found for part in (_parts(each) if _words(each) > _MOST_WORDS else [each])]


def _words(text: str) -> int:
    return len(_WORD.findall(text))


def _parts(text: str) -> list[str]:
    return [part for half in halves(text) for part in _parts(half)] if _words(text) > _WORDS_IN_A_PART else [text]


def halves(text: str) -> tuple[str, str]:
    """Part a text in its middle half: after a clause, or else between words, or else between letters."""
    middle = len(text) // 2
    ends = ([each.end() for each in regex.finditer(pattern, text)] for pattern in _BREAKS)
    nearest = (min(own, key=lambda end: abs(end - middle), default=0) for own in ends)
    cut = next((each for each in nearest if abs(each - middle) <= middle // 2), middle)
    return text[:cut], text[cut:]


def joined(sources: Sequence[str], translations: Sequence[str]) -> str:
    """Join the translations of neighbouring sentences, with their sources' spaces where the script has any."""
    texts = []
    for source, (text, following) in zip(sources, pairwise([*translations, ""]), strict=True):
        is_spaced = following and not _NO_SPACE_AT_ALL.search(text[-1:] + following[:1])
        texts.append(text + (source[len(source.rstrip()) :] or " ") if is_spaced else text)
    return "".join(texts)
