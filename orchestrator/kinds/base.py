"""What every kind of experiment has."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from orchestrator.grid.experiment import ExperimentKeys
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.trial import PlannedTrial
from results_store.report.kinds import Presentation
from results_store.studies.study import Trial


class Experiment(ExperimentKeys, frozen=True):
    presentation: ClassVar[Presentation | None] = None
    """The kind's tables and questions, if `PRESENTATIONS` lacks them and the plain ones will not do."""

    @abstractmethod
    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]: ...

    def outside_trials(self, expansion: Expansion) -> Iterator[Trial]:
        """Those that have no model, and so are made with the data."""
        yield from ()

    @abstractmethod
    def trials_per_point(self, expansion: Expansion) -> int:
        """At most, and without making them."""
