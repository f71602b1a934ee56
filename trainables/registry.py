"""The engines, by name. Planning reads this, so an engine is imported only by the worker that runs it."""

from typing import NamedTuple

TRANSFORMER = "transformer"


class Listing(NamedTuple):
    module: str
    engine: str
    """The name of its class in that module."""
    architecture: str = TRANSFORMER
    """The model that it builds. Engines of one architecture agree within rounding, and so share their results."""


ENGINES = {
    "cpu": Listing("trainables.engines.cpu.engine", "CpuEngine"),
    "tuned": Listing("trainables.engines.tuned.engine", "TunedEngine"),
    "fairseq": Listing("trainables.engines.fairseq.engine", "FairseqEngine"),
}
"""`auto` takes the first that can run a model, so the fastest come first."""


def architecture_of(engine: str) -> str:
    return ENGINES[engine].architecture if engine in ENGINES else TRANSFORMER
