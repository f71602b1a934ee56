"""A trial as a kind plans it, with all that is needed to run it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orchestrator.grid.schema import Settings
from orchestrator.kinds.direction import INWARD, Ways
from results_store.storage.step import Step
from results_store.storage.workspace import Workspace
from results_store.studies.study import Trial
from trainables.assignment import Assignment
from trainables.hardware.node import lexgrid_build
from trainables.settings import Precision
from trainables.steps import Analysing, Training, Translating


@dataclass(frozen=True, eq=False, kw_only=True)
class PlannedTrial(Trial):
    seed: int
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
    ways: Ways = INWARD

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
            engine=self.settings.resources.engine,
        )
