"""Which way a text is translated."""

from typing import NamedTuple


class Direction(NamedTuple):
    """The codes of the language that is read, and of the one that is written."""

    source: str
    target: str
