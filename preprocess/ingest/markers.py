"""What corpora write in place of a sentence that they lack."""

import re

from preprocess.readers.base import Records, Skipped

MISSING, JOINED = "missing", "joined"
_RANGE = "<range>"
"""In the eBible corpus, this marks a verse that is translated together with the one before."""
_SURE = re.compile(r"_ ?_ ?NULL ?_ ?_|#(N/A|NAME\?|REF!|VALUE!|ERROR!|NULL!|DIV/0!)|\\N|<NA>")
_POSSIBLE = re.compile(r"(?i)[<\[(]?(nan|na|n/a|null|none|nil|missing|empty|blank|undefined|untranslated)[>\])]?")
"""These are also words, and so are markers only beside a sentence."""
_LONGEST_MARKER, _SHORTEST_SENTENCE = 20, 30


def without_markers(records: Records) -> Records:
    """Skip the pairs with a marker for a side, and join ranges of verses. A marked further reference becomes blank."""
    held: list[tuple[str, ...] | Skipped] = []  # the last pair, which a verse may yet join, and what followed it
    for record in records:
        if isinstance(record, Skipped) or min(map(len, record)) > _LONGEST_MARKER:
            judged = record
        elif _RANGE in (texts := [text.strip() for text in record]):
            judged = Skipped(JOINED, texts)
            if held and not isinstance(held[0], Skipped):
                rests = ("" if text == _RANGE else text for text in texts)
                held[0] = tuple(f"{a} {b}".strip() if a.strip() else a for a, b in zip(held[0], rests, strict=True))
            held.append(judged)
            continue
        else:
            judged = _blanked(record)
        yield from held
        held = [judged]
    yield from held


def _blanked(pair: tuple[str, ...]) -> tuple[str, ...] | Skipped:
    has_sentence = any(len(text) > _SHORTEST_SENTENCE or len(text.split()) > 4 for text in pair)
    marked = [_SURE.fullmatch(text.strip()) or (has_sentence and _POSSIBLE.fullmatch(text.strip())) for text in pair]
    if not any(marked):
        return pair
    source, *references = ("" if is_marker else text for text, is_marker in zip(pair, marked, strict=True))
    return (source, *references) if source and any(references) else Skipped(MISSING, list(pair))
