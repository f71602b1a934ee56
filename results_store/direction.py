"""Which way a corpus is translated."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Direction:
    source: str
    """The language that is read."""
    target: str
    """The language that is written."""
    is_reversed: bool = False
    """True out of the grid's target. The codes cannot tell, since a corpus may pair a language with itself."""

    @property
    def language(self) -> str:
        """The one that the corpus is listed under."""
        return self.target if self.is_reversed else self.source

    def reversed(self) -> "Direction":
        return Direction(self.target, self.source, not self.is_reversed)
