"""A pretrained model, tested as it is."""

from collections.abc import Iterator, Mapping, Sequence
from string import Formatter
from typing import Annotated, ClassVar

from pydantic import BaseModel, Field, field_validator

from orchestrator.data.pretrained.file_steps import model_files
from orchestrator.grid.experiment import Overrides
from orchestrator.grid.schema import Several
from orchestrator.kinds.base import Experiment
from orchestrator.kinds.continuing import DEFAULTS, RECIPE, without_recipe
from orchestrator.kinds.direction import DirectionName
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import in_distinct_scripts
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.languages import Code, Language, meant_language
from preprocess.text.scripts import ORIGINAL, Script
from trainables.hardware.node import extra_problem
from trainables.pretrained.naming import PROMPT
from trainables.pretrained.steps import Pretrained

_Text = Annotated[str, Field(min_length=1)]


class PretrainedAxes(BaseModel, frozen=True, extra="forbid"):
    checkpoint: _Text = Field(
        description="The model: its name on the Hugging Face hub, such as `facebook/nllb-200-distilled-600M`, or a "
        "folder that transformers has saved."
    )
    script: Script = Field(
        ORIGINAL,
        description="The script that the corpus's language is rewritten in. The model's code for the language stays.",
    )
    direction: DirectionName | None = Field(
        None,
        description="Which way the model is tested, and its children are trained: `to-en`, `from-en` or `both`, with "
        "the grid's `target` for `en`. Without it, that is into the target.",
    )


class AsPublished(Experiment, frozen=True):
    languages: Several[Language] = Field(
        description="The languages to test on, each paired with the target. Each needs an entry in `corpora`."
    )
    revision: _Text | None = Field(
        None,
        description="The branch, tag or commit to take from the hub. Without it, that is `main` as the workspace first "
        "finds it.",
    )
    codes: dict[Code, _Text] = Field(
        {},
        description="The model's code for a language where that is not evident, such as `{ar: ary_Arab}`, or a related "
        "language that stands in for one that it lacks, such as `{bgc: hi}`.",
    )
    prompt: _Text | None = Field(
        None,
        description="For T5, mT5 and ByT5, the text before each source, with `{source}` and `{target}` for the "
        f'languages\' English names. Without it, that is `"{PROMPT}"`.',
    )

    Axes: ClassVar[type[BaseModel]] = PretrainedAxes
    defaults: ClassVar[Mapping[str, Overrides]] = DEFAULTS

    @field_validator("prompt")
    @classmethod
    def _names_only_languages(cls, prompt: str) -> str:
        for _, name, form, conversion in Formatter().parse(prompt):
            if name not in (None, "source", "target") or form or conversion:
                raise ValueError("only {source} and {target} may stand in braces; write {{ and }} for braces as text")
        return prompt

    def languages_used(self) -> Sequence[str]:
        return self.languages

    def trials_per_point(self, expansion: Expansion) -> int:
        return 1

    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]:
        self._refuse_unusable(expansion)
        expansion.refuse_only_helpers(self.languages, "a pretrained model needs a set to be tested on")
        data, codes, keys = expansion.data, self._codes(expansion), expansion.keys("grid", "checkpoint")
        points = expansion.points(without_recipe(data.grid))
        models = {
            name: Pretrained(model_files(data, name, self.revision, keys), codes, self.prompt)
            for name in dict.fromkeys(point.own.checkpoint for point in points)
        }
        for point, others in in_distinct_scripts(points, self.languages):
            script, model = point.own.script, models[point.own.checkpoint]
            direction = expansion.checked_direction(point.own.direction, "grid", "direction")
            yield expansion.trial(point, self.languages, model, script, {}, other_scripts=others, direction=direction)

    def _codes(self, expansion: Expansion) -> dict[str, str]:
        known, found = [*expansion.data.grid.corpora, expansion.data.grid.target], {}
        for written, code in self.codes.items():
            try:
                language = meant_language(written, known)
            except ValueError as error:
                raise expansion.document.error(expansion.keys("codes"), str(error)) from None
            if language not in known:
                message = f'codes: "{written}" is not a language of this grid; choose from: {", ".join(known)}'
                raise expansion.document.error(expansion.keys("codes"), message)
            found[language] = code
        return found

    def _refuse_unusable(self, expansion: Expansion) -> None:
        error = expansion.document.error
        if problem := extra_problem():
            raise error(expansion.keys("kind"), f"this Python {problem}")
        if "checkpoint" not in self.grid:
            message = "name the model, as with grid: {checkpoint: [facebook/nllb-200-distilled-600M]}"
            raise error(expansion.keys("grid"), message)
        trains = (*RECIPE, "data", "seeds", "keep", "halving")
        written = [(key,) for key in trains if key in self.model_fields_set]
        for keys in written + [("grid", axis) for axis in self.grid if axis.partition(".")[0] in trains]:
            message = f"a pretrained trial trains nothing, and so has no `{keys[-1]}`; set it on a fewshot child"
            raise error(expansion.keys(*keys), message)
