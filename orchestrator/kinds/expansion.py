"""From a point of an experiment to a trial."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from orchestrator.data.plan import DataPlan
from orchestrator.grid.schema import Settings
from orchestrator.kinds.direction import INWARD, Ways
from orchestrator.kinds.sweep import Point, Sweep
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.scripts import ORIGINAL, UROMAN, changes
from results_store.direction import Direction
from results_store.storage.step import Step
from results_store.studies.naming import trial_name
from results_store.studies.study import Evaluation
from trainables.steps import Analysing, LanguagePair, Output, Training, Translating


class Expansion(Sweep):
    def pairs(
        self,
        corpora: Mapping[str, Step],
        script: str,
        vocabulary: Step,
        settings: Settings,
        ways: Ways,
        tags: Sequence[str],
        tested: frozenset[str],
    ) -> tuple[LanguagePair, ...]:
        """Of corpora in their own scripts, each of these ways. No dev set has the `tested` languages' test pairs."""
        data, punctuation, found = self.data, settings.clean.punctuation, []
        for is_outward, (language, corpus) in product(ways, corpora.items()):
            train, dev = data.in_script(corpus, language, script), data.dev(language, punctuation, tested)
            known = (language, train, data.token_ids(train, vocabulary))
            if is_outward:
                output = self._output(language, script, 1 + tags.index(language), settings)
                bleu = settings.bleu.for_language(language)
                found.append(LanguagePair(*known, data.reversed(dev), output, bleu, punctuation))
            else:
                found.append(LanguagePair(*known, data.in_script(dev, language, script), punctuation=punctuation))
        return tuple(found)

    def evaluations(
        self,
        model: Training,
        language: str,
        settings: Settings,
        corpora: Mapping[str, Step],
        as_read: Callable[[Any], Step],
        output: Output | None = None,
    ) -> Iterator[Evaluation]:
        """`as_read` turns a held-out set in its own script into what the model is given."""
        data, decode, punctuation = self.data, settings.decode, settings.clean.punctuation
        dev = Translating(model, as_read(data.dev(language, punctuation)), decode, output)
        leaks = {trained: data.leaks(corpus, language, punctuation) for trained, corpus in corpora.items()}
        if leaks and (in_dev := data.leaks(data.dev(language, punctuation), language, punctuation)).inputs()["sets"]:
            leaks[f"{language}'s dev set"] = in_dev
        way: dict[str, Any] = {"direction": Direction(language, data.grid.target)}
        if output:
            way = {
                "direction": Direction(data.grid.target, language, True),
                "bleu": settings.bleu.for_language(language),
            }
        for name, held_out in data.tests(language, punctuation).items():
            test = Translating(model, as_read(held_out), decode, output)
            yield Evaluation(test_set=name, test=test, dev=dev, held_out=held_out, leaks=leaks, **way)

    def trial(
        self,
        point: Point,
        languages: Sequence[str],
        model: Training,
        script: str,
        corpora: Mapping[str, Step],
        *,
        parent: PlannedTrial | None = None,
        evaluations: Iterable[Evaluation] | None = None,
        analysis: Analysing | None = None,
        other_scripts: Sequence[str] = (),
        ways: Ways = INWARD,
    ) -> PlannedTrial:
        """Unless other `evaluations` are given, the trial evaluates `model` on `languages` in `script`.

        A child translates its parent's `ways`.
        """
        data, settings, ways = self.data, point.settings, parent.ways if parent else ways
        if evaluations is None:
            evaluations = self._plain_evaluations(model, languages, script, settings, corpora, ways)
        # A child may clean a parent's language in another way.
        others = (each for each in languages if data.grid.corpora[each].train and (parent or each not in corpora))
        texts = {each: data.train(each, settings.clean) for each in others}
        counts = {
            language: data.token_counts(data.in_script(text, language, script), model.vocabulary)
            for language, text in {**corpora, **texts}.items()
        }
        return PlannedTrial(
            name=trial_name(self.name, languages, point.axes, model.seed),
            experiment=self.name,
            kind=self.experiment.kind,
            languages=tuple(languages),
            axes=point.axes,
            seed=model.seed,
            parent=parent.name if parent else None,
            bleu=settings.bleu,
            model=model,
            trains=not parent or model is not parent.model,
            evaluations=tuple(evaluations),
            analysis=analysis,
            keep=self.experiment.keep or data.grid.keep,
            token_counts=counts,
            settings=settings,
            script=script,
            corpora=corpora,
            target=data.grid.target,
            variants=data.grid.variants,
            ways=ways,
            alike_scripts=tuple(
                other
                for other in (parent.alike_scripts if parent else other_scripts)
                if not any(changes(other, language) for language in languages)
            ),
        )

    def _plain_evaluations(
        self,
        model: Training,
        languages: Sequence[str],
        script: str,
        settings: Settings,
        corpora: Mapping[str, Step],
        ways: Ways,
    ) -> Iterator[Evaluation]:
        for is_outward, language in product(ways, languages):
            output = self._output(language, script, model.tag_for(language), settings) if is_outward else None
            as_read = self.data.reversed if is_outward else partial(_in_script, self.data, language, script)
            yield from self.evaluations(model, language, settings, corpora, as_read, output)

    def _output(self, language: str, script: str, tag: int, settings: Settings) -> Output:
        script = script if changes(script, language) else ORIGINAL
        if script == UROMAN:
            raise self.document.error(
                self.keys("grid", "script"),
                f"uroman has no way back, so a model that writes {language} in it cannot be scored; use latin for an "
                f"Indic script, or give uroman an experiment of its own with direction to-{self.data.grid.target}",
            )
        return Output(language, script, tag, settings.clean.punctuation)


def _in_script(data: DataPlan, language: str, script: str, corpus: Step) -> Step:
    return data.in_script(corpus, language, script)
