"""A finished trial's model, for translating raw sentences."""

from collections.abc import Iterable

from pydantic import ValidationError

from orchestrator.errors import UsageError
from orchestrator.messages import tell
from orchestrator.queries.finished_trial import FinishedTrial
from preprocess.text.typography import with_typography
from trainables.settings import DecodeSettings


class Model:
    """A trial's model, loaded into memory. Its `name` is the trial's."""

    def __init__(self, trial: FinishedTrial) -> None:
        self.name, self._trial, self._translator = trial.name, trial, trial.translator()

    def __repr__(self) -> str:
        return f"<lexgrid.Model {self.name!r}>"

    def translate(
        self, lines: Iterable[str], *, language: str | None = None, beam: int | None = None, into: str | None = None
    ) -> list[str]:
        """Translate each line, after giving it the trial's own normalisation and script.

        `language` is that of the lines; by default they may be in any of the trial's. `beam` defaults to the trial's.
        `into` is the language to write, for a model that writes several. It comes in its own script.
        """
        if isinstance(lines, str):
            raise UsageError("translate takes a list of sentences; write translate([sentence])")
        for number, line in enumerate(lines := list(lines), 1):
            if not isinstance(line, str):
                raise UsageError(f"line {number} is {line!r}, not text; give an empty string for a missing sentence")
        direction = self._trial.direction(self._trial.output(language, into), language)
        sources = self._trial.reader(language, into)(lines)
        translation = self._translator.translate(sources, direction, self._decoding(beam))
        if translation.truncated:
            tell(f"warning: {len(translation.truncated)} sentences were too long, and were truncated")
        typography = self._trial.typography(direction)
        return [with_typography(line, typography) for line in translation.hypotheses]

    def _decoding(self, beam: int | None) -> DecodeSettings:
        try:
            return self._trial.decode if beam is None else DecodeSettings(**dict(self._trial.decode) | {"beam": beam})
        except ValidationError as error:
            raise UsageError(f"beam: {error.errors()[0]['msg'].lower()}, not {beam!r}") from None
