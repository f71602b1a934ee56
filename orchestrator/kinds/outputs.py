"""Another system's translations."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, Field, field_validator

from orchestrator.data.output_steps import GivenTranslation
from orchestrator.grid.document import Keys, suggestion
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.direction import DirectionName, direction_names, directions
from orchestrator.kinds.expansion import Expansion, own_bleu
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import Language
from preprocess.text.scripts import ORIGINAL
from results_store.direction import Direction
from results_store.storage.step import Step, members
from results_store.studies.naming import trial_name
from results_store.studies.trial import DEV, Evaluation, Trial

_File = Annotated[str, Field(min_length=1)]
_OF_A_MODEL = ("seeds", "keep", "halving", "data", "tokeniser", "model", "train", "lora", "decode", "resources")


class OutputsAxes(BaseModel, frozen=True, extra="forbid"):
    direction: DirectionName | None = Field(
        None, description="The same as `direction`, for those who write it as an axis."
    )


class Outputs(Experiment, frozen=True):
    files: dict[Language, _File | Annotated[dict[str, _File], Field(min_length=1)]] = Field(
        min_length=1,
        description="For each language, a text file with one translation for each line of its test set. If there are "
        "several test sets, give a file under the name of each. A file under `dev` is optional, and may be the only "
        "one.",
    )
    direction: DirectionName | None = Field(
        None, description="Which way the files translate: `to-en` or `from-en`, with the grid's `target` for `en`."
    )

    Axes: ClassVar[type[BaseModel]] = OutputsAxes

    @field_validator("files", mode="wrap")
    @classmethod
    def _one_entry_per_language(cls, written: Any, validate: Any) -> Any:
        if len(files := validate(written)) < len(written):
            raise ValueError("a language is listed twice; remove one")
        return files

    def languages_used(self) -> Sequence[str]:
        return list(self.files)

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        yield from ()

    def trials_per_point(self, expansion: Expansion) -> int:
        return len(self.files)

    def outside_trials(self, expansion: Expansion) -> Iterator[Trial]:
        point, grid = self._point(expansion), expansion.data.grid
        direction = self.direction or point.own.direction
        into, out_of, _ = direction_names(grid.target)
        if direction not in (None, into, out_of):
            message = f"a file translates one way; give direction {into} or {out_of}"
            raise expansion.document.error(expansion.keys(*([] if self.direction else ["grid"]), "direction"), message)
        axes = {"direction": direction} if direction else {}
        for way in directions(direction or into, self.files, grid.target):
            evaluations = tuple(self._evaluations(expansion, point, way))
            first_file = members(evaluations[0].test.inputs()["outputs"])[0]
            yield trial_without_model(expansion, point, axes, first_file, evaluations)

    def _point(self, expansion: Expansion) -> Point:
        refuse_keys_of_a_model(expansion, "outputs have")
        points = expansion.points(expansion.data.grid)
        if len(points) > 1 or self.grid.keys() - {"direction"} or (self.grid and self.direction):
            message = "outputs have one file a set, and so nothing to vary; give each system or way an experiment"
            raise expansion.document.error(expansion.keys("grid"), message)
        return points[0]

    def _evaluations(self, expansion: Expansion, point: Point, direction: Direction) -> Iterator[Evaluation]:
        data, language, punctuation = expansion.data, direction.language, point.settings.clean.punctuation
        expansion.refuse_only_helpers([language], "outputs need a test set", "files")
        tests = data.tests(language, punctuation)
        files = self._by_set(expansion, language, list(tests))

        def translation(name: str, is_dev: bool = False) -> GivenTranslation:
            held_out = data.dev(language, punctuation) if is_dev else tests[name]
            file = data.output_file(files[name][0], language, files[name][1])
            sentences = expansion.as_read(direction, ORIGINAL, held_out)
            return GivenTranslation(file, sentences, f"{language} {name}", held_out.staged)

        dev = translation(DEV, is_dev=True) if DEV in files.keys() - tests.keys() else None
        bleu = own_bleu(direction, point.settings)
        evaluation = partial(Evaluation, direction=direction, dev=dev, leaks={}, bleu=bleu)
        if dev and len(files) == 1:
            yield evaluation(test_set=DEV, test=dev, held_out=data.dev(language, punctuation), role="dev")
        for name in filter(files.__contains__, tests):
            yield evaluation(test_set=name, test=translation(name), held_out=tests[name])

    def _by_set(self, expansion: Expansion, code: str, tests: Sequence[str]) -> dict[str, tuple[str, Keys]]:
        """Each file, with its place in the grid."""
        written, keys = self.files[code], expansion.keys("files", code)
        blind = expansion.data.grid.corpora[code].blind_sets()
        scored = [name for name in tests if name not in blind] or [DEV]
        if isinstance(written, str):
            if len(scored) == 1 and not blind:
                return {scored[0]: (written, keys)}
            example = ", ".join(f"{name}: FILE" for name in scored)
            raise expansion.document.error(keys, f"say which test set of {code} each file translates: {{{example}}}")
        for name in written:
            if name in blind:
                message = f'"{name}" is a blind set, with no references to score this file against; remove the file'
                raise expansion.document.error((*keys, name), message)
            if name not in (known := dict.fromkeys([*scored, DEV])):
                raise expansion.document.error((*keys, name), f'{code} has no set "{name}"; {suggestion(name, known)}')
        return {name: (file, (*keys, name)) for name, file in written.items()}


def refuse_keys_of_a_model(expansion: Expansion, who_has: str) -> None:
    for key in filter(expansion.experiment.model_fields_set.__contains__, _OF_A_MODEL):
        raise expansion.document.error(expansion.keys(key), f"{who_has} no model, and so no `{key}`; remove it")


def trial_without_model(
    expansion: Expansion, point: Point, axes: Mapping[str, str], stand_in: Step, evaluations: tuple[Evaluation, ...]
) -> Trial:
    """Make the trial of one language. A step of its own stands in for the model."""
    language, grid = evaluations[0].language, expansion.data.grid
    return Trial(
        name=trial_name(expansion.name, [language], axes, None),
        experiment=expansion.name,
        kind=expansion.experiment.kind,
        languages=(language,),
        axes=axes,
        seed=None,
        parent=None,
        bleu=point.settings.bleu,
        model=stand_in,
        trains=False,
        evaluations=evaluations,
        target=grid.target,
        variants=grid.variants,
    )
