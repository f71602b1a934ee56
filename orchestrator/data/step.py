"""What every data step has: each says what its artifact is made from, and which part of `preprocess` makes it."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from preprocess.corpus.shards import SHARDS, Destination, Shard
from preprocess.errors import ChangedShardError
from preprocess.work import Work, job
from results_store.errors import DamagedError
from results_store.storage.artifact import Artifact, Attempt, FileEntry
from results_store.storage.folder import Folder
from results_store.storage.step import Step
from results_store.storage.workspace import View, Workspace

DRIVER_BYTES = 8 << 20


class DataStep(Step):
    """A step that can fail on bad data has a `place`: where the grid asks for it."""

    version = 1
    needs_workers = True
    """False where it yields no job, so that Ray need not start for it."""

    @abstractmethod
    def make(self, view: View, attempt: Attempt) -> Work[None]:
        """Write the artifact and commit it."""


def shards(artifact: Artifact) -> tuple[Shard, ...]:
    folder, files = artifact.folder, artifact.manifest.files
    return tuple(Shard(folder.filesystem, folder.path_of(name), files[name].sha256) for name in artifact.names(SHARDS))


@contextmanager
def naming_damage(workspace: Workspace) -> Iterator[None]:
    """Put a changed shard down to its artifact, so that a launch rebuilds that."""
    try:
        yield
    except ChangedShardError as error:
        path, how = error.args
        folder, _, name = path.rpartition(f"/{SHARDS}/")
        raise DamagedError(
            f"{Folder(workspace.root.filesystem, folder).address(f'{SHARDS}/{name}')} {how}", folder
        ) from None


def summed(attempt: Attempt) -> Work[None]:
    """Have workers compute the checksums of what they wrote, where that would be much for the driver to read."""
    sizes, folder = attempt.written_elsewhere(), attempt.folder
    if sum(sizes.values()) > DRIVER_BYTES:
        checksums = yield [job(Shard.checksum, Shard(folder.filesystem, folder.path_of(name))) for name in sizes]
        for (name, size), checksum in zip(sizes.items(), checksums, strict=True):
            attempt.add_checksum(name, FileEntry(size=size, sha256=checksum))


def destination(attempt: Attempt) -> Destination:
    return Destination(attempt.folder.filesystem, attempt.folder.path)
