"""The workspace's memory of raw files, so that planning reads no corpus."""

import hashlib
from collections.abc import Callable, Collection
from pathlib import Path

from pydantic import BaseModel

from results_store.storage.step import digest_of
from results_store.storage.workspace import Workspace


class _Seen(BaseModel):
    size: int
    modified_ns: int
    sha256: str


class SourceMemory:
    """The digests of raw files, by path or URL. A URL is thereby pinned to its first content."""

    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.root / "sources"

    def recall(self, name: str) -> str | None:
        """The file's digest, unless it was never read or has changed since. A file that is gone has not changed."""
        seen = self._folder.read_record(_record_name(name), _Seen)
        if not seen:
            return None
        try:
            return seen.sha256 if _stamp(Path(name)) == (seen.size, seen.modified_ns) else None
        except OSError:
            return seen.sha256

    def has_changed(self, name: str, digests: Collection[str | None]) -> bool:
        """Whether a file that was once read now has none of these digests. Only a touched file is read."""
        seen = self._folder.read_record(_record_name(name), _Seen)
        if not seen or not Path(name).is_file():
            return False
        return (self.recall(name) or file_sha256(Path(name))) not in digests

    def learn(self, name: str, path: Path, digest: Callable[[Path], str] | None = None) -> str:
        """Read the file that `name` stands for, and give its digest. A folder needs a `digest` of its own."""
        size, modified = _stamp(path)  # taken first, so that a file edited meanwhile is read again next time
        sha256 = (digest or file_sha256)(path)
        seen = _Seen(size=size, modified_ns=modified, sha256=sha256)
        self._folder.write_record(_record_name(name), seen)
        return sha256

    def forget(self, name: str) -> None:
        self._folder.remove_file(_record_name(name))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: Path) -> tuple[int, int]:
    """A file's size and time, or their sums over a folder's files."""
    found = [each.stat() for each in path.iterdir() if each.is_file()] if path.is_dir() else [path.stat()]
    return sum(each.st_size for each in found), sum(each.st_mtime_ns for each in found)


def _record_name(name: str) -> str:
    return f"{digest_of(name)}.json"  # the name itself is not kept, as a URL may hold a password
