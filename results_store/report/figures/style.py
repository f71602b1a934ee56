"""What every figure shares: its size, its colours, and labels that its font can draw."""

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from results_store.report.romanisation import with_stand_ins

COLUMN_INCHES = 3.3
STYLE: Any = {
    "font.family": "DejaVu Sans",  # matplotlib brings it
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
}
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's
_MARKERS = "os^Dv<>P"
_LEGEND_CHARACTERS, _TITLE_CHARACTERS = 50, 60


@dataclass(frozen=True)
class Drawing:
    name: str
    caption: str
    figure: Figure
    is_leading: bool = False
    """Whether it stands beside the main table."""

    def rendered(self) -> dict[str, bytes]:
        """Return the figure's file in each format."""
        font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
        for text in self.figure.findobj(Text):
            text.set_text(with_stand_ins(text.get_text(), lambda c: c == "\n" or bool(font.get_char_index(ord(c)))))
        files = {"png": io.BytesIO(), "pdf": io.BytesIO()}
        self.figure.savefig(files["png"], format="png", dpi=300)
        self.figure.set_layout_engine("none")
        self.figure.savefig(files["pdf"], format="pdf", metadata={"CreationDate": None})
        return {form: file.getvalue() for form, file in files.items()}


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def tick_labels(labels: Sequence[str]) -> list[str]:
    """Ticks make their text anew when they are drawn, so theirs is spelt out beforehand."""
    return [with_stand_ins(label, str.isascii) for label in labels]


def panels(titles: Sequence[str], x_label: str, y_label: str, height: float = 1.35) -> tuple[Figure, list[Axes]]:
    across = min(2, len(titles))
    down = math.ceil(len(titles) / across)
    figure = Figure(figsize=(COLUMN_INCHES, 0.6 + down * (height if across > 1 else 1.8)), layout="constrained")
    width = _TITLE_CHARACTERS // across
    titles = ["\n".join(textwrap.fill(line, width) for line in title.split("\n")) for title in titles]
    axes = [figure.add_subplot(down, across, number + 1, title=title) for number, title in enumerate(titles)]
    for number, each in enumerate(axes):
        each.set(xlabel=x_label if number >= len(axes) - across else "", ylabel="" if number % across else y_label)
    return figure, axes


def add_legend(figure: Figure, title: str | None = None) -> None:
    """Add one legend for all panels, under them."""
    series = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    if entries := {label: handle for own in series for handle, label in own}:
        across = max(1, min(len(entries), _LEGEND_CHARACTERS // (max(map(len, entries)) + 6)))
        figure.set_figheight(figure.get_figheight() + 0.14 * (math.ceil(len(entries) / across) + bool(title)))
        options: Any = {"loc": "outside lower center", "columnspacing": 1, "handlelength": 1.5, "handletextpad": 0.4}
        figure.legend(list(entries.values()), list(entries), ncols=across, title=title, **options)
