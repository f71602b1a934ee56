"""What the scheduler hands a worker."""

import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field

from results_store.studies.trial import Trial
from trainables.hardware.node import lexgrid_build
from trainables.settings import Precision, Resources
from trainables.teaching import TranslatingShard


@dataclass(frozen=True, kw_only=True)
class Assignment:
    trial: Trial
    name: str
    """The trial's name, with a number if this is one of its shares of translating."""
    shards: Sequence[TranslatingShard]
    """Its share of the translating that the trial needs. If it has one, the worker makes nothing else."""
    workspace: str
    metrics: Sequence[str]
    resources: Resources
    gpu: float
    """The share of a GPU that it computes on. With 0 it computes on the CPU."""
    precision: Precision
    """The value of `train.precision`, with `auto` resolved for the whole launch."""
    launch: str | None
    """The name under which the launch may ask the trial to stop."""
    rung: int | None
    """The update at which its training is to pause. It then makes nothing else."""
    was_lost: bool
    """Whether it has lost a worker in this launch, and so should save checkpoints often."""
    delay: float
    """The seconds to wait before it starts, since memory was short."""
    build: str = field(default_factory=lexgrid_build)
    """The driver's lexgrid, which the worker's must equal."""
    driver: tuple[str, int] = field(default_factory=lambda: (socket.gethostname(), os.getpid()))
    """The launch's host and process."""
