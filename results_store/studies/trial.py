"""A trial, the steps whose artifacts are its results, and the trials that it waits for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from results_store.direction import Direction
from results_store.scoring.respelling import Respelt
from results_store.scoring.scorer import BleuSettings, MetricVariant
from results_store.scoring.scores import Scoring
from results_store.storage.records import EnsembleRecord, PinRecord
from results_store.storage.step import CANDIDATES, ENSEMBLE, MODELS, PRETRAINED, Step, inputs_of, members
from results_store.storage.workspace import View

Keep = Literal["results", "best", "resumable"]

Role = Literal["test", "dev", "blind"]
DEV = "dev"

EDITION = 2
"""The edition of the rules for reading results. A launch keeps its own, so that its tables stay as they were.

Under the first, translations were scored in the spelling of training text, and BLEU decided however low it was.
"""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """One test set of one language, and that language's dev set, as a trial translates them."""

    direction: Direction
    test_set: str
    test: Step
    dev: Step | None
    """The translation of the dev set, which another system's translations may lack."""
    held_out: Step
    """The test set in its own script, by whose digest `leaks` count."""
    leaks: Mapping[str, Step]
    """The counts of shared sentences, by each language that the model was trained on."""
    bleu: BleuSettings | None = None
    """For a reversed direction, the trial's settings with the tokeniser of the language that is written."""
    role: Role = "test"
    """What `test` translates. The `dev` set stands in where no test set has references. A `blind` set has no score."""

    @property
    def language(self) -> str:
        return self.direction.language


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    name: str
    experiment: str
    kind: str
    languages: tuple[str, ...]
    axes: Mapping[str, Any]
    seed: int | None
    """The seed, or None for another system's translations and for an ensemble of several seeds."""
    parent: str | None
    """The trial that it is named after. `Lineage` has all that it waits for."""
    bleu: BleuSettings
    model: Step
    """The training or the ensemble, or for another system's translations the first of their files."""
    trains: bool = True
    """Whether it trains a model, and does not just use its parent's."""
    evaluations: tuple[Evaluation, ...] = ()
    analysis: Step | None = None
    keep: Keep = "best"
    token_counts: Mapping[str, Step] = field(default_factory=dict)
    """The counts of each language's tokens under the model's vocabulary."""
    members: tuple[str, ...] = ()
    """For an ensemble, the trials that it is made of or chooses among, in the order of its step's candidates."""
    target: str
    variants: Mapping[str, MetricVariant]
    edition: int = EDITION
    """This, `target` and `variants` are copies of the study's."""

    @property
    def has_model(self) -> bool:
        return self.model.kind in MODELS

    def chosen_members(self, view: View) -> list[str]:
        """The trials that translate in it, if it is an ensemble and they are settled."""
        places = view.facts(self.model, EnsembleRecord).members if self.members and view.find(self.model) else []
        return [self.members[place] for place in sorted(places)]

    @property
    def first_model(self) -> Step:
        """The first training that it descends from. Fine-tunings of one pretrained model share no luck."""
        model = self.model
        while "parent" in model.inputs() and parent_of(model).kind != PRETRAINED:
            model = parent_of(model)
        return model

    @property
    def starting_model(self) -> Step:
        """The parent's model, or the trial's own if it has no parent."""
        return members(self.model.inputs().get("parent", self.model))[0] if self.trains else self.model

    def joined_corpora(self) -> list[Step]:
        """The corpora of its own training that join `real` pairs and `synthetic` ones, before any change of script."""
        read = members(self.model.inputs().get("train", ())) if self.trains else []
        read += [each for corpus in read for each in members(corpus.inputs().get("corpus", ()))]
        return [corpus for corpus in read if "synthetic" in corpus.inputs()]

    def synthetic_corpora(self) -> list[Step]:
        """The pairs that its teacher makes: a corpus for each direction that has any."""
        added = (each for corpus in self.joined_corpora() for each in members(corpus.inputs()["synthetic"]))
        return [each for each in added if "model" in each.inputs()]

    def translations(self) -> list[Step]:
        return list(dict.fromkeys(step for each in self.evaluations for step in (each.dev, each.test) if step))

    @property
    def scored(self) -> list[Evaluation]:
        return [each for each in self.evaluations if each.role != "blind"]

    def on_dev(self) -> "Trial":
        """The trial with its dev sets in place of its test sets."""
        devs = {
            each.direction: replace(each, test_set=DEV, test=each.dev, role="dev") for each in self.scored if each.dev
        }
        return replace(self, evaluations=tuple(devs.values()))

    def result_steps(self) -> list[Step]:
        """What must be stored for the trial to be done."""
        return [self.model, *self.translations(), *([self.analysis] if self.analysis else [])]

    def needed_steps(self) -> list[Step]:
        """Its results, and the counts that reports show beside them."""
        counts = (step for each in self.evaluations for step in (each.held_out, *each.leaks.values()))
        return [*self.result_steps(), *self.token_counts.values(), *counts]

    def missing_steps(self, view: View, *, owes_rung: bool) -> list[Step]:
        """List what is to be made, inputs first. A model that owes a rung its score is trained again, up to it."""
        missing = view.missing(self.needed_steps())
        if owes_rung and view.find(self.model):
            return [*view.missing(self.model.derived_inputs(view)), self.model, *missing]
        return missing

    def written(self, translation: Step) -> Step:
        """A translation as it is scored and shown. Look it up through `delivered`."""
        evaluation = self._evaluation_of(translation)
        if not (self.has_model and evaluation.dev and self.edition > 1):
            return translation
        punctuation = evaluation.held_out.settings()["punctuation"]
        return Respelt(translation, evaluation.dev, evaluation.direction.target, punctuation)

    def scoring(self, translation: Step, name: str) -> Scoring:
        """The step that scores a translation under the metric or variant of this name."""
        variant, own = self.variants.get(name), self._evaluation_of(translation)
        metric, bleu = variant.metric if variant else name, own.bleu or self.bleu
        return Scoring(self.written(translation), metric, bleu, own.direction.target, variant)

    def _evaluation_of(self, translation: Step) -> Evaluation:
        return next(each for each in self.evaluations if translation in (each.dev, each.test))

    def scorings(self, metrics: Sequence[str]) -> list[Scoring]:
        steps = dict.fromkeys(step for each in self.scored for step in (each.dev, each.test) if step)
        return [self.scoring(step, name) for step in steps for name in metrics]

    def first_missing(self, view: View) -> Step | None:
        """The first result that is not stored, if any. Scores do not count, as stored text is enough for them."""
        return next((step for step in self.result_steps() if not view.find(step)), None)


