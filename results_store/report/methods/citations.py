"""Citations within a paragraph, and the entries of `refs.bib` that paragraphs use."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

_CITATION = re.compile(r" \0cite:([a-z0-9,-]+)\0")
_SPELLINGS = {"Popovic": "Popović", "Nllb": "NLLB Team"}


def cite(*keys: str) -> str:
    """Return a citation's marker, to follow a word. No name from a grid or a file system looks like it."""
    return f" \0cite:{','.join(keys)}\0"


def with_citations(paragraph: str, escape: Callable[[str], str], *, as_latex: bool = False) -> str:
    """Write a paragraph for one format, whose `escape` need not keep spaces."""

    def written(keys: str) -> str:
        return rf"\cite{{{keys}}}" if as_latex else f"({'; '.join(map(author_and_year, keys.split(',')))})"

    parts = _CITATION.split(paragraph)
    texts = [(" " if text.startswith(" ") else "") + escape(text.strip()) for text in parts[::2]]
    citations = [f" {written(keys)}" for keys in parts[1::2]]
    return "".join(text + citation for text, citation in zip(texts, [*citations, ""], strict=True))


def author_and_year(key: str) -> str:
    """A key starts with one surname, with two, or with one and `etal`."""
    names, year, _ = re.split(r"-(\d{4})-", key)
    first, *others = (_SPELLINGS.get(name.title(), name.title()) for name in names.split("-"))
    return f"{first}{''.join(' et al.' if name == 'Etal' else f' and {name}' for name in others)}, {year}"


def bibliography(paragraphs: Iterable[str]) -> str:
    cited = {key for text in paragraphs for keys in _CITATION.findall(text) for key in keys.split(",")}
    return "\n".join(_entries()[key] for key in sorted(cited))


@cache
def _entries() -> dict[str, str]:
    text = Path(__file__).with_name("refs.bib").read_text(encoding="utf-8")
    return {found[1]: found[0] for found in re.finditer(r"(?ms)^@\w+\{([^,]+),.*?^\}\n", text)}
