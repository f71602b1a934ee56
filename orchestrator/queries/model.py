"""A finished trial's model, for translating raw text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from pydantic import ValidationError

from orchestrator.errors import UsageError
from orchestrator.messages import tell
from orchestrator.queries.documents import halves, is_translatable, joined, paragraphs, sentences
from orchestrator.queries.finished_trial import FinishedTrial
from preprocess.text.typography import with_typography
from results_store.direction import Direction
from trainables.settings import DecodeSettings


class _Translated(NamedTuple):
    text: str
    is_truncated: bool = False
    is_unfinished: bool = False


_Translate = Callable[[list[str]], list[_Translated]]


class Model:
    """A trial's model, loaded into memory. Its `name` is the trial's."""

    def __init__(self, trial: FinishedTrial) -> None:
        self.name, self._trial, self._translator = trial.name, trial, trial.translator()

    def __repr__(self) -> str:
        return f"<lexgrid.Model {self.name!r}>"

    def translate(
        self,
        lines: Iterable[str],
        *,
        language: str | None = None,
        beam: int | None = None,
        into: str | None = None,
        document: bool = False,
        split: bool = True,
        first_line: int = 1,
    ) -> list[str]:
        """Translate each line sentence by sentence, with the trial's own normalisation and script, and keep its layout.

        `language` is that of the lines; by default they may be in any of the trial's. A `beam` replaces its search.
        `into` is the language to write, for a model that writes several. It comes in its own script.
        With `document`, wrapped lines are joined, and each paragraph gives one line. With `split=False`, each line is
        translated whole, as a test set's is. Messages count the lines from `first_line`.
        """
        if isinstance(lines, str):
            raise UsageError("translate takes a list of lines; write translate([sentence]), or give text.splitlines()")
        if document and not split:
            raise UsageError("a document is split into sentences; leave out document=True or split=False")
        for number, line in enumerate(lines := list(lines), first_line):
            if not isinstance(line, str):
                raise UsageError(f"line {number} is {line!r}, not text; give an empty string for a missing sentence")
        direction = self._trial.direction(self._trial.output(language, into), language)
        translate = partial(self._whole, self._trial.reader(language, into), direction, self._decoding(direction, beam))
        if split:
            source = self._trial.likely_source(language, into)
            by_line = _in_sentences(lines, first_line, source, translate, unwrap=document)
        else:
            by_line = {str(number): each for number, each in enumerate(translate(lines), first_line)}
        _warn([name for name, each in by_line.items() if each.is_truncated], "too long to be read whole, and cut")
        unfinished = [name for name, each in by_line.items() if each.is_unfinished]
        _warn(unfinished, "a translation ran to its length limit, and may be cut short or repeat itself")
        return [each.text for each in by_line.values()]

    def _whole(
        self, as_read: Callable[[list[str]], list[str]], direction: Direction, decode: DecodeSettings, texts: list[str]
    ) -> list[_Translated]:
        translation = self._translator.translate(as_read(texts), direction, decode)
        typography = self._trial.typography(direction)
        truncated, unfinished = set(translation.truncated), set(translation.unfinished)
        return [
            _Translated(with_typography(text, typography), place in truncated, place in unfinished)
            for place, text in enumerate(translation.hypotheses)
        ]

    def _decoding(self, direction: Direction, beam: int | None) -> DecodeSettings:
        own = self._trial.search_settings(direction)
        try:
            return own if beam is None else DecodeSettings(**dict(own) | {"beam": beam, "mbr": 0})
        except ValidationError as error:
            raise UsageError(f"beam: {error.errors()[0]['msg'].lower()}, not {beam!r}") from None


def _in_sentences(
    lines: Sequence[str], first: int, language: str, translate: _Translate, *, unwrap: bool
) -> dict[str, _Translated]:
    """Each paragraph's translation, by the numbers of its lines."""
    found, by_line = paragraphs(lines, first, unwrap=unwrap), {}
    split = {cell: sentences(cell, language) for each in found for cell in each.cells if is_translatable(cell)}
    done = _in_parts(split, translate)
    for each in found:
        cells = [done.get(cell, _Translated(cell)) for cell in each.cells]
        text = each.opening + "".join(cell.text for cell in cells) + each.closing
        by_line[each.lines] = _Translated(text, is_unfinished=any(cell.is_unfinished for cell in cells))
    return by_line


def _in_parts(split: Mapping[str, Sequence[str]], translate: _Translate) -> dict[str, _Translated]:
    """Translate texts by their parts. One that has too many tokens for the model is halved until it fits."""
    parts = [*dict.fromkeys(part for own in split.values() for part in own if is_translatable(part))]
    done, found = dict(zip(parts, translate(parts), strict=True)), {}
    if too_long := {part: halves(part) for part in parts if done[part].is_truncated}:
        done |= _in_parts(too_long, translate)
    for text, own in split.items():
        translated = [done.get(part, _Translated(part.strip())) for part in own]
        is_unfinished = any(each.is_unfinished for each in translated)
        found[text] = _Translated(joined(own, [each.text for each in translated]), is_unfinished=is_unfinished)
    return found


def _warn(lines: Sequence[str], what: str) -> None:
    if lines:
        tell(f"warning: line{'s' if lines[1:] or '-' in lines[0] else ''} {', '.join(lines)}: {what}")