def parent_of(model: Step) -> Step:
    return members(model.inputs()["parent"])[0]


def root_of(model: Step) -> Step:
    """The model that it descends from, and that was trained from scratch or is pretrained."""
    return root_of(parent_of(model)) if "parent" in model.inputs() else model


def is_pretrained(model: Step) -> bool:
    """Whether it is a pretrained model, as it is or fine-tuned."""
    return root_of(model).kind == PRETRAINED


@lru_cache(maxsize=10_000)
def draws_on_pretrained(step: Step) -> bool:
    """Whether a pretrained model is behind it in any way: as itself, an ancestor, a teacher or a member."""
    return step.kind == PRETRAINED or any(map(draws_on_pretrained, inputs_of(step)))


def lora_rank(model: Step) -> int:
    """The rank of the adapters that it trains, or 0."""
    return int(model.settings().get("lora", {}).get("rank", 0))


def files_of(model: Step) -> Step:
    """The step that holds the files of the pretrained model that this one is, or descends from."""
    return members(root_of(model).inputs()["files"])[0]


def pin_of(view: View, model: Step) -> PinRecord:
    """What is known of that pretrained model. It is there once its `files_of` are."""
    return view.facts(_pin_step(model), PinRecord)


def known_pin(view: View, model: Step) -> PinRecord | None:
    """The same, or None before the first launch."""
    return pin_of(view, model) if view.find(_pin_step(model)) else None


def _pin_step(model: Step) -> Step:
    return members(files_of(model).inputs()["pin"])[0]


def single_models(view: View, model: Step) -> list[Step]:
    """The model itself, or an ensemble's members. One that is not settled may yet need any candidate."""
    if model.kind != ENSEMBLE:
        return [model]
    found = members(model.inputs()[CANDIDATES])
    if view.find(model):
        found = [found[place] for place in view.facts(model, EnsembleRecord).members]
    return [each for member in found for each in single_models(view, member)]


def trained_models(view: View, model: Step) -> list[Step]:
    """The trainings whose weights translate for a model.

    Adapters need the weights that they were trained on. A pretrained model as it is has no training.
    """
    own = [each for each in single_models(view, model) if each.kind != PRETRAINED]
    return [*own, *(below for each in own if lora_rank(each) for below in trained_models(view, parent_of(each)))]


class Lineage:
    """Which trials each trial waits for, by the inputs of its steps."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        """Parents come first, and so a step belongs to the first trial that has it among its results."""
        self._makers = {step: trial.name for trial in reversed(trials) for step in trial.result_steps()}
        self._read: dict[Step, frozenset[Step]] = {}

    def borrowed(self, trial: Trial) -> dict[Step, str]:
        """The results of other trials that it reads, directly or through text, with those trials' names."""
        own = [step for step in trial.result_steps() if self._makers[step] == trial.name]
        steps = frozenset(trial.result_steps()).union(*map(self._results_read, own))
        return {step: maker for step in steps if (maker := self._makers[step]) != trial.name}

    def parents(self, trial: Trial) -> set[str]:
        return {*self.borrowed(trial).values(), *filter(None, [trial.parent]), *trial.members}

    def _results_read(self, step: Step) -> frozenset[Step]:
        if step not in self._read:
            inputs = ({each} if each in self._makers else self._results_read(each) for each in inputs_of(step))
            self._read[step] = frozenset[Step]().union(*inputs)
        return self._read[step]
