"""How a launch runs. None of it changes a result."""

from collections.abc import Sequence
from dataclasses import dataclass

DEFAULT_WORKSPACE = "lexgrid-workspace"


@dataclass(frozen=True, kw_only=True)
class LaunchOptions:
    """Each is a flag of `lexgrid launch`."""

    address: str | None = None
    only: Sequence[str] = ()
    wait_for_nodes: bool = False
    reuse_workers: bool = False
    retrain: bool = False
    verify: bool = False
