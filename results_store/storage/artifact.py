"""Immutable artifacts. An attempt writes its files, then its manifest; only then does it exist."""

import hashlib
import re
import secrets
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from results_store.errors import DamagedError
from results_store.storage.folder import Folder, Record
from results_store.storage.outages import patient

MANIFEST = "manifest.json"
FINGERPRINT, ID = "[0-9a-f]{32}", "[0-9a-f]{13}-[0-9a-f]{6}"
"""The shapes of the names that lexgrid gives. A workspace may hold its user's files too, and they have others."""
RECORD = rf"({ID}|\d+)\.json"
"""The shape of the name of a launch's or a run's record. A bundle numbers them."""
_OWN_FILE = re.compile(
    r"(shards|screened|parts|words|lexicon)/\d{6}\.parquet|dropped/\d{6}\.txt|(ids|offsets)\.bin|(weights|state)\.pt"
    r"|(sources|hypotheses|references\.\d+|as-written|round-trip)\.txt|(manifest|counts|pca)\.json"
    r"|sentencepiece\.model|statistics\.npy|files/[\w.-]+"
)
_SMALL_FILE_BYTES = 1 << 20


class FileEntry(BaseModel, frozen=True):
    size: int
    sha256: str


class Recipe(BaseModel, frozen=True):
    """A step with its inputs replaced by their digests. Its own digest is the fingerprint."""

    kind: str
    version: int
    settings: dict[str, Any]
    inputs: dict[str, list[str]]
    budget: int | None = None


class Manifest(BaseModel, frozen=True):
    recipe: Recipe
    committed: float
    digest: str
    """The digest of the content, which enters the fingerprints of the steps that read it."""
    spent: int | None = None
    """If the step ended before its budget did, the smallest budget that gives the same result."""
    files: dict[str, FileEntry]
    facts: dict[str, Any]


@dataclass(frozen=True)
class Artifact:
    folder: Folder
    manifest: Manifest

    @property
    def digest(self) -> str:
        return self.manifest.digest

    def facts(self, form: type[Record]) -> Record:
        return form.model_validate(self.manifest.facts)

    def names(self, prefix: str = "") -> list[str]:
        return sorted(name for name in self.manifest.files if name.startswith(prefix))

    def read(self, name: str) -> bytes:
        """A file's content, checked against the manifest."""
        try:
            content = self.folder.read(name)
        except FileNotFoundError:
            raise self._damaged(name, "is missing") from None
        if _entry(content) != self.manifest.files[name]:
            raise self._damaged(name, "does not match its checksum")
        return content

    def lines(self, name: str) -> list[str]:
        return self.read(name).decode().split("\n")[:-1]

    def checked_path(self, name: str) -> str:
        """The path of a file too large to hold in memory, checked against the manifest."""
        try:
            entry = _entry_on_disk(self.folder, name)
        except FileNotFoundError:
            raise self._damaged(name, "is missing") from None
        if entry != self.manifest.files[name]:
            raise self._damaged(name, "does not match its checksum")
        return self.folder.path_of(name)

    def check(self, *, thoroughly: bool, optional: str = "") -> None:
        """Compare every file's size, and the checksums that are cheap to compute, or `thoroughly` all of them."""
        sizes = self.folder.sizes()
        for name, entry in self.manifest.files.items():
            if name in sizes or name != optional:
                is_cheap = self.folder.is_local and entry.size < _SMALL_FILE_BYTES
                if thoroughly or is_cheap or sizes.get(name) != entry.size:
                    self.checked_path(name)

    def _damaged(self, name: str, how: str) -> DamagedError:
        return DamagedError(f"{self.folder.address(name)} {how}", self.folder.path)


class Attempt(AbstractContextManager["Attempt"]):
    """One try at an artifact, in a folder of its own. As a context manager, it tidies up after an error."""

    def __init__(self, home: Folder, recipe: Recipe, budget: int | None = None) -> None:
        """Other attempts in `home` are rivals, unless they spent more than `budget`."""
        self._home, self._budget = home, budget
        self._recipe = recipe
        self._written: dict[str, FileEntry] = {}
        self._committed = False
        self.folder = home / new_id()
        self.folder.create()

    def __exit__(self, *error: object) -> None:
        if not self._committed:
            self.folder.remove()

    def write(self, name: str, content: bytes | memoryview) -> None:
        self.folder.write(name, content)
        self._written[name] = _entry(content)

    def written_elsewhere(self) -> dict[str, int]:
        """The sizes of the files that others wrote here. `commit` reads each, unless it is given its checksum."""
        return {name: size for name, size in self.folder.sizes().items() if name not in self._written}

    def add_checksum(self, name: str, entry: FileEntry) -> None:
        self._written[name] = entry

    def write_lines(self, name: str, lines: list[str]) -> None:
        self.write(name, "".join(f"{line}\n" for line in lines).encode())

    def commit(self, digest: str, facts: BaseModel, spent: int | None = None) -> Artifact:
        """Make the attempt count, and return the artifact that readers will see, which may be a rival's."""
        files = {name: self._written.get(name) or _entry_on_disk(self.folder, name) for name in self.folder.sizes()}
        # Yielding to a rival keeps a machine with a slow clock from displacing a result that is already in use.
        if rival := earliest(self._home, self._budget):
            return rival
        manifest = Manifest(
            recipe=self._recipe,
            committed=time.time(),
            digest=digest,
            spent=spent,
            files=dict(sorted(files.items())),
            facts=facts.model_dump(mode="json"),
        )
        self._committed = True  # first, since an interruption must not remove what a reader may have seen
        self.folder.write_record(MANIFEST, manifest)
        return earliest(self._home, self._budget) or Artifact(self.folder, manifest)


def earliest(home: Folder, budget: int | None = None) -> Artifact | None:
    """The first attempt in `home` to have been committed, of those that spent no more than `budget`."""
    manifests = {name: (home / name).read_record(MANIFEST, Manifest) for name in home.names(ID)}
    committed = [Artifact(home / name, manifest) for name, manifest in manifests.items() if manifest]
    fitting = (each for each in committed if budget is None or (each.manifest.spent or 0) <= budget)
    return min(fitting, key=lambda artifact: artifact.manifest.committed, default=None)


def is_own_file(name: str) -> bool:
    """Whether some step writes a file at this path within its attempt."""
    return bool(_OWN_FILE.fullmatch(name))


def remove_attempt(attempt: Folder) -> None:
    """Delete what lexgrid wrote in an attempt. The manifest goes first, so that the rest is never taken for whole."""
    attempt.remove_file(MANIFEST)
    for name in filter(is_own_file, attempt.files()):
        attempt.remove_file(name)
    attempt.remove_if_empty()


def new_id() -> str:
    """A name that no other process will choose, and that sorts by time."""
    return f"{time.time_ns() // 1000:013x}-{secrets.token_hex(3)}"


def _entry(content: bytes | memoryview) -> FileEntry:
    return FileEntry(size=len(content), sha256=hashlib.sha256(content).hexdigest())


@patient
def _entry_on_disk(folder: Folder, name: str) -> FileEntry:
    checksum, size = hashlib.sha256(), 0
    with folder.opened(name) as stream:
        for block in iter(partial(stream.read, 1 << 22), b""):
            checksum.update(block)
            size += len(block)
    return FileEntry(size=size, sha256=checksum.hexdigest())
