"""What the scheduler hands a worker."""

from dataclasses import dataclass

from results_store.scoring.scores import Scoring
from trainables.settings import Engine, Precision
from trainables.steps import Analysing, Training, Translating


@dataclass(frozen=True)
class Assignment:
    trial: str
    workspace: str
    model: Training
    evaluations: tuple[Translating, ...]
    scores: tuple[Scoring, ...]
    cuda: bool
    threads: int
    precision: Precision
    """`train.precision`, resolved for the whole launch."""
    analysis: Analysing | None = None
    cuda_graphs: bool = False
    resumable: bool = False
    build: str | None = None
    """The driver's, which the worker's must equal."""
    launch: str | None = None
    """The name under which the launch may ask the trial to stop."""
    driver: tuple[str, int] | None = None
    """The launch's host and process."""
    was_lost: bool = False
    """Whether it has lost a worker in this launch, and so should save checkpoints often."""
    engine: Engine = "auto"
    rung: int | None = None
    """The update at which its training is to pause. It then makes nothing else."""
