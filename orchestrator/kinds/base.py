"""What every kind of experiment has."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, Field

from orchestrator.grid.schema import Seeds, Settings
from preprocess.ingest.sources import listed
from results_store.storage.step import Step
from results_store.storage.workspace import Workspace
from results_store.studies.study import Keep, Trial
from trainables.assignment import Assignment
from trainables.hardware.node import lexgrid_build
from trainables.settings import Precision
from trainables.steps import Analysing, Training, Translating

if TYPE_CHECKING:
    from orchestrator.kinds.expansion import Expansion

Overrides = dict[str, Any]
"""Settings as written. They are checked once they are merged with those that they override."""
Values = Annotated[list[Any], Field(min_length=1), BeforeValidator(listed)]


@dataclass(frozen=True, eq=False, kw_only=True)
class PlannedTrial(Trial):
    model: Training
    analysis: Analysing | None = None
    settings: Settings
    script: str
    corpora: Mapping[str, Step]
    """The cleaned training data of every language that the model has seen."""
    alike_scripts: tuple[str, ...] = ()
    """The grid's other scripts, in which this trial was omitted because it would be the same."""
    stands_in: bool = False
    """Whether this is a parent as seen in one of those scripts, and no trial of its own."""

    def assignment(self, workspace: Workspace, metrics: Sequence[str], cuda: bool, precision: Precision) -> Assignment:
        return Assignment(
            trial=self.name,
            workspace=workspace.location,
            model=self.model,
            evaluations=tuple(step for step in self.translations() if isinstance(step, Translating)),
            scores=tuple(self.scorings(metrics)),
            cuda=cuda,
            threads=max(1, int(self.settings.resources.cpu)),
            precision=precision,
            analysis=self.analysis,
            cuda_graphs=self.settings.resources.cuda_graphs,
            resumable=self.keep == "resumable",
            build=lexgrid_build(),
        )


class Experiment(BaseModel, frozen=True, extra="forbid"):
    kind: str = Field(description="What one trial is.")
    grid: dict[str, Values] = Field({}, description="Axes: the kind's own, and any setting by its dotted name.")
    seeds: Seeds | None = Field(None, description="In place of the grid's seeds.")
    keep: Keep | None = Field(None, description="In place of the grid's.")
    clean: Overrides = {}
    model: Overrides = {}
    train: Overrides = {}
    decode: Overrides = {}
    bleu: Overrides = {}
    resources: Overrides = {}

    Axes: ClassVar[type[BaseModel]]
    """The kind's own axes, with the value that each has when the grid leaves it out."""
    defaults: ClassVar[Mapping[str, Overrides]] = {}
    """Where the kind's defaults are not the usual ones."""

    @abstractmethod
    def trials(self, expansion: "Expansion") -> Iterator[PlannedTrial]: ...

    @abstractmethod
    def trials_per_point(self, expansion: "Expansion") -> int:
        """At most, and without making them."""

    def languages_used(self) -> Sequence[str]:
        """Those that the experiment names, and that therefore need a corpus."""
        return ()
