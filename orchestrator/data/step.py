"""What every data step has: each says what its artifact is made from, and which part of `preprocess` makes it."""

from abc import abstractmethod

from preprocess.shards import SHARDS, Destination, Shard
from preprocess.work import Work
from results_store.artifact import Artifact, Attempt
from results_store.step import Step
from results_store.workspace import View


class DataStep(Step):
    """A step that can fail on bad data has a `place`: where the grid asks for it."""

    version = 1

    @abstractmethod
    def make(self, view: View, attempt: Attempt) -> Work[None]:
        """Write the artifact and commit it."""


def shards(artifact: Artifact) -> tuple[Shard, ...]:
    return tuple(Shard(artifact.folder.filesystem, artifact.checked_path(name)) for name in artifact.names(SHARDS))


def destination(attempt: Attempt) -> Destination:
    return Destination(attempt.folder.filesystem, attempt.folder.path)
