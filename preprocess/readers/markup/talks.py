"""IWSLT's training files, named `train.tags.*`: a sentence on each line, between lines that describe the talks."""

import re
from collections.abc import Iterable, Iterator

_TAGS = "doc|url|keywords|speaker|talkid|title|description|reviewer|translator"
DESCRIPTION = re.compile(rf"\s*</?({_TAGS})[\s/>]")
_TRANSCRIPT = re.compile("</?transcript>")


def spoken(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        text, marks = _TRANSCRIPT.subn("", line)
        if not DESCRIPTION.match(line) and (text.strip() or not marks):
            yield text
