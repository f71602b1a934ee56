"""What every kind of experiment has."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

from orchestrator.grid.experiment import ExperimentKeys
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.trial import PlannedTrial
from results_store.report.kinds import Presentation
from results_store.studies.trial import Trial


class Experiment(ExperimentKeys, frozen=True):
    presentation: ClassVar[Presentation | None] = None
    """The kind's tables and questions, if `PRESENTATIONS` lacks them and the plain ones will not do."""
    has_teacher: ClassVar[bool] = False
    """Whether the settings of `synthetic` apply to it."""

    def parent_experiments(self) -> dict[str, str]:
        """The experiments whose trials it builds on, each under the key that names it."""
        return {}

    def takes(self, languages: Sequence[str]) -> bool:
        """Whether it may build on a parent's model of these languages, which must then not see its test sets."""
        return True

    @abstractmethod
    def trials(self, expansion: Expansion) -> Iterator[PlannedTrial]: ...

    def outside_trials(self, expansion: Expansion) -> Iterator[Trial]:
        """The trials that have no model, and so are made with the data."""
        yield from ()

    @abstractmethod
    def trials_per_point(self, expansion: Expansion) -> int:
        """The most trials that one point of its grid can give, counted without making them."""
