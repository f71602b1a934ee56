"""What a report shows of each kind of experiment. It is here so that a results file needs no planner."""

from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar, Literal

from preprocess.text.sizes import magnitude
from results_store.analysis.results import Result
from results_store.analysis.seed_groups import SeedGroup, varying
from results_store.axes.axis import Axis, AxisQuestion, Pairs
from results_store.axes.registry import DIRECTION, EXAMPLES, RATIO, SCRIPT, SHARE, TEMPERATURE, VOCAB, axis_of
from results_store.grouping import grouped
from results_store.report.conclusions.comparisons import Alternative, Contrast
from results_store.report.conclusions.questions import Question, asked, axis_questions, comparable_groups
from results_store.report.conclusions.tuning import tuning_questions


class Presentation:
    columns: ClassVar[tuple[str, ...]] = ("language",)
    sections: ClassVar[tuple[str, ...]] = (SCRIPT,)
    """The axes of its tables' columns and sections. Every other axis labels the lines."""
    bold: ClassVar[Literal["column", "row"] | None] = "column"
    """Where the best score is bold. With None nothing is marked."""
    noun: ClassVar[str] = "systems"
    """What a caption calls its trials."""
    own_axis: ClassVar[str | None] = None
    """By this column a results file shows that a row is of this kind."""
    unasked_axes: ClassVar[tuple[str, ...]] = (VOCAB, TEMPERATURE)
    """The axes that raise no question here, as they were a parent's to choose."""
    heat_map: ClassVar[tuple[str, str] | None] = None
    """The axes of a heat map's rows and columns."""
    has_samples: ClassVar[bool] = True
    """Whether it reads the test sentences as they are, so that its translations can stand beside others'."""
    without_model: ClassVar[str] = "another system's translations"
    """What a trial is, if it has no model."""

    def noun_for(self, results: Sequence[Result]) -> str:
        """Say what to call an experiment's trials, given their results."""
        return self.noun

    def questions(self, experiment: str, settings: list[SeedGroup]) -> Iterator[Question]:
        """Yield the questions about one experiment of this kind, given its finished settings."""
        return axis_questions(experiment, settings, self.unasked_axes)

    def study_questions(self, own: list[SeedGroup], others: list[SeedGroup]) -> Iterator[Question]:
        """Yield the questions about all experiments of this kind, beside those of other kinds."""
        yield from ()

    def against_overlap(self, settings: Sequence[SeedGroup]) -> tuple[Sequence[SeedGroup], str]:
        """Return the settings to plot against lexical overlap, and the words that tell the caption which they are."""
        return (), ""


class _Bilingual(Presentation):
    noun = "bilingual models"
    unasked_axes = ()


class _Multilingual(Presentation):
    """The paper's Table 2."""

    columns = ("language", TEMPERATURE)
    noun = "multilingual models"
    own_axis = TEMPERATURE
    unasked_axes = ()
    heat_map = (VOCAB, TEMPERATURE)

    def study_questions(self, own: list[SeedGroup], others: list[SeedGroup]) -> Iterator[Question]:
        bilingual, contrasts = [each for each in others if each.first.kind == "bilingual"], []
        for settings in grouped(own, lambda each: each.first.experiment).values():
            for both in comparable_groups(settings + bilingual):
                together = [each for each in both if each.first.kind != "bilingual"]
                alone = [each for each in both if each.first.kind == "bilingual"]
                if together and (alone := [each for each in alone if each.first.bleu == together[0].first.bleu]):
                    contrasts.append((_training(together), _training(alone)))
        yield Question("multilinguality", "Does multilinguality help?", contrasts)

    def against_overlap(self, settings: Sequence[SeedGroup]) -> tuple[Sequence[SeedGroup], str]:
        return settings, ""


def _training(settings: Sequence[SeedGroup]) -> Alternative:
    kind, names = settings[0].first.kind, "/".join(dict.fromkeys(each.first.experiment for each in settings))
    return Alternative(f"{kind} training" if names == kind else f"{kind} training ({names})", settings)


class _Fewshot(Presentation):
    """The paper's Table 4."""

    columns = (EXAMPLES, TEMPERATURE)
    sections = (SCRIPT, "language")
    bold = "row"
    own_axis = EXAMPLES

    def noun_for(self, results: Sequence[Result]) -> str:
        sizes = {str(each.axes.get(EXAMPLES, "all")) for each in results}
        if sizes == {"0"}:
            return "zero-shot models" if all(each.is_zero_shot for each in results) else "models without fine-tuning"
        tuned = "fine-tuned models" if "all" in sizes else "few-shot models"
        return f"{tuned} and their untuned parents" if "0" in sizes else tuned

    def against_overlap(self, settings: Sequence[SeedGroup]) -> tuple[Sequence[SeedGroup], str]:
        fewest = min((each.value(EXAMPLES) for each in settings), key=magnitude)
        return [each for each in settings if each.value(EXAMPLES) == fewest], f" with {axis_of(EXAMPLES).words(fewest)}"


