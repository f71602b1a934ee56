"""A study's results: one for each trial, language and test set."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from preprocess.text.language_names import Labels
from results_store.analysis.imported_scores import ImportedScore, imported_score, imported_statistics
from results_store.axes.registry import EXAMPLES
from results_store.direction import Direction
from results_store.merit import Merit
from results_store.scoring.imported import Definition, definitions
from results_store.scoring.metric import Statistics
from results_store.scoring.registry import METRICS
from results_store.scoring.respelling import delivered
from results_store.scoring.scorer import BleuSettings, Scorer
from results_store.scoring.scores import dev_merit, score, sentence_statistics
from results_store.storage.evaluations import reference_checksums
from results_store.storage.records import HYPOTHESES, EvaluationRecord, LeakRecord, ModelSummary, ScoreRecord
from results_store.storage.step import PRETRAINED, Step
from results_store.storage.workspace import View
from results_store.studies.sentences import given_set
from results_store.studies.study import Study
from results_store.studies.trial import Evaluation, Trial, draws_on_pretrained, is_pretrained, root_of, single_models


class Evidence:
    """The stored records behind a finished result."""

    def __init__(self, view: View, trial: Trial, evaluation: Evaluation, imported: Collection[str]) -> None:
        self._view, self._trial, self._steps, self._imported = view, trial, evaluation, imported
        self._written = delivered(view, trial.written(evaluation.test))
        self.stored_model, self.translation = view.get(trial.model), view.get(self._written)
        self.model = self.stored_model.facts(ModelSummary) if trial.model.kind == "model" else None
        """None for another system's translations, for a pretrained model as it is, and for an ensemble."""
        self.is_outside = not trial.has_model
        self.pretrained = root_of(trial.model) if is_pretrained(trial.model) else None
        """The pretrained model that it is, or fine-tunes."""
        self.members = trial.chosen_members(view)
        """The trials that translate together, if it is an ensemble."""
        models = single_models(view, trial.model)
        self.weights = frozenset(view.get(each).digest for each in models)
        """The digests of the models that translate for it."""
        self.is_fixed = trial.seed is None and (self.is_outside or all(each.kind == PRETRAINED for each in models))
        """Whether no seed has a part in it, so that its one score has no seed variance."""
        self.evaluation = self.translation.facts(EvaluationRecord)
        self.punctuation: bool = evaluation.held_out.settings()["punctuation"]
        """Whether the model learnt Moses's punctuation."""
        self.origin = view.get(trial.first_model).digest
        """The digest of the model that it descends from, which may be its own."""
        self.given = view.get(given_set(evaluation.test))
        """The test set as it was given."""
        respelt_by = evaluation.dev if self._written is not evaluation.test else None
        self.dev = view.get(delivered(view, trial.written(respelt_by))) if respelt_by else None
        """The translation of the dev set, if that has given this one its spelling."""
        held_out = view.get(evaluation.held_out).digest
        counted = {language: found for language, step in evaluation.leaks.items() if (found := view.find(step))}
        self.leaks = {
            language: 0 if evaluation.role == "dev" else found.facts(LeakRecord).shared[held_out]
            for language, found in counted.items()
        }
        """For each training language, the number of test sentences that share a side with its training pairs."""

    @property
    def reference_checksums(self) -> tuple[str, ...]:
        return reference_checksums(self.translation)

    @property
    def output_checksum(self) -> str:
        return self.translation.manifest.files[HYPOTHESES].sha256

    def statistics(self, metric: str) -> Statistics:
        """Return the statistics of each test sentence."""
        if metric in self._imported:
            return imported_statistics(self._view, ImportedScore(metric, self._written))
        return sentence_statistics(self._view, self._trial.scoring(self._steps.test, metric))

    def dev_merit(self, metric: str) -> Merit | None:
        if not self._steps.dev or self._trial.edition == 1:
            return None
        return dev_merit(self._view, [self._trial.scoring(self._steps.dev, metric)])


