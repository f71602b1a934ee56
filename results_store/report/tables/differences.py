"""Where two systems differ, as tables and example sentences."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from results_store.analysis.breakdown import Band, Breakdown, Example, Marked
from results_store.analysis.frequencies import Frequencies
from results_store.report.conclusions.comparisons import Comparison
from results_store.report.table import DASH, Cell, Line, Section, Table, interval_text, signed
from results_store.report.wording import pair_code, pair_label, pair_words, set_words

BREAKDOWNS = ("length", "frequency")


@dataclass(frozen=True)
class Differences:
    breakdown: Breakdown
    names: tuple[str, str]
    lengths: Sequence[Band]
    frequencies: Sequence[Band]
    examples: Sequence[Example]

    @property
    def title(self) -> str:
        result = self.breakdown.pair[0].first
        place = pair_label(result) + ("" if result.test_set == "test" else f", {result.test_set}")
        return f"{place}: A is {self.names[0]}, and B is {self.names[1]}"

    @property
    def tables(self) -> list[Table]:
        return [*self._length_table(), *self._frequency_table()]

    @property
    def examples_title(self) -> str:
        seeds = (
            ", as each side's first seed translates them"
            if any(len(side.scores) > 1 for side in self.breakdown.pair)
            else ""
        )
        return f"The sentences whose {self.breakdown.pair[0].unit} differs most{seeds}"

    def example_rows(self, example: Example) -> list[tuple[str, Marked]]:
        """Each with its heading."""
        digits = self.breakdown.pair[0].scorer.digits - 1
        headings = [f"{name} ({score:.{digits}f})" for name, score in zip("AB", example.scores, strict=True)]
        given = [(f"line {example.line}", [(example.source, False)]), ("reference", [(example.reference, False)])]
        return [*given, *zip(headings, example.hypotheses, strict=True)]

    def as_data(self) -> dict[str, Any]:
        result = self.breakdown.pair[0].first
        return {
            "language": result.language,
            "test_set": result.test_set,
            "source_language": result.sides[0],
            "target_language": result.sides[1],
            "length": [_band_data(band, "sentences") for band in self.lengths],
            "frequency": [_band_data(band, "words") for band in self.frequencies],
            "examples": [*map(_example_data, self.examples)],
        }

    def _length_table(self) -> Iterator[Table]:
        setting, digits = self.breakdown.pair[0], self.breakdown.pair[0].scorer.digits

        def interval(band: Band) -> str:
            return interval_text(band.estimate, digits) if band.estimate else DASH

        lines = [Line([_range(band)], [*_cells(band, digits), Cell(interval(band))]) for band in self.lengths]
        headings = [f"source {self.breakdown.length_unit}", "sentences", "A", "B", "A − B", "95% interval"]
        note = "The intervals are not corrected for there being several."
        yield from self._table("length", f"{setting.unit} by sentence length", headings, lines, note)

    def _frequency_table(self) -> Iterator[Table]:
        lines = [Line([_range(band)], _cells(band, 2)) for band in self.frequencies]
        headings = ["times in training", "reference words", "A", "B", "A − B"]
        note = (
            "Words are counted, without case or punctuation, in the pair's whole clean training corpus, or in the "
            "others' if it has none."
        )
        yield from self._table("frequency", "Word F-measure by training frequency", headings, lines, note)

    def _table(self, name: str, what: str, headings: list[str], lines: list[Line], note: str) -> Iterator[Table]:
        result = self.breakdown.pair[0].first
        if lines:
            yield Table(
                name=f"compare/{pair_code(result)}/{result.test_set}/{name}".replace("→", "-"),
                title=what,
                caption=(
                    f"{what} for {pair_words(result)} on {set_words([result.test_set])}. A is {self.names[0]}, and B "
                    f"is {self.names[1]}."
                ),
                label_headings=headings[:1],
                columns=[(heading,) for heading in headings[1:]],
                sections=[Section("", lines)],
                notes=[note],
            )


def differences(comparison: Comparison, frequencies: Frequencies, by: Collection[str], examples: int) -> Differences:
    """Of a comparison that could be tested, and so is on the same references."""
    breakdown, result = Breakdown(*comparison.pair), comparison.setting.first
    counts = frequencies.of(result.direction) if "frequency" in by else None
    first, second = (side.full_name(chosen) for side, chosen in zip(comparison.sides, comparison.pair, strict=True))
    return Differences(
        breakdown,
        (first, second),
        breakdown.by_length() if "length" in by else [],
        [] if counts is None else breakdown.by_frequency(counts),
        breakdown.examples(examples) if examples else [],
    )


def joined(pieces: Marked, escape: Callable[[str], str], before: str, after: str) -> str:
    """With a format's own marks around what differs. Its `escape` need not keep spaces."""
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
    return [
        *map(Cell, (f"{band.count:,}", f"{first:.{digits}f}", f"{second:.{digits}f}", signed(first - second, digits)))
    ]


def _band_data(band: Band, counted: str) -> dict[str, Any]:
    (first, second), found = band.scores, band.estimate
    data = {"from": band.low, "to": band.high, counted: band.count, "first": first, "second": second}
    return data | {"difference": first - second, "interval": [found.low, found.high] if found else None}


def _example_data(example: Example) -> dict[str, Any]:
    sides = {
        name: {
            "text": "".join(text for text, _ in pieces),
            "score": score,
            "marked": [text for text, own in pieces if own],
        }
        for name, pieces, score in zip(("first", "second"), example.hypotheses, example.scores, strict=True)
    }
    return {"line": example.line, "source": example.source, "reference": example.reference, **sides}
