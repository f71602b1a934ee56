"""IWSLT's training files, named `train.tags.*`: a sentence on each line, between lines that describe the talks."""

import re
from collections.abc import Iterable, Iterator, Sequence

_TAGS = "doc|url|keywords|speaker|talkid|title|description|reviewer|translator"
_DESCRIPTION = re.compile(rf"\s*</?({_TAGS})[\s/>]")
_TRANSCRIPT = re.compile("</?transcript>")


def describe_a_talk(lines: Sequence[str]) -> bool:
    """Whether the lines start as such a file does."""
    return sum(bool(_DESCRIPTION.match(line)) for line in lines[:9]) > 1


def spoken(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        text, marks = _TRANSCRIPT.subn("", line)
        if not _DESCRIPTION.match(line) and (text.strip() or not marks):
            yield text