@dataclass(frozen=True, kw_only=True)
class Result:
    """One trial's scores on one test set. An unfinished trial has none, and still counts among its cell's seeds."""

    experiment: str
    kind: str
    trial: str
    direction: Direction
    """A results file may leave the grid's target empty."""
    test_set: str
    axes: Mapping[str, Any]
    seed: int | None
    bleu: BleuSettings
    trains: bool = True
    test: Mapping[str, ScoreRecord]
    dev: Mapping[str, ScoreRecord]
    evidence: Evidence | None = None
    scorers: Mapping[str, Scorer]
    labels: Labels = field(default_factory=Labels)
    is_dev: bool = False
    """Whether the dev set stands in for a test set, so that `test` has dev scores too."""
    study_metrics: Sequence[str] = ()
    draws_on_pretrained: bool = False
    """Whether a pretrained model is behind it, whose own training data is not known."""
    rescore: "Callable[[str], Result] | None" = None

    def under(self, metric: str) -> "Result":
        """The same result with the scores of another metric. One from a results file has all its scores already."""
        return self.rescore(metric) if self.rescore else self

    @property
    def language(self) -> str:
        return self.direction.language

    def direction_for(self, language: str) -> Direction:
        """Return the same direction for another of the corpora's languages."""
        direction = self.direction
        return replace(direction, target=language) if direction.is_reversed else replace(direction, source=language)

    @property
    def pair_text(self) -> str:
        """The language alone, or both with an arrow if it is translated out of the target."""
        source, target = map(self.labels.code, (self.direction.source, self.direction.target))
        return f"{source}→{target}" if self.direction.is_reversed else source

    @property
    def scope(self) -> str:
        """Its test set and direction, as a title says them. Scores of two scopes cannot be compared."""
        return f"{self.test_set}, from {self.direction.source}" if self.direction.is_reversed else self.test_set

    @property
    def stem(self) -> str:
        """What the names of its experiment's tables and figures start with."""
        stem = f"{self.experiment}/{self.test_set}"
        return f"{stem}/from-{self.direction.source}" if self.direction.is_reversed else stem

    @property
    def is_outside(self) -> bool:
        """Whether it is of another system's translations, which have no seeds."""
        return self.evidence is not None and self.evidence.is_outside

    @property
    def is_zero_shot(self) -> bool:
        """Whether its model never trained on the language. A pretrained model may have seen any."""
        has_seen = self.draws_on_pretrained or (self.evidence and self.language in self.evidence.leaks)
        return str(self.axes.get(EXAMPLES)) == "0" and not has_seen

    def scorer(self, metric: str) -> Scorer:
        return self.scorers.get(metric) or Scorer.of(metric if metric in METRICS else "bleu", self.bleu, "en")


def collect_results(view: View, study: Study, metrics: Sequence[str]) -> list[Result]:
    """Score every trial's evaluations. A result lacks an imported metric that was never imported for it."""
    known = definitions(view.workspace) if any(map(study.is_imported, metrics)) else {}
    names = filter(study.is_imported, metrics)
    imported = {name: Scorer(name, imported=known.get(name) or Definition(name=name)) for name in names}

    def scores(trial: Trial, translation: Step | None, names: Iterable[str]) -> Iterator[tuple[str, ScoreRecord]]:
        if not (translation and view.get(translation).facts(EvaluationRecord).sentences):
            return
        for name in names:
            if name not in imported:
                yield name, score(view, trial.scoring(translation, name), keep=False)
            elif view.find(step := ImportedScore(name, delivered(view, trial.written(translation)))):
                yield name, imported_score(view, step)

    def result(trial: Trial, evaluation: Evaluation, is_done: bool) -> Result:
        return Result(
            experiment=trial.experiment,
            kind=trial.kind,
            trial=trial.name,
            direction=evaluation.direction,
            test_set=evaluation.test_set,
            axes=trial.axes,
            seed=trial.seed,
            bleu=evaluation.bleu or trial.bleu,
            trains=trial.trains,
            test=dict(scores(trial, evaluation.test, metrics)) if is_done else {},
            # BLEU chooses among settings where an imported metric has scored only the test sets.
            dev=dict(scores(trial, evaluation.dev, [*metrics, "bleu"] if imported else metrics)) if is_done else {},
            evidence=Evidence(view, trial, evaluation, imported) if is_done else None,
            scorers={name: imported.get(name) or trial.scoring(evaluation.test, name).scorer for name in metrics},
            labels=study.labels,
            is_dev=evaluation.role == "dev",
            study_metrics=study.metrics,
            draws_on_pretrained=draws_on_pretrained(trial.model),
            rescore=partial(rescored, trial, evaluation),
        )

    def rescored(trial: Trial, evaluation: Evaluation, metric: str) -> Result:
        return collect_results(view, replace(study, trials=[replace(trial, evaluations=(evaluation,))]), [metric])[0]

    def is_empty(each: Evaluation) -> bool:
        """A dev set may have lost all its pairs to the test sets."""
        found = view.find(each.test) if each.role == "dev" else None
        return bool(found and not found.facts(EvaluationRecord).sentences)

    done = {trial: not trial.first_missing(view) for trial in study.trials}
    return [result(trial, each, done[trial]) for trial in study.trials for each in trial.scored if not is_empty(each)]
