"""What the scheduler hands a worker."""

from collections.abc import Sequence
from dataclasses import dataclass

from results_store.studies.trial import Trial
from trainables.settings import Precision, Resources


@dataclass(frozen=True, kw_only=True)
class Assignment:
    trial: Trial
    workspace: str
    metrics: Sequence[str]
    resources: Resources
    cuda: bool
    precision: Precision
    """The value of `train.precision`, with `auto` resolved for the whole launch."""
    build: str
    """The driver's lexgrid, which the worker's must equal."""
    launch: str | None = None
    """The name under which the launch may ask the trial to stop."""
    driver: tuple[str, int] | None = None
    """The launch's host and process."""
    was_lost: bool = False
    """Whether it has lost a worker in this launch, and so should save checkpoints often."""
    rung: int | None = None
    """The update at which its training is to pause. It then makes nothing else."""
