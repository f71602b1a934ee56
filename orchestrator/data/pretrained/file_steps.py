"""The steps that bring a pretrained model into the workspace. The driver makes them, as only it needs the hub."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyarrow import fs

from orchestrator.data.corpus_steps import DerivedStep
from orchestrator.data.plan import DataPlan, once
from orchestrator.data.step import DataStep
from orchestrator.grid.document import Keys
from preprocess.errors import DataError
from preprocess.ingest.sources import Source
from preprocess.readers.base import Reading
from preprocess.work import Work
from results_store.storage.artifact import Attempt, FileEntry
from results_store.storage.folder import Folder
from results_store.storage.records import FILES, PinRecord
from results_store.storage.source_memory import file_sha256
from results_store.storage.step import MODEL_FILES, PIN, digest_of
from results_store.storage.workspace import View

_HUB_NAME = r"\w[\w.-]*(/\w[\w.-]*)?"


@dataclass(frozen=True, eq=False)
class Pin(DataStep):
    """What a hub's name and revision, or a folder, holds. Its digest is that of the files."""

    name: str
    revision: str | None
    folder: Path | None
    content: Sequence[str | None]
    """The digest of the `folder`, which a launch fills in as it reads it."""
    place: str

    kind = PIN
    needs_workers = False

    def settings(self) -> Mapping[str, Any]:
        return {"content": self.content[0]} if self.folder else {"name": self.name, "revision": self.revision or "main"}

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        from trainables.pretrained import hub, vetting

        commit, names = (None, self._names_in(self.folder)) if self.folder else hub.listing(self.name, self.revision)
        small, weights = hub.small_files(names), hub.weight_files(names)
        if "adapter_config.json" in names:
            remedy = "merge them into their model with peft's `merge_and_unload`, and give the folder of that"
            raise DataError(f"{self.name} holds adapters; {remedy}")
        if hub.CONFIG not in small:
            raise DataError(f"{self.name} has no {hub.CONFIG}; give a whole model as transformers saves it")
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)

            def fetch(files: Iterable[str]) -> Path:
                """The folder gets only what a worker will see, and the weights once all else is in order."""
                for name in files:
                    (folder / name).symlink_to(self.fetched(commit, name))
                return folder

            vetting.check_config(fetch([hub.CONFIG]), self.name)
            if not weights:
                raise DataError(f"{self.name} has no model.safetensors or pytorch_model.bin; give a model for PyTorch")
            described = vetting.described(fetch(each for each in small if each != hub.CONFIG), self.name)
            vetting.check_weights(fetch(weights), weights, self.name)
            files = _checksums(folder, [*small, *weights])
        if self.folder and digest_of(files) != self.content[0]:
            raise self._changed()
        record = PinRecord(name=None if self.folder else self.name, commit=commit, files=files, **described)
        attempt.commit(digest_of(files), record)
        yield from ()

    def fetched(self, commit: str | None, name: str, *, afresh: bool = False) -> Path:
        """Where this machine has one of the files."""
        from trainables.pretrained.hub import download

        return self.folder / name if self.folder else download(self.name, str(commit), name, afresh=afresh)

    def as_pinned(self, record: PinRecord, name: str) -> Path:
        """One of the files, with its pinned content. The hub's cache may be damaged too."""
        if self.folder and not self.folder.is_dir():
            raise DataError(f"the workspace lacks the files of {self.name}, and {self.folder} is gone; restore it")
        for afresh in (False,) if self.folder else (False, True):
            path = self.fetched(record.commit, name, afresh=afresh)
            if path.is_file() and file_sha256(path) == record.files[name]:
                return path
        raise self._changed()

    def _changed(self) -> DataError:
        remedy = "launch again with --verify" if self.folder else "set `revision` to pin it anew"
        return DataError(f"the files of {self.name} are not those that were first read; {remedy}")

    def _names_in(self, folder: Path) -> list[str]:
        if folder.is_file():
            raise DataError(f"{self.name} is a file; give the folder that has it, with the model's other files")
        if not folder.is_dir():
            missing = f"{self.name} is an address" if "://" in self.name else f"there is no folder {folder}"
            raise DataError(
                f"{missing}; give a folder that transformers has saved, or a name on the hub, as OWNER/MODEL"
            )
        return _files_in(folder)


@dataclass(frozen=True, eq=False)
class ModelFiles(DerivedStep):
    """It is addressed by their content, so all names and revisions of one model share it."""

    pin: Pin
    place: str

    kind = MODEL_FILES
    needs_workers = False

    def make(self, view: View, attempt: Attempt) -> Work[None]:
        pin = view.facts(self.pin, PinRecord)
        into = attempt.folder
        Folder(into.filesystem, into.path_of(FILES.rstrip("/"))).create()
        for name, sha256 in pin.files.items():
            path = self.pin.as_pinned(pin, name)
            fs.copy_files(str(path), into.path_of(FILES + name), fs.LocalFileSystem(), into.filesystem)
            attempt.add_checksum(FILES + name, FileEntry(size=path.stat().st_size, sha256=sha256))
        attempt.commit(digest_of(pin.files), pin.model_copy(update={"name": None, "commit": None}))
        yield from ()


@once
def model_files(data: DataPlan, name: str, revision: str | None, keys: Keys) -> ModelFiles:
    """`name` is a folder if there is or was one, as seen from the file that has it, or if it cannot be the hub's."""
    place, folder = data.document.place(keys), data.document.path(keys, name)
    if "::" in str(folder):
        raise data.document.error(keys, f'"::" names a part of an archive; give {name} as a folder without it')
    content = data.file_digests(Reading(Source(source=str(folder)), (data.grid.target,) * 2, "train"))
    is_folder = folder.exists() or content[0] or not re.fullmatch(_HUB_NAME, name)
    if is_folder and revision:
        raise data.document.error(keys, f"{name} is a folder, and has no revisions; remove `revision`")
    return ModelFiles(Pin(name, revision, folder if is_folder else None, content, place), place)


def folder_digest(folder: Path) -> str:
    from trainables.pretrained.hub import small_files, weight_files

    names = _files_in(folder)
    return digest_of(_checksums(folder, [*small_files(names), *weight_files(names)]))


def _files_in(folder: Path) -> list[str]:
    return [each.name for each in folder.iterdir() if each.is_file()]


def _checksums(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: file_sha256(folder / name) for name in names}
