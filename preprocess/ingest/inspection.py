"""Warnings of what is odd in a source, and may well be fine."""

from collections.abc import Iterator

import pyarrow as pa

from preprocess.ingest.vetting import MARKUP
from preprocess.readers.base import Reading
from preprocess.text.normalisation import first_references

_SAMPLE, _LONG_CHARACTERS = 3000, 1000
_MOST_MARKUP = 0.2  # of lines; software's messages have a few in a hundred


def inspect(pairs: pa.Table, reading: Reading) -> Iterator[str]:
    """Yield the warnings that a source's first shard gives cause for."""
    for name in pairs.column_names[:2]:
        lines = pairs[name].slice(0, _SAMPLE).to_pylist()
        marked = [(number, line) for number, line in enumerate(lines, 1) if MARKUP.match(line)]
        if len(marked) > _MOST_MARKUP * len(lines):
            number, line = marked[0]
            what, row = (f"its {name} side", "pair") if pairs.num_columns > 1 else ("it", "line")
            yield f"{what} holds markup, such as {line[:60]} in {row} {number}; check it, or remove the markup"
            break
    if reading.split == "train":
        return
    sources = pairs[reading.source.only_side or "source"].to_pylist()
    if long := [number for number, line in enumerate(sources, 1) if len(line) > _LONG_CHARACTERS]:
        yield f"pair {long[0]} is very long; a source is truncated if it exceeds the model's positions"
    if reading.source.only_side:
        return
    references = first_references([each.to_pylist() for each in pairs.columns[1:]])
    for side, (code, lines) in enumerate(zip(reading.codes, (sources, references), strict=True)):
        if blank := [number for number, line in enumerate(lines, 1) if not line.strip()]:
            file = "" if reading.source.file else f" in {reading.source.locations[side].name}"
            more = f" and {len(blank) - 1} more" if blank[1:] else ""
            yield f"the {code} text{file} is blank in pair {blank[0]}{more}; no translation into {code} is scored there"
