"""What every kind of experiment has."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from orchestrator.grid.experiment import ExperimentKeys
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.trial import PlannedTrial
from results_store.report.kinds.base import Presentation


class Experiment(ExperimentKeys, frozen=True):
    presentation: ClassVar[Presentation] = Presentation()
    """The kind's tables and questions."""

    @abstractmethod
    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]: ...

    @abstractmethod
    def trials_per_point(self, expansion: Expansion) -> int:
        """At most, and without making them."""
