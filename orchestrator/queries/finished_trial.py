"""A finished trial's model, and the normalisation and change of script that its test sentences went through."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.errors import UsageError
from orchestrator.queries.studies import Query
from preprocess.text.language_names import names_language
from preprocess.text.languages import broad_language, meant_language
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
from results_store.direction import Direction
from results_store.report.kinds import presentation_of
from results_store.storage.evaluations import stored_references
from results_store.storage.frozen import as_recorded
from results_store.storage.records import SOURCES
from results_store.storage.step import CANDIDATES, ENSEMBLE, Step, members
from results_store.studies.search import skipped_text
from results_store.studies.sentences import corpus_columns
from trainables.decoding.mbr import with_dev_length
from trainables.hardware.memory import pretrained_in
from trainables.hardware.node import extra_problem
from trainables.settings import DecodeSettings
from trainables.steps import Output
from trainables.stopping import never_stop

if TYPE_CHECKING:
    from trainables.decoding.translator import Translator


class FinishedTrial:
    def __init__(self, query: Query, selection: str) -> None:
        (trial, study), view = query.trial(selection), query.view
        self.name, self._view, self._step = trial.name, view, trial.model
        self._labels = study.labels
        if not trial.has_model:
            what = presentation_of(trial.kind).without_model
            raise UsageError(f"{trial.name} is {what}, and has no model; choose another trial")
        query.workspace.refuse_bundle("holds no weights")
        self._members = trial.chosen_members(view)
        if not view.find(trial.model):
            if (stopped_at := study.search(view).skipped.get(trial.name)) is not None:
                raise UsageError(f"{trial.name} was skipped, as {skipped_text(stopped_at)}; choose one that is done")
            raise UsageError(
                f"{trial.name} has no model yet; `lexgrid status` says why, and `lexgrid launch` trains it"
            )
        self._is_pretrained = bool(pretrained_in(trial.model))
        if self._is_pretrained and (problem := extra_problem()):
            raise UsageError(f"{trial.name}: this Python {problem}")
        while not trial.evaluations:
            trial = next(other for other in study.trials if other.name == trial.parent)
        settings, self._languages, self._target = trial.model.settings(), trial.languages, trial.target
        self._script = (settings if trial.members else trial.axes)["script"]
        self._member_scripts = [each["script"] for each in settings.get("members", ())]
        self._punctuation = trial.evaluations[0].held_out.settings()["punctuation"]
        self.decode = as_recorded(DecodeSettings, trial.evaluations[0].test.settings()["decode"])
        self._outputs: dict[str, Output | None] = {}
        """The languages that the model writes, each with its script and tag. The grid's target needs neither."""
        for each in trial.evaluations:
            recorded, language = each.test.settings().get("output"), each.direction.target
            self._outputs[language] = recorded and Output(**recorded | {"language": language})
        self._outputs |= {each.language: each for each in self._helpers_written(trial.model)}
        self._devs = {each.direction: each.dev for each in trial.evaluations if each.dev}
        self._learnt: dict[Direction, Typography] = {}
        self._fitted: dict[Direction, DecodeSettings] = {}

    def translator(self) -> "Translator":
        from trainables.finished.trained import best_device, load_engine, load_translator

        load = partial(load_engine, self._view, device=best_device())
        return load_translator(self._view, self._step, [*self._outputs.values()], load, never_stop)

    def tokeniser(self, language: str | None, into: str | None) -> Callable[[list[str]], list[str]]:
        """Make a function that turns raw lines into the tokens that an export of the model reads."""
        self._refuse_ensemble("has no tokens of its own", "give --tokens")
        as_read, output = self.reader(language, into), self.output(language, into)
        if self._is_pretrained:
            from trainables.finished import pretrained_export
            from trainables.pretrained.loading import load_tokens

            tokens, direction = load_tokens(self._view, self._step), self.direction(output, language)
            return lambda lines: pretrained_export.source_tokens(tokens, as_read(lines), direction)
        from trainables.finished.export import source_tokens
        from trainables.finished.trained import load_blueprint

        blueprint = load_blueprint(self._view, self._step)
        return lambda lines: source_tokens(blueprint, as_read(lines), output.tag if output else 0)

    def export(self, form: str | None, folder: Path) -> None:
        """Write the model into an empty folder. Without a `form`, it is for the library that ran it."""
        self._refuse_ensemble("cannot be exported as one model", "export")
        own, origin = ("transformers", "pretrained") if self._is_pretrained else ("fairseq", "trained from scratch")
        if (form := form or own) not in (own, "ctranslate2"):
            raise UsageError(f"{self.name} is {origin}, and {form} cannot load it; give --format {own} or ctranslate2")
        if form == "ctranslate2" and not find_spec(form):
            raise UsageError("this format needs CTranslate2; run: pip install ctranslate2")
        from trainables.finished.export import Spelling, export_model
        from trainables.finished.trained import load_scratch_engine
        from trainables.hardware.device import CPU

        script = f" in the {self._script} script" if self._reads_corpora else ""
        text = f"NFC text{script}, with Moses's punctuation" if self._punctuation else f"NFC text{script}"
        spelling = Spelling(self._rules(), self._output_rules(), self._labels, text)
        if self._is_pretrained:
            from trainables.finished.pretrained_export import export_pretrained

            directions = [way for each in self._outputs.values() for way in self._directions(each)]
            export_pretrained(self._view, self._step, form, self.decode, spelling, directions, folder)
        else:
            export_model(load_scratch_engine(self._view, self._step, CPU), form, self.decode, spelling, folder)

    def output(self, language: str | None, into: str | None) -> Output | None:
        """Find the script and tag for writing `into`, which may be left out where only one language is possible."""
        source, wanted = self._named("--language", language), self._named("--into", into)
        if not wanted and len(self._outputs) > 1 and source not in (None, self._target) and self._reads_corpora:
            wanted = self._target
        choices = [wanted] if wanted else [each for each in self._outputs if each != source] or list(self._outputs)
        if len(choices) > 1 or choices[0] not in self._outputs:
            raise UsageError(f"{self.name} writes {', '.join(self._outputs)}; give one of these as --into")
        if source not in (None, self._target) and not self._reads_corpora:
            raise UsageError(f"{self.name} reads only {self._target}; leave out --language, and choose with --into")
        return self._outputs[choices[0]]

    def direction(self, output: Output | None, language: str | None) -> Direction:
        """Its source is empty where the lines may be in any of the trial's languages. A pretrained model needs one."""
        if not output and ((source := self._named("--language", language)) or not self._is_pretrained):
            return Direction(source or "", self._target)
        if len(found := self._directions(output)) > 1:
            choices = ", ".join(map(self._labels.code, self._languages))
            raise UsageError(f"{self.name} must be told which language it reads; give --language, one of {choices}")
        return found[0]

    def likely_source(self, language: str | None, into: str | None) -> str:
        """The language whose rules split lines into sentences. English has the rules that serve for an unknown one."""
        source = self.direction(self.output(language, into), language).source
        return source or ("en" if self._languages[1:] else self._languages[0])

    def typography(self, direction: Direction) -> Typography:
        """Learn the spelling of this direction's dev references."""
        if direction not in self._learnt:
            _, references = self._dev_text(direction)
            self._learnt[direction] = typography_of([references], direction.target, punctuation=self._punctuation)
        return self._learnt[direction]

    def search_settings(self, direction: Direction) -> DecodeSettings:
        if self.decode.mbr_length != "dev":
            return self.decode
        if direction not in self._fitted:  # `translate` asks for each line that it is given
            self._fitted[direction] = with_dev_length(self.decode, *self._dev_text(direction), direction)
        return self._fitted[direction]

    def reader(self, language: str | None, into: str | None) -> Callable[[list[str]], list[str]]:
        """Make a function that spells raw lines for the model. Scripts do not overlap, so languages may be mixed."""
        source = self._named("--language", language)
        if self.direction(self.output(language, into), language).is_reversed and source in (None, self._target):
            return lambda lines: normalise(lines, self._target, punctuation=self._punctuation)
        languages = [source] if source else self._languages
        if differing := self._differing_rules(languages):
            raise UsageError(f"{', '.join(languages)} have different rules of {differing}; give --language")
        return lambda lines: respelt_among(
            normalise(lines, languages[0], punctuation=self._punctuation), languages, self._script
        )

    def _directions(self, output: Output | None) -> list[Direction]:
        """The trial's directions that write this output, or else the grid's target."""
        if output:
            return [Direction(output.language, self._target).reversed()]
        return [Direction(each, self._target) for each in self._languages]

    def _refuse_ensemble(self, problem: str, action: str) -> None:
        if self._members:
            raise UsageError(f"{self.name} is an ensemble, and {problem}; {action} a member: {' '.join(self._members)}")

    def _rules(self) -> dict[str, object]:
        """Describe what `reader` does, by language. The entry "" serves all languages, if their rules agree."""

        def entry(languages: Sequence[str], script: str) -> dict[str, object]:
            return normalisation_rules(languages[0], punctuation=self._punctuation) | spelling_rules(languages, script)

        found: dict[str, object] = {}
        if self._reads_corpora:
            found |= {} if self._differing_rules(self._languages) else {"": entry(self._languages, self._script)}
            found |= {language: entry([language], self._script) for language in self._languages}
        return found | ({self._target: entry([self._target], ORIGINAL)} if any(self._outputs.values()) else {})

    def _output_rules(self) -> dict[str, dict[str, object]]:
        """For each language written, give its tag's place, the language usually read, and how to restore its script.

        The `typography` is by the language read, and under "" for any.
        """
        found: dict[str, dict[str, object]] = {}
        for language, each in self._outputs.items():
            way = {"tag": each.tag, "from": self._target} if each else {"tag": 0, "from": ""}
            ways = self._directions(each)
            by_source = {"": ways[0]} if each else {"": Direction("", self._target)} | {w.source: w for w in ways}
            styles = {read: self.typography(direction) for read, direction in by_source.items()}
            found[language] = way | (restoring_rules(language, each.script) if each else {})
            found[language] |= {"typography": styles} if any(styles.values()) else {}
        return found

    def _helpers_written(self, step: Step) -> Iterator[Output]:
        """The languages that the model learnt to write, but that only helped to train and so have no evaluation."""
        while step.kind == ENSEMBLE:
            step = members(step.inputs()[CANDIDATES])[0]
        model = step.settings()
        written = (model["outputs"][place] for place in model.get("only_helps", ()) if "outputs" in model)
        scripts = {each["language"]: each["script"] for each in written if each}
        for language in self._languages:
            if language not in self._outputs and (broad := broad_language(language)) in scripts:
                tag = model["tags"].index(language if language in model["tags"] else broad)
                yield Output(language, scripts[broad], 1 + tag, self._punctuation)

    @property
    def _reads_corpora(self) -> bool:
        return self._target in self._outputs

    def _dev_text(self, direction: Direction) -> tuple[list[str], list[str]]:
        """The sources and references of this direction's dev set, or else of all that are translated the same way."""
        alike = [each for each in self._devs if each.is_reversed == direction.is_reversed]
        chosen = [direction] if direction in alike else sorted(alike, key=lambda each: each.language)
        sets = [self._columns(self._devs[each]) for each in chosen]
        return [line for own in sets for line in own[0]], [line for own in sets for line in first_references(own[1:])]

    def _columns(self, dev: Step) -> list[list[str]]:
        """Read them from the stored translation, as a copied workspace may lack corpora, or else from the set."""
        if translation := self._view.find(dev):
            return [translation.lines(SOURCES), *stored_references(translation)]
        return corpus_columns(self._view.get(members(dev.inputs()["sentences"])[0]))

    def _differing_rules(self, languages: Sequence[str]) -> str:
        if self._punctuation and not normalised_alike(languages):
            return "punctuation"
        return "romanisation" if UROMAN in (self._script, *self._member_scripts) and len(languages) > 1 else ""

    def _named(self, flag: str, code: str | None) -> str | None:
        if code and not names_language(code):
            raise UsageError(f'{flag}: unknown language "{code}"; give a code, such as {self._languages[0]}')
        try:
            return code and meant_language(str(names_language(code)), [*self._languages, self._target])
        except ValueError as error:
            raise UsageError(f"{flag}: {error}") from None
