"""A recorded trial's model, with the treatment that its test sentences had."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from orchestrator.errors import UsageError
from orchestrator.planning.selection import last_launched, the_trial
from preprocess.text.language_names import names_language
from preprocess.text.languages import meant_language
from preprocess.text.normalisation import (
    first_references,
    normalisation_rules,
    normalise,
    normalised_alike,
    typography_of,
)
from preprocess.text.scripts import ORIGINAL, UROMAN
from preprocess.text.spelling import respelt_among, restoring_rules, spelling_rules
from preprocess.text.typography import Typography
from results_store.storage.evaluations import stored_references
from results_store.storage.frozen import as_recorded
from results_store.storage.step import Step, members
from results_store.storage.workspace import Workspace
from results_store.studies.search import skipped_text
from results_store.studies.sentences import corpus_columns
from results_store.studies.study import Study
from trainables.settings import DecodeSettings
from trainables.steps import Output

if TYPE_CHECKING:
    from trainables.finished.trained import TrainedModel


class FinishedTrial:
    def __init__(self, workspace: Workspace, selection: str, study: Study | None = None) -> None:
        """By default of the last launch that has such a trial."""
        view = workspace.view()
        trial, study = the_trial(study, selection, view) if study else last_launched(workspace, selection)[0]
        self.name, self._view, self._step = trial.name, view, trial.model
        self.labels = study.labels
        if not trial.has_model:
            raise UsageError(f"{trial.name} is another system's translations, and has no model; choose another trial")
        workspace.refuse_bundle("holds no weights")
        if not view.find(trial.model):
            if (stopped_at := study.search(view).skipped.get(trial.name)) is not None:
                raise UsageError(f"{trial.name} was skipped, as {skipped_text(stopped_at)}; choose one that is done")
            raise UsageError(
                f"{trial.name} has no model yet; `lexgrid status` says why, and `lexgrid launch` trains it"
            )
        while not trial.evaluations:
            trial = next(other for other in study.trials if other.name == trial.parent)
        self._languages, self._script, self._target = trial.languages, trial.axes["script"], trial.target
        self._punctuation = trial.evaluations[0].held_out.settings()["punctuation"]
        self.decode = as_recorded(DecodeSettings, trial.evaluations[0].test.settings()["decode"])
        outputs = (
            Output(**{**each.test.settings()["output"], "language": each.language}) if each.outward else None
            for each in trial.evaluations
        )
        self.outputs = {each.language if each else trial.target: each for each in outputs}
        """By each language that it writes. The target has None."""
        self._devs = {(each.language, each.outward): each.dev for each in trial.evaluations if each.dev}
        self._learnt: dict[tuple[str, ...], Typography] = {}

    @property
    def description(self) -> str:
        script = f" in the {self._script} script" if self._reads_corpora else ""
        return f"NFC text{script}" + ", with Moses's punctuation" * self._punctuation

    def model(self) -> "TrainedModel":
        from trainables.finished.trained import TrainedModel

        return TrainedModel(self._view, self._step)

    def output(self, language: str | None, into: str | None) -> Output | None:
        """How it writes `into`. That need not be given if the model, or the input's language, leaves no choice."""
        source, wanted = self._named("--language", language), self._named("--into", into)
        if not wanted and len(self.outputs) > 1 and source not in (None, self._target) and self._reads_corpora:
            wanted = self._target
        choices = [wanted] if wanted else [each for each in self.outputs if each != source] or list(self.outputs)
        if len(choices) > 1 or choices[0] not in self.outputs:
            raise UsageError(f"{self.name} writes {', '.join(self.outputs)}; give one of these as --into")
        if source not in (None, self._target) and not self._reads_corpora:
            raise UsageError(f"{self.name} reads only {self._target}; leave out --language, and choose with --into")
        return self.outputs[choices[0]]

    def typography(self, output: Output | None, language: str | None) -> Typography:
        """That of the dev references for this language pair, or else of all those in the language that it writes."""
        corpus = output.language if output else self._named("--language", language)
        way = {each: dev for (each, outward), dev in self._devs.items() if outward == bool(output)}
        chosen, written = [corpus] if corpus in way else sorted(way), output.language if output else self._target
        if (key := (written, *chosen)) not in self._learnt:
            references = [line for each in chosen for line in first_references(self._references(way[each]))]
            self._learnt[key] = typography_of([references], written, punctuation=self._punctuation)
        return self._learnt[key]

    def reader(self, language: str | None, into: str | None = None) -> Callable[[list[str]], list[str]]:
        """From raw sentences to what the model reads. Scripts do not overlap, so several languages' can be moved."""
        source = self._named("--language", language)
        if self.output(language, into) and source in (None, self._target):
            return lambda lines: normalise(lines, self._target, punctuation=self._punctuation)
        languages = [source] if source else self._languages
        if differing := self._differing_rules(languages):
            raise UsageError(f"{', '.join(languages)} have different rules of {differing}; give --language")
        return lambda lines: respelt_among(
            normalise(lines, languages[0], punctuation=self._punctuation), languages, self._script
        )

    def rules(self) -> dict[str, object]:
        """What `reader` does, as data. The entry "" is for any of the trial's languages, if one entry can be."""

        def entry(languages: Sequence[str], script: str) -> dict[str, object]:
            return normalisation_rules(languages[0], punctuation=self._punctuation) | spelling_rules(languages, script)

        found: dict[str, object] = {}
        if self._reads_corpora:
            found |= {} if self._differing_rules(self._languages) else {"": entry(self._languages, self._script)}
            found |= {language: entry([language], self._script) for language in self._languages}
        return found | ({self._target: entry([self._target], ORIGINAL)} if any(self.outputs.values()) else {})

    def output_rules(self) -> dict[str, dict[str, object]]:
        """For each language that it writes: its tag's place, the language usually read, and its way back.

        The `typography` is by the language read, and under "" for any.
        """
        found: dict[str, dict[str, object]] = {}
        for language, each in self.outputs.items():
            way = {"tag": each.tag, "from": self._target} if each else {"tag": 0, "from": ""}
            styles = {read: self.typography(each, read) for read in ("", *(() if each else self._languages))}
            found[language] = way | (restoring_rules(language, each.script) if each else {})
            found[language] |= {"typography": styles} if any(styles.values()) else {}
        return found

    @property
    def _reads_corpora(self) -> bool:
        return self._target in self.outputs

    def _references(self, dev: Step) -> list[list[str]]:
        """A workspace may have been copied without its corpora, and a model may not have translated yet."""
        if translation := self._view.find(dev):
            return stored_references(translation)
        return corpus_columns(self._view.get(members(dev.inputs()["sentences"])[0]))[1:]

    def _differing_rules(self, languages: Sequence[str]) -> str:
        if self._punctuation and not normalised_alike(languages):
            return "punctuation"
        return "romanisation" if self._script == UROMAN and len(languages) > 1 else ""

    def _named(self, flag: str, code: str | None) -> str | None:
        if code and not names_language(code):
            raise UsageError(f'{flag}: unknown language "{code}"; give a code, such as {self._languages[0]}')
        try:
            return code and meant_language(str(names_language(code)), [*self._languages, self._target])
        except ValueError as error:
            raise UsageError(f"{flag}: {error}") from None
