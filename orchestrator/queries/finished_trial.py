"""A recorded trial's model, with the treatment that its test sentences had."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from orchestrator.errors import UsageError
from orchestrator.planning.selection import one_trial, the_trial
from preprocess.text.languages import names_language
from preprocess.text.normalisation import normalisation_rules, normalise, normalised_alike
from preprocess.text.scripts import changes, native_script
from preprocess.text.transliteration import conversions, transliterate
from results_store.storage.frozen import as_recorded
from results_store.storage.workspace import Workspace
from results_store.studies.study import Study
from trainables.settings import DecodeSettings

if TYPE_CHECKING:
    from trainables.finished.trained import TrainedModel


class FinishedTrial:
    def __init__(self, workspace: Workspace, selection: str, study: Study | None = None) -> None:
        """By default of the last launch that has such a trial."""
        trial, others = (the_trial(study, selection).trial, study.trials) if study else one_trial(workspace, selection)
        self.name, self._view, self._step = trial.name, workspace.view(), trial.model
        if not self._view.find(trial.model):
            raise UsageError(
                f"{trial.name} has no model yet; `lexgrid status` says why, and `lexgrid launch` trains it"
            )
        while not trial.evaluations:
            trial = next(other for other in others if other.name == trial.parent)
        self._languages, self._script = trial.languages, trial.axes["script"]
        self._punctuation = trial.evaluations[0].held_out.settings()["punctuation"]
        self.decode = as_recorded(DecodeSettings, trial.evaluations[0].test.settings()["decode"])

    @property
    def description(self) -> str:
        return f"NFC text in the {self._script} script" + ", with Moses's punctuation" * self._punctuation

    def model(self) -> "TrainedModel":
        from trainables.finished.trained import TrainedModel

        return TrainedModel(self._view, self._step)

    def reader(self, language: str | None) -> Callable[[list[str]], list[str]]:
        """From raw sentences to what the model reads. Scripts do not overlap, so several languages' can be moved."""
        if language and not names_language(language):
            raise UsageError(f'--language: unknown language "{language}"; give a code, such as {self._languages[0]}')
        languages = [str(names_language(language))] if language else self._languages
        if self._punctuation and not normalised_alike(languages):
            raise UsageError(f"{', '.join(languages)} have different rules of punctuation; give --language")
        moved = self._moved(languages)

        def as_read(lines: list[str]) -> list[str]:
            lines = normalise(lines, languages[0], punctuation=self._punctuation)
            for script in moved:
                lines = [transliterate(line, script, self._script) for line in lines]
            return lines

        return as_read

    def rules(self) -> dict[str, object]:
        """What `reader` does, as data. The entry "" is for any of the trial's languages, if one entry can be."""
        groups = {language: (language,) for language in self._languages}
        is_alike = not self._punctuation or normalised_alike(self._languages)
        return {
            name: normalisation_rules(languages[0], punctuation=self._punctuation)
            | {"scripts": [conversions(script, self._script) for script in self._moved(languages)]}
            for name, languages in (({"": self._languages} if is_alike else {}) | groups).items()
        }

    def _moved(self, languages: Sequence[str]) -> list[str]:
        return sorted({str(native_script(each)) for each in languages if changes(self._script, each)})
