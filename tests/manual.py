"""Reading a page of the manual as a user would: the grids to save, and the commands to type."""

import re
import shlex
from dataclasses import dataclass
from itertools import groupby

_BLOCK = re.compile(r"(?ms)^ *```(\w+)\n(.*?)^ *```")
_JOINTS = {"|", "||", "&", "&&", ";"}


@dataclass(frozen=True)
class Command:
    words: list[str]
    piped: str
    """What `echo` gives it."""

    @property
    def arguments(self):
        """Those of `lexgrid`, wherever that stands in the line, and none for another program."""
        for place, word in enumerate(self.words):
            if re.fullmatch("(.*bin/)?lexgrid", word):
                return next(_parted(self.words[place + 1 :], {"<", ">"}), [])
        return []

    @property
    def input_file(self):
        return self.words[self.words.index("<") + 1] if "<" in self.words else None


def blocks(page, *languages):
    return [text for language, text in _BLOCK.findall(page) if language in languages]


def grids(page):
    """By the file's name, which a comment gives in the first line."""
    return {found[1]: text for text in blocks(page, "yaml") if (found := re.match(r"# (\S+\.yaml)\n", text))}


def commands(page):
    for line in "".join(blocks(page, "sh", "bash", "shell", "console")).replace("\\\n", " ").splitlines():
        lexer, piped = shlex.shlex(line, posix=True, punctuation_chars=True), ""
        lexer.whitespace_split = True
        for words in _parted(lexer, _JOINTS):
            yield Command(words, piped)
            piped = " ".join(words[1:]) + "\n" if words[0] == "echo" else ""


def _parted(words, separators):
    return (list(part) for is_separator, part in groupby(words, separators.__contains__) if not is_separator)
