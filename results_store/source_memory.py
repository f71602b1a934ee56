"""The workspace's memory of raw files, so that planning reads no corpus."""

import hashlib
from pathlib import Path

from pydantic import BaseModel

from results_store.step import digest_of
from results_store.workspace import Workspace


class _Seen(BaseModel):
    path: str
    size: int
    modified_ns: int
    sha256: str


class SourceMemory:
    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.root / "sources"

    def recall(self, path: str) -> str | None:
        """The file's digest, unless it was never read or has changed since. A file that is gone has not changed."""
        seen = self._folder.read_record(_name(path), _Seen)
        if not seen:
            return None
        try:
            now = Path(path).stat()
        except OSError:
            return seen.sha256
        return seen.sha256 if (now.st_size, now.st_mtime_ns) == (seen.size, seen.modified_ns) else None

    def learn(self, path: str) -> str:
        """The file's digest, reading the file if need be."""
        if known := self.recall(path):
            return known
        before = Path(path).stat()  # taken first, so that a file edited meanwhile is read again next time
        with Path(path).open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        seen = _Seen(path=path, size=before.st_size, modified_ns=before.st_mtime_ns, sha256=sha256)
        self._folder.write_record(_name(path), seen)
        return sha256


def _name(path: str) -> str:
    return f"{digest_of(path)}.json"
