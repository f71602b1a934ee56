"""From a point of an experiment to a trial."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from orchestrator.data.corpus_steps import HeldOut
from orchestrator.data.pretrained.token_steps import token_ids
from orchestrator.grid.schema import Settings
from orchestrator.kinds.direction import direction_names, directions
from orchestrator.kinds.sweep import Point, Sweep
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.scripts import ORIGINAL, UROMAN, changes
from results_store.direction import Direction
from results_store.scoring.scorer import BleuSettings
from results_store.storage.step import Step
from results_store.studies.naming import trial_name
from results_store.studies.trial import DEV, Evaluation, Role, is_pretrained
from trainables.pretrained.steps import FineTuning
from trainables.steps import Analysing, LanguagePair, Model, Output, Training, Translating

_HOLDOUT = "holdout: {dev: 500, test: 1000}"


@dataclass(frozen=True, kw_only=True)
class Expansion(Sweep):
    parents: Mapping[str, Sequence[PlannedTrial]]
    """The trials of each of the experiment's `parent_experiments`, by that experiment's name."""
    tested_on: Callable[[Sequence[str]], frozenset[str]]
    """The languages that this experiment's model of some languages is tested on, itself or through descendants."""

    def pairs(
        self,
        corpora: Mapping[str, Step],
        script: str,
        vocabulary: Step,
        settings: Settings,
        direction: str,
        tags: Sequence[str],
        tested: frozenset[str],
    ) -> tuple[LanguagePair, ...]:
        """A model's data, from corpora in their own scripts. No dev set has the `tested` languages' test pairs."""
        data, punctuation, found = self.data, settings.clean.punctuation, []
        self.refuse_only_helpers(corpora, "a model needs a dev set")
        for way in directions(direction, corpora, data.grid.target):
            language = way.language
            train = data.in_script(corpora[language], language, script)
            has_dev = language in data.tested
            dev = self.as_read(way, script, data.dev(language, punctuation, tested)) if has_dev else None
            output = self._output(language, script, 1 + tags.index(language), settings) if way.is_reversed else None
            ids, bleu = token_ids(data, train, vocabulary, way), own_bleu(way, settings)
            found.append(LanguagePair(way, train, ids, dev, output, bleu, punctuation))
        return tuple(found)

    def checked_direction(self, written: str | None, *keys: str) -> str:
        """The direction that the experiment has under these keys, or else the one into the target."""
        names = direction_names(target := self.data.grid.target)
        if (direction := written or names[0]) not in names:
            message = f"direction {direction} does not name the target, {target}; choose from: {', '.join(names)}"
            raise self.document.error(self.keys(*keys), message)
        return direction

    def refuse_only_helpers(
        self, languages: Collection[str], need: str, key: str = "languages", way_out: str = ""
    ) -> None:
        """Stop if none of these languages has dev and test sets."""
        if self.data.tested.isdisjoint(languages):
            lack = f"{' and '.join(languages)} {'have' if len(languages) > 1 else 'has'} only `train`"
            remedy = f"give {'one of them' if len(languages) > 1 else 'it'} `dev` and `test`, or {_HOLDOUT}"
            raise self.document.error(self.keys(key), f"{need}, but {lack}; {remedy}{way_out}")

    def as_read(self, direction: Direction, script: str, held_out: HeldOut) -> Step:
        """A dev or test set as it is given to a model that has the corpus's language in `script`."""
        if direction.is_reversed:
            return self.data.reversed(held_out)
        return self.data.in_script(held_out, direction.source, script)

    def evaluations(
        self,
        model: Model,
        direction: Direction,
        settings: Settings,
        corpora: Mapping[str, Step],
        as_read: Callable[[HeldOut], Step],
        output: Output | None = None,
    ) -> Iterator[Evaluation]:
        """`as_read` turns a held-out set in its own script into what the model is given."""
        data, decode, punctuation = self.data, settings.decode, settings.clean.punctuation
        language = direction.language
        leaks = {trained: data.leaks(corpus, language, punctuation) for trained, corpus in corpora.items()}
        if leaks and (in_dev := data.leaks(data.dev(language, punctuation), language, punctuation)).inputs()["sets"]:
            leaks[f"{language}'s dev set"] = in_dev
        dev = as_read(data.dev(language, punctuation))
        return self.translated(
            direction, settings, lambda each: Translating(model, as_read(each), direction, decode, output, dev), leaks
        )

    def translated(
        self, direction: Direction, settings: Settings, translate: Callable[[HeldOut], Step], leaks: Mapping[str, Step]
    ) -> Iterator[Evaluation]:
        """A system's evaluations: on the test sets, or else the dev set, and on the blind sets that it reads."""
        language, punctuation = direction.language, settings.clean.punctuation
        tests, blind = self.data.tests(language, punctuation), self.data.grid.corpora[language].blind_sets()
        dev_set, read = self.data.dev(language, punctuation), "target" if direction.is_reversed else "source"
        dev, bleu = translate(dev_set), own_bleu(direction, settings)
        evaluation = partial(Evaluation, direction=direction, dev=dev, leaks=leaks, bleu=bleu)
        if tests.keys() <= blind.keys():
            yield evaluation(test_set=DEV, test=dev, held_out=dev_set, role="dev")
        for name, held_out in tests.items():
            if blind.get(name, read) == read:
                role: Role = "blind" if name in blind else "test"
                yield evaluation(test_set=name, test=translate(held_out), held_out=held_out, role=role)

    def trial(
        self,
        point: Point,
        languages: Sequence[str],
        model: Model,
        script: str,
        corpora: Mapping[str, Step],
        *,
        parent: PlannedTrial | None = None,
        evaluations: Iterable[Evaluation] | None = None,
        analysis: Analysing | None = None,
        other_scripts: Sequence[str] = (),
        direction: str | None = None,
        seed: int | None = None,
    ) -> PlannedTrial:
        """Unless other `evaluations` are given, the trial evaluates `model` on `languages` in `script`.

        Without a `direction` it has its parent's, or else translates into the target. Without a `seed` it has
        the model's.
        """
        data, settings = self.data, point.settings
        direction = direction or (parent.direction if parent else direction_names(data.grid.target)[0])
        if evaluations is None:
            evaluations = self._plain_evaluations(model, languages, script, settings, corpora, direction)
        # A child may clean a parent's language in another way.
        others = (each for each in languages if data.grid.corpora[each].train and (parent or each not in corpora))
        texts = {each: data.train(each, settings.clean, frozenset()) for each in others}
        counts = {
            language: data.token_counts(data.in_script(text, language, script), model.vocabulary)
            for language, text in {**corpora, **texts}.items()
            if isinstance(model, Training) and not isinstance(model, FineTuning)
        }
        if self.sets("lora.rank") and settings.lora.rank and not is_pretrained(model):
            message = "lora.rank adapts a pretrained model, and this one is trained from scratch; remove it"
            raise self.document.error(self.keys_of("lora.rank"), message)
        seed = model.seed if seed is None else seed
        return PlannedTrial(
            name=trial_name(self.name, languages, point.axes, seed),
            experiment=self.name,
            kind=self.experiment.kind,
            languages=tuple(languages),
            axes=point.axes,
            seed=seed,
            parent=parent.name if parent else None,
            bleu=settings.bleu,
            model=model,
            trains=isinstance(model, Training) and (not parent or model is not parent.model),
            evaluations=tuple(evaluations),
            analysis=analysis,
            keep=self.experiment.keep or data.grid.keep,
            token_counts=counts,
            settings=settings,
            script=script,
            corpora=corpora,
            target=data.grid.target,
            variants=data.grid.variants,
            direction=direction,
            alike_scripts=tuple(
                other
                for other in (parent.alike_scripts if parent else other_scripts)
                if not any(changes(other, language) for language in languages)
            ),
        )

    def _plain_evaluations(
        self,
        model: Model,
        languages: Sequence[str],
        script: str,
        settings: Settings,
        corpora: Mapping[str, Step],
        direction: str,
    ) -> Iterator[Evaluation]:
        for way in directions(direction, filter(self.data.tested.__contains__, languages), self.data.grid.target):
            output = self._output(way.target, script, model.tag_for(way.target), settings) if way.is_reversed else None
            yield from self.evaluations(model, way, settings, corpora, partial(self.as_read, way, script), output)

    def _output(self, language: str, script: str, tag: int, settings: Settings) -> Output:
        script = script if changes(script, language) else ORIGINAL
        if script == UROMAN:
            raise self.document.error(
                self.keys("grid", "script"),
                f"uroman has no way back, so a model that writes {language} in it cannot be scored; use latin for an "
                f"Indic script, or give uroman an experiment of its own with direction to-{self.data.grid.target}",
            )
        return Output(language, script, tag, settings.clean.punctuation)


def own_bleu(direction: Direction, settings: Settings) -> BleuSettings | None:
    """For translations into a corpus's language, which may need another tokeniser than the grid's target."""
    return settings.bleu.for_language(direction.target) if direction.is_reversed else None
