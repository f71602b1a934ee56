"""Telling English from another language in Latin letters, by its commonest words."""

import re
from collections.abc import Sequence

_COMMONEST = frozenset(
    re.findall(
        r"\w+",
        "the of and to is you that it with for this are be have has not was were he she they we what from by at my "
        "your his i",
    )
)


def is_the_english_one(lines: Sequence[str], others: Sequence[str]) -> bool:
    """Whether `lines` are clearly English, and `others` clearly not."""
    return _share(lines) > max(0.1, 3 * _share(others))


def _share(lines: Sequence[str]) -> float:
    words = re.findall(r"[^\W\d_]+", " ".join(lines).casefold())
    return sum(word in _COMMONEST for word in words) / max(len(words), 1)
