"""Students, which learn from a parent's translations beside its real pairs: back-translation and distillation."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from orchestrator.data.monolingual import monolingual_text
from orchestrator.data.pretrained.token_steps import token_ids
from orchestrator.data.synthetic_steps import Joined, Shuffled, Synthetic, shuffled
from orchestrator.grid.experiment import Overrides
from orchestrator.grid.schema import Several
from orchestrator.kinds.children.child import Child
from orchestrator.kinds.children.teachers import real_pairs, starts_from, taught_by, temperature_after
from orchestrator.kinds.continuing import RECIPE, Course, tags_with, training_of, vocabulary_for, with_recipe
from orchestrator.kinds.direction import BOTH, direction_names, directions
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.training_data import (
    learnt_vocabulary,
    with_room_for_bytes,
)
from orchestrator.kinds.trial import PlannedTrial
from preprocess.settings import VocabularySize
from preprocess.text.languages import Language
from results_store.axes.registry import DIRECTION, SCRIPT
from results_store.direction import Direction
from results_store.storage.step import Step
from trainables.settings import Decoding
from trainables.steps import LanguagePair, Translating


class StudentAxes(BaseModel, frozen=True, extra="forbid"):
    start: Literal["parent", "scratch"] | None = Field(
        None,
        description="Whether the student starts from the `parent`'s weights or from `scratch`. Without it, it starts "
        "from the parent if that has the student's direction, vocabulary and shape. A pretrained model is "
        "distilled into one from scratch.",
    )


class DistillationAxes(StudentAxes, frozen=True):
    vocab: VocabularySize | None = Field(
        None,
        description="The size of a vocabulary of the student's own, learnt on the real pairs. Without it, "
        "the student has its parent's, or `auto` if it starts from scratch and its parent is pretrained.",
    )


class _Student(Child, frozen=True):
    languages: Several[Language] | None = Field(
        None,
        description="The parent's languages that get synthetic pairs, and that the student is validated and tested on. "
        "Without it, all that the parent is tested on.",
    )

    defaults: ClassVar[Mapping[str, Overrides]] = {"train": {"mix_lengths": True}}
    has_teacher: ClassVar[bool] = True
    takes_ensembles: ClassVar[bool] = True
    draws: ClassVar[bool] = True
    decoding: ClassVar[Decoding]
    """The default of `synthetic.decode`."""

    @abstractmethod
    def direction(self, parent: PlannedTrial) -> str:
        """The student's `direction`."""

    @abstractmethod
    def learnt_as(self, taught: Direction) -> Direction:
        """The direction in which a student learns what its teacher translated."""

    def texts(self, expansion: Expansion, parent: PlannedTrial, way: Direction, real: Step) -> list[Shuffled]:
        """What the parent can translate in one of its directions."""
        text = monolingual_text(expansion.data, way.source, parent.settings.clean)
        return [shuffled(expansion.data, text, "source")] if text else []

    def vocabulary(self, expansion: Expansion, parent: PlannedTrial, point: Point, real: dict[str, Step]) -> Step:
        """That of a student who does not fine-tune a pretrained model."""
        if parent.pretrained or getattr(point.own, "vocab", None):
            return learnt_vocabulary(expansion, point, real, parent.template.script, temperature_after(parent, real))
        for setting in filter(expansion.sets, ("tokeniser.type", "tokeniser.auto_factor", "model.byte_fallback")):
            message = f"{setting} shapes a vocabulary, and this student keeps its parent's; give it a `vocab` axis"
            raise expansion.document.error(expansion.keys_of(setting), message)
        return parent.training.vocabulary

    def points(self, expansion: Expansion, parent: PlannedTrial) -> list[Point]:
        """A student from scratch of a pretrained teacher has the grid's recipe."""
        inherited = super().points(expansion, parent)
        if not parent.pretrained:
            return inherited
        fresh = expansion.points(with_recipe(parent.settings, expansion.data.grid))
        return [own if self._fine_tunes(parent, own) else new for own, new in zip(inherited, fresh, strict=True)]

    def not_inherited(self, parent: PlannedTrial) -> list[str]:
        of_recipe = (axis for axis in parent.axes if parent.pretrained and axis.partition(".")[0] in RECIPE)
        return [*super().not_inherited(parent), *of_recipe]

    def _fine_tunes(self, parent: PlannedTrial, point: Point) -> bool:
        """Whether the student is its pretrained parent, trained further. That may learn any direction."""
        if not parent.pretrained or parent.members:
            return False
        if point.own.start:
            return point.own.start == "parent"
        own = [*self.grid, *self._overridden()]
        has_own_model = any(each.startswith("model.") and each != "model.dropout" for each in own)
        return isinstance(self, BackTranslation) and parent.direction == BOTH and not has_own_model

    def languages_used(self) -> Sequence[str]:
        return self.languages or ()

    def languages_of(self, parent: PlannedTrial) -> tuple[str, ...]:
        learnt = {way.language for way, _, _ in taught_by(parent)}
        return tuple(each for each in self._wanted(parent) if each in learnt)

    def _wanted(self, parent: PlannedTrial) -> Sequence[str]:
        return self.languages or [*dict.fromkeys(each.language for each in parent.evaluations)] or parent.languages

    def trials_per_point(self, expansion: Expansion) -> int:
        return self.seeded_parents(expansion)

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        parents = self.parents(expansion)
        served = {language for parent in parents for language in self.languages_of(parent)}
        for language in (each for each in self._wanted(parents[0]) if each not in served):
            how = "trained" if parents[0].pairs else "tested"
            message = f'"{self.parent}" has no model that was {how} on {language}, so none can teach it'
            raise expansion.document.error(expansion.keys("languages"), f"{message}; choose another parent or language")
        return super().trials(expansion)

    def children(self, expansion: Expansion, parent: PlannedTrial, point: Point) -> Iterator[PlannedTrial]:
        if parent.stands_in or not (languages := self.languages_of(parent)):
            return
        expansion.refuse_only_helpers(languages, "a student needs a dev set")
        for seed in self.seeds_of(expansion, parent):
            yield self._student(expansion, parent, point, languages, seed)

    def _student(
        self, expansion: Expansion, parent: PlannedTrial, point: Point, languages: Sequence[str], seed: int
    ) -> PlannedTrial:
        data, settings, direction = expansion.data, point.settings, self.direction(parent)
        script, real = parent.template.script, real_pairs(expansion, parent, languages, seed)
        if continues := self._fine_tunes(parent, point):
            if getattr(point.own, "vocab", None):
                message = "a student that starts from a pretrained model keeps its vocabulary; use start: scratch"
                raise expansion.document.error(expansion.keys("grid", "vocab"), message)
            vocabulary = vocabulary_for(expansion, parent, real, direction)
        else:
            vocabulary = self.vocabulary(expansion, parent, point, real)
            continues = starts_from(expansion, parent, point, direction, vocabulary)
        own_tags = () if direction == direction_names(parent.target)[0] else tuple(real)
        tags = tags_with(parent, direction, real) if continues else own_tags
        synthetic = self._synthetic(expansion, parent, point, real, languages, seed)

        def taught(pair: LanguagePair) -> LanguagePair:
            if pair.direction in synthetic and settings.synthetic.ratio:
                language, made = pair.direction.language, synthetic[pair.direction]
                tag = "synthetic" if settings.synthetic.tag and made.direction != pair.direction else ""
                joined = Joined(real[language], made, settings.synthetic.share, tag)
                train = data.in_script(joined, language, script)
                return replace(pair, train=train, token_ids=token_ids(data, train, vocabulary, pair.direction))
            return pair if pair.direction.language in languages else replace(pair, dev=None)

        pairs = expansion.pairs(real, script, vocabulary, settings, direction, tags, expansion.tested_on(languages))
        course = Course(
            tuple(map(taught, pairs)), vocabulary, tags, seed, temperature_after(parent, real), examples=None
        )
        model = training_of(expansion, parent, settings, course, continues=continues)
        axes = {axis: direction if axis == DIRECTION else each for axis, each in point.axes.items()}
        point = replace(point, axes=axes if SCRIPT in axes else {SCRIPT: script, **axes})
        corpora = {**parent.corpora, **real}
        return expansion.trial(point, languages, model, script, corpora, parent=parent, direction=direction)

    def _synthetic(
        self,
        expansion: Expansion,
        parent: PlannedTrial,
        point: Point,
        real: dict[str, Step],
        languages: Sequence[str],
        seed: int,
    ) -> dict[Direction, Synthetic]:
        """The synthetic pairs, by the direction in which the student learns them."""
        data, wanted, clean, found = expansion.data, point.settings.synthetic, parent.settings.clean, {}
        decoding, decode = wanted.decode or self.decoding, parent.settings.decode
        if decoding != "beam":
            decode = decode.model_copy(update={"beam": 1, "length_penalty": 1.0, "mbr": 0, "mbr_length": None})
        for way, output, dev in (each for each in taught_by(parent) if each[0].language in languages):
            if texts := self.texts(expansion, parent, way, real[way.language]):
                read = (each if way.is_reversed else data.in_script(each, way.source, parent.script) for each in texts)
                found[self.learnt_as(way)] = Synthetic(
                    texts=tuple(texts),
                    translations=tuple(Translating(parent.model, each, way, decode, output, dev) for each in read),
                    decoding=decoding,
                    ratio=wanted.ratio,
                    real=real[way.language],
                    seed=seed,
                    sets=data.every_set(clean.punctuation),
                    target=parent.target,
                    clean=clean,
                    place=expansion.document.place(expansion.keys()),
                )
        if not found:
            raise expansion.document.error(
                expansion.keys("parent"), self._nothing_to_read(expansion, parent, languages)
            )
        return found

    def _nothing_to_read(self, expansion: Expansion, parent: PlannedTrial, languages: Sequence[str]) -> str:
        read = " or ".join(dict.fromkeys(way.source for way in directions(parent.direction, languages, parent.target)))
        message = f'"{self.parent}" reads {read}, which has no `monolingual` text; add some'
        for name in direction_names(parent.target)[:2]:
            for way in directions(name, languages, parent.target):
                if monolingual_text(expansion.data, way.source, parent.settings.clean):
                    return f"{message}, or use a parent with direction {name} or both, which reads {way.source}"
        return message


