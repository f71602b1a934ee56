"""The declaration of an axis. Its values are text here, as trial names write them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

_SWITCHES = {"true": "on", "false": "off"}

Pairs = list[tuple[str, str]]
"""The values to compare: each is tested against the second of its pair."""


def against_plain(axis: "Axis", values: Sequence[str]) -> Pairs:
    """Pair each value with the plain one, or with the first if the grid lacks that."""
    base = next((value for value in values if value == axis.plain), values[0])
    return [(value, base) for value in values if value != base]


def against_previous(axis: "Axis", values: Sequence[str]) -> Pairs:
    return [(value, previous) for previous, value in pairwise(sorted(values, key=axis.order))]


@dataclass(frozen=True)
class AxisQuestion:
    text: str
    pairs: Callable[["Axis", Sequence[str]], Pairs] | None = against_plain
    """None tests the value that is best on dev against the runner-up."""
    name: str = ""
    """The name of its table, if that is not the axis's key."""
    within: tuple[str, ...] = ()
    """It is asked for each value of these axes. The values of other axes are chosen on dev."""
    needs_training: bool = False
    """Whether it leaves out trials that only test their parent's model."""


@dataclass(frozen=True, kw_only=True)
class Plot:
    """How the score is plotted against an axis. By default each language has a line."""

    name: str = ""
    """The end of the figure's name, in place of `against/KEY`."""
    caption: str = ""
    """The end of the caption, in place of `against the LABEL`."""
    lines: str = ""
    """The axis whose values get a line each. The languages then get a panel each."""
    panels: tuple[str, ...] = ()
    """The axes whose values get a panel each. Of the remaining axes, the values that are best on dev are shown."""
    chooses_whole_lines: bool = False
    """Whether those values are chosen once for a line, and not for each of its points."""
    scale: Literal["linear", "log"] | None = None
    """Without it, the values are evenly spaced."""
    is_curve: bool = False
    """Whether the scores start at zero, and the seeds' spread is a band."""


@dataclass(frozen=True, kw_only=True)
class Axis:
    label: str
    plain: str | None = None
    """The value that changes nothing."""
    order: Callable[[str], float] | None = None
    """Sorts the values. Without it, a plot sorts numbers, and leaves words in the grid's order."""
    question: AxisQuestion | None = None
    """Without it, a report asks which value suits each language."""
    plot: Plot = field(default_factory=Plot)

    phrase: Callable[[str], str] | None = None
    """Turns a value into a noun phrase, in place of `LABEL VALUE`."""
    phrases: Mapping[str, str] = field(default_factory=dict)
    """The noun phrases of single values."""
    cell: Callable[[str], str] = str
    """Spells a value for a cell or a tick that stands under the label."""
    heading: str = ""
    """The format of a value as a table's heading, in place of `LABEL VALUE`."""

    is_size: bool = False
    """Whether 4000 is written `4k`."""
    is_amount: bool = False
    """Whether one end is expected to win, so that plots against other axes give each value a panel."""
    is_sample: bool = False
    """Whether each seed draws its own sample of so many training pairs."""
    selects_data: bool = False
    """Whether findings compare only equal values of it. An experiment without it has the plain value."""
    shapes_vocabulary: bool = False
    changes_scoring: bool = False
    """Whether scores under two of its values are counted differently, and so never compete."""
    has_language_codes: bool = False

    def words(self, value: str) -> str:
        """Return a value as a noun phrase, such as `the Devanagari script`."""
        if value in self.phrases:
            return self.phrases[value]
        if self.phrase:
            return self.phrase(value)
        return f"{self.label} {_SWITCHES.get(value, value)}"
