"""Checks that the prepared data can serve the trials that read it."""

from collections.abc import Iterable
from functools import cache

from orchestrator.grid.document import GridDocument
from orchestrator.kinds.trial import PlannedTrial
from preprocess.corpus.leaks import FEWEST_DEV
from preprocess.errors import DataError
from results_store.storage.records import CorpusRecord
from results_store.storage.workspace import View
from results_store.studies.contests import Contest
from results_store.studies.sentences import given_set
from trainables.pretrained.naming import Naming
from trainables.pretrained.steps import FineTuning
from trainables.steps import Model


def check_dev_sets(view: View, trials: Iterable[PlannedTrial], contests: Iterable[Contest]) -> None:
    """Refuse a choice by a dev set that the test sets have emptied. A model that is only tested makes none."""
    judged = {name for contest in contests if contest.best for each in contest.entrants for name in each.judged}
    is_empty = cache(lambda dev: (found := view.find(dev)) is not None and not found.facts(CorpusRecord).kept)
    for trial in trials:
        sets = [(pair.direction.language, pair.dev) for pair in trial.pairs if pair.dev]
        if trial.name in judged:
            sets += [(each.language, given_set(each.dev)) for each in trial.evaluations if each.dev]
        for language in (language for language, dev in sets if is_empty(dev)):
            raise DataError(
                f'experiment "{trial.experiment}" chooses by the dev set of {language}, but test sets share over half '
                f"of it and leave under {FEWEST_DEV} pairs; give {language} a `dev` of other sentences, or split one "
                "off with `holdout`"
            )


def check_examples(view: View, trials: Iterable[PlannedTrial]) -> None:
    for trial, pair in ((each, pair) for each in trials for pair in each.pairs):
        examples = trial.training.examples
        if examples and (corpus := view.find(pair.train)) and examples > (kept := corpus.facts(CorpusRecord).kept):
            raise DataError(
                f'experiment "{trial.experiment}" asks for {examples} examples, but {pair.direction.language} has '
                f"{kept} clean training pairs; ask for fewer, or for all"
            )


def check_languages(view: View, trials: Iterable[PlannedTrial], document: GridDocument) -> None:
    """Refuse to translate a language that a pretrained model neither knows nor is fine-tuned on, once it is pinned."""
    for trial in trials:
        if trial.members or not (pretrained := trial.pretrained) or not view.find(pretrained.files):
            continue
        keys = ("experiments", trial.experiment)
        published = Naming.of(view, pretrained, None)
        if pretrained.prompt and published.family.token:
            message = f"{published.pin.family} names languages by tokens, and takes no prompt; remove `prompt`"
            raise document.error((*keys, "prompt"), message)
        try:
            naming = _naming(published, trial.model)
            for evaluation in trial.evaluations:
                naming.start(evaluation.direction)
        except DataError as error:
            raise document.error(keys, str(error)) from None


def _naming(published: Naming, model: Model) -> Naming:
    if not isinstance(model, FineTuning):
        return published
    return _naming(published, model.parent).trained_on([pair.direction for pair in model.pairs])