class BackTranslation(_Student, frozen=True):
    Axes: ClassVar[type[BaseModel]] = StudentAxes
    fixed: ClassVar[tuple[str, ...]] = (
        *("clean", "data", "model.byte_fallback"),
        *(f"tokeniser.{name}" for name in ("type", "auto_factor", "extend")),
    )
    decoding: ClassVar[Decoding] = "greedy"

    def direction(self, parent: PlannedTrial) -> str:
        into, out_of, _ = direction_names(parent.target)
        return {into: out_of, out_of: into, BOTH: BOTH}[parent.direction]

    def learnt_as(self, taught: Direction) -> Direction:
        return taught.reversed()


class Distillation(_Student, frozen=True):
    Axes: ClassVar[type[BaseModel]] = DistillationAxes
    fixed: ClassVar[tuple[str, ...]] = ("clean", "data", "tokeniser.extend", "synthetic.tag")
    decoding: ClassVar[Decoding] = "beam"

    def direction(self, parent: PlannedTrial) -> str:
        return parent.direction

    def learnt_as(self, taught: Direction) -> Direction:
        return taught

    def texts(self, expansion: Expansion, parent: PlannedTrial, way: Direction, real: Step) -> list[Shuffled]:
        sources = shuffled(expansion.data, real, "target" if way.is_reversed else "source")
        return [sources, *super().texts(expansion, parent, way, real)]

    def children(self, expansion: Expansion, parent: PlannedTrial, point: Point) -> Iterator[PlannedTrial]:
        return super().children(expansion, parent, with_room_for_bytes(point))
