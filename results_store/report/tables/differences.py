"""Where two systems differ, as tables and example sentences."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from results_store.analysis.breakdown import Band, Breakdown, Example, Marked
from results_store.analysis.frequencies import Frequencies
from results_store.report.caveats import pretrained_note
from results_store.report.conclusions.comparisons import Alternative, Comparison
from results_store.report.table import DASH, Cell, Line, Section, Table, interval_text, signed
from results_store.report.wording import pair_code, pair_label, pair_words, set_words

BREAKDOWNS = ("length", "frequency")


class Differences:
    """Where the two settings of a comparison differ. They must have been scored against the same references."""

    def __init__(self, comparison: Comparison, frequencies: Frequencies, by: Collection[str], examples: int) -> None:
        breakdown, setting = Breakdown(*comparison.pair), comparison.setting
        self._result, self._digits = setting.first, setting.scorer.digits
        counts = frequencies.of(self._result.direction) if "frequency" in by else None
        self.lengths = breakdown.by_length() if "length" in by else []
        self.frequencies = [] if counts is None else breakdown.by_frequency(counts)
        self.examples = breakdown.examples(examples) if examples else []

        first, second = map(Alternative.full_name, comparison.sides, comparison.pair)
        self._legend = f"A is {first}, and B is {second}"
        test_set = "" if self._result.test_set == "test" else f", {self._result.test_set}"
        self.title = f"{pair_label(self._result)}{test_set}: {self._legend}"
        self.examples_title = f"The sentences whose {setting.unit} differs most"
        if any(len(side.scores) > 1 for side in comparison.pair):
            self.examples_title += ", as each side's first seed translates them"
        self._caveats = pretrained_note(each.finished[0] for each in comparison.pair)
        self.tables = [*self._length_table(setting.unit, breakdown.length_unit), *self._frequency_table()]

    def example_rows(self, example: Example) -> list[tuple[str, Marked]]:
        """Return the source, the reference and both hypotheses, each after its heading."""
        headings = [f"{name} ({score:.{self._digits - 1}f})" for name, score in zip("AB", example.scores, strict=True)]
        given = [(f"line {example.line}", [(example.source, False)]), ("reference", [(example.reference, False)])]
        return [*given, *zip(headings, example.hypotheses, strict=True)]

    def as_data(self) -> dict[str, Any]:
        result = self._result
        return {
            "language": result.language,
            "test_set": result.test_set,
            "source_language": result.direction.source,
            "target_language": result.direction.target,
            "length": [_band_data(band, "sentences") for band in self.lengths],
            "frequency": [_band_data(band, "words") for band in self.frequencies],
            "examples": [*map(_example_data, self.examples)],
        }

    def _length_table(self, unit: str, length_unit: str) -> Iterator[Table]:
        def interval(band: Band) -> str:
            return interval_text(band.estimate, self._digits) if band.estimate else DASH

        lines = [Line([_range(band)], [*_cells(band, self._digits), Cell(interval(band))]) for band in self.lengths]
        headings = [f"source {length_unit}", "sentences", "A", "B", "A − B", "95% interval"]
        note = "The intervals are not corrected for there being several."
        yield from self._table("length", f"{unit} by sentence length", headings, lines, note)

    def _frequency_table(self) -> Iterator[Table]:
        lines = [Line([_range(band)], _cells(band, 2)) for band in self.frequencies]
        headings = ["times in training", "reference words", "A", "B", "A − B"]
        note = (
            "Words are counted, without case or punctuation, in the pair's whole clean training corpus, or in the "
            "others' if it has none."
        )
        yield from self._table("frequency", "Word F-measure by training frequency", headings, lines, note)

    def _table(self, name: str, what: str, headings: list[str], lines: list[Line], note: str) -> Iterator[Table]:
        result = self._result
        if lines:
            yield Table(
                name=f"compare/{pair_code(result)}/{result.test_set}/{name}".replace("→", "-"),
                title=what,
                caption=f"{what} for {pair_words(result)} on {set_words([result.test_set])}. {self._legend}.",
                label_headings=headings[:1],
                columns=[(heading,) for heading in headings[1:]],
                sections=[Section("", lines)],
                notes=[note, *self._caveats],
                caveats=self._caveats,
            )


def joined(pieces: Marked, escape: Callable[[str], str], before: str, after: str) -> str:
    """Join pieces with a format's own marks around those that differ. Its `escape` need not keep spaces."""
    return "".join(
        text if text.isspace() else f"{before}{escape(text)}{after}" if differs else escape(text)
        for text, differs in pieces
    )


def _range(band: Band) -> str:
    if band.high is None:
        return f"{band.low:,} or more"
    return f"{band.low:,}" if band.high == band.low else f"{band.low:,} to {band.high:,}"


def _cells(band: Band, digits: int) -> list[Cell]:
    first, second = band.scores
    texts = f"{band.count:,}", f"{first:.{digits}f}", f"{second:.{digits}f}", signed(first - second, digits)
    return [*map(Cell, texts)]


def _band_data(band: Band, counted: str) -> dict[str, Any]:
    (first, second), found = band.scores, band.estimate
    data = {"from": band.low, "to": band.high, counted: band.count, "first": first, "second": second}
    return data | {"difference": first - second, "interval": [found.low, found.high] if found else None}


def _example_data(example: Example) -> dict[str, Any]:
    data: dict[str, Any] = {"line": example.line, "source": example.source, "reference": example.reference}
    for name, pieces, score in zip(("first", "second"), example.hypotheses, example.scores, strict=True):
        marked = [text for text, differs in pieces if differs]
        data[name] = {"text": "".join(text for text, _ in pieces), "score": score, "marked": marked}
    return data
