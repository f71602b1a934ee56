"""The keys that every experiment has, whatever its kind."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, Field

from orchestrator.grid.schema import Seeds
from preprocess.ingest.sources import listed
from results_store.studies.contests import Halving
from results_store.studies.trial import Keep

Overrides = dict[str, Any]
"""Settings as written. They are checked once they are merged with those that they override."""


Values = Annotated[list[Any], Field(min_length=1), BeforeValidator(listed)]


class NoAxes(BaseModel, frozen=True, extra="forbid"):
    pass


class ExperimentKeys(BaseModel, frozen=True, extra="forbid"):
    kind: str = Field(description="The kind of experiment, which decides what one trial does.")
    grid: dict[str, Values] = Field(
        {},
        description="The axes to vary, each with a list of values. There is a trial for every combination. An axis is "
        "one of the kind's own, or any setting by its dotted name, such as `train.lr`.",
    )
    seeds: Seeds | None = Field(None, description="The seeds of this experiment, if they are not the grid's.")
    keep: Keep | None = Field(
        None,
        description="What stays on disk after this experiment's trainings, if that is not what the grid's `keep` says.",
    )
    halving: Halving | None = Field(
        None,
        description="Stop the settings that are behind on dev, so that only the best are trained to their end.",
    )
    clean: Overrides = {}
    data: Overrides = {}
    tokeniser: Overrides = {}
    model: Overrides = {}
    train: Overrides = {}
    lora: Overrides = {}
    decode: Overrides = {}
    synthetic: Overrides = {}
    bleu: Overrides = {}
    resources: Overrides = {}

    Axes: ClassVar[type[BaseModel]] = NoAxes
    """The kind's own axes, with the value that each has when the grid leaves it out."""
    defaults: ClassVar[Mapping[str, Overrides]] = {}
    """The settings whose defaults this kind changes."""

    def languages_used(self) -> Sequence[str]:
        """The languages that the experiment names, and that therefore need a corpus."""
        return ()