class _Pretrained(Presentation):
    noun = "pretrained models as they are"
    unasked_axes = (DIRECTION,)

    def study_questions(self, own: list[SeedGroup], others: list[SeedGroup]) -> Iterator[Question]:
        return tuning_questions([*own, *others])


class _BackTranslation(Presentation):
    columns = ("language", RATIO)
    noun = "students of back-translation"
    own_axis: ClassVar[str | None] = RATIO


class _Distillation(_BackTranslation):
    noun = "distilled students"
    own_axis = None
    unasked_axes = (TEMPERATURE,)


class _Ensemble(Presentation):
    noun = "ensembles"

    def study_questions(self, own: list[SeedGroup], others: list[SeedGroup]) -> Iterator[Question]:
        for experiment, settings in grouped(own, lambda each: each.first.experiment).items():
            alike = grouped(settings, lambda each: (_members(each), each.first.scope, each.first.language)).values()
            contrasts = [sides for ensembles in alike for sides in _against_members(ensembles, [*others, *own])]
            yield Question(f"{experiment}/members", f"Does the ensemble beat its members? ({experiment})", contrasts)


def _against_members(ensembles: Sequence[SeedGroup], every: Sequence[SeedGroup]) -> Iterator[Contrast]:
    """The ensembles have the same members. One that decodes as they do shows what joining them gains by itself."""
    first, names = ensembles[0].first, _members(ensembles[0])
    alike = (each for each in every if (each.first.scope, each.first.language) == (first.scope, first.language))
    parts = ([result for result in each.finished if result.trial in names] for each in alike)
    if members := [SeedGroup(each, ensembles[0].metric) for each in parts if each]:
        plain = [each for each in ensembles if each.decoding == members[0].decoding]
        name = "its average member" if len(members) == 1 else "its best setting alone"
        yield Alternative("the ensemble", plain or ensembles), Alternative(name, members)


def _members(setting: SeedGroup) -> frozenset[str]:
    return frozenset(name for each in setting.evidence for name in each.members)


class _ScriptSwitch(Presentation):
    columns = (SHARE,)
    sections = ()
    bold = None
    noun = "tests on mixed scripts"
    own_axis = SHARE
    has_samples = False

    def questions(self, experiment: str, settings: list[SeedGroup]) -> Iterator[Question]:
        others = tuple(axis for axis in varying(settings) if axis != SHARE)
        question = AxisQuestion("How far does switching scripts hurt?", _against_smallest, "switching", others)
        yield asked(experiment, settings, SHARE, question)


class _Copy(Presentation):
    noun = "the source text, copied"
    has_samples = False
    without_model = "a copy of the source text"

    def questions(self, experiment: str, settings: list[SeedGroup]) -> Iterator[Question]:
        yield from ()


def _against_smallest(axis: Axis, values: Sequence[str]) -> Pairs:
    """Pair the second smallest value, and the largest, with the smallest."""
    smallest, *others = sorted(values, key=axis.order)
    return [(value, smallest) for value in others if value in (others[0], others[-1])]


PRESENTATIONS: dict[str, Presentation] = {
    "bilingual": _Bilingual(),
    "multilingual": _Multilingual(),
    "pretrained": _Pretrained(),
    "fewshot": _Fewshot(),
    "back_translation": _BackTranslation(),
    "distillation": _Distillation(),
    "ensemble": _Ensemble(),
    "script_switch": _ScriptSwitch(),
    "copy": _Copy(),
}
"""A child comes after its parents. `orchestrator.kinds.registry` adds those of any further kinds."""


def presentation_of(kind: str) -> Presentation:
    return PRESENTATIONS.get(kind) or Presentation()


def likely_kind(experiment: str, axes: Collection[str]) -> str:
    """Guess the kind of a row that states none. A child has its parents' axes too, so the last to fit is taken."""
    fitting = [kind for kind, presentation in PRESENTATIONS.items() if presentation.own_axis in axes]
    return fitting[-1] if fitting else "multilingual" if experiment == "multilingual" else "bilingual"


def questions(settings: Sequence[SeedGroup]) -> list[Question]:
    """Return the questions that these finished settings can answer."""
    found: list[Question] = []
    for kind, own in grouped(settings, lambda each: each.first.kind).items():
        found += presentation_of(kind).study_questions(own, [each for each in settings if each.first.kind != kind])
    for experiment, own in grouped(settings, lambda each: each.first.experiment).items():
        found += presentation_of(own[0].first.kind).questions(experiment, own)
    return [question for question in found if question.contrasts]
