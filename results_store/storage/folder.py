"""Whole files in a folder behind `pyarrow.fs`: no rename, append or lock, so an object store will do."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa
from pyarrow import fs
from pydantic import BaseModel, ValidationError

from results_store.storage.outages import patient

Record = TypeVar("Record", bound=BaseModel)
_LITTER = (".", "Thumbs.db", "desktop.ini", "lost+found")
"""How the names start that file managers and file systems leave behind."""


@dataclass(frozen=True)
class Folder:
    filesystem: fs.FileSystem
    path: str

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.filesystem, f"{self.path}/{name}")

    def path_of(self, name: str) -> str:
        return f"{self.path}/{name}"

    def address(self, name: str) -> str:
        """A path or URI to show people."""
        return self.path_of(name) if self.is_local else f"s3://{self.path_of(name)}"

    @property
    def is_local(self) -> bool:
        return bool(self.filesystem.type_name == "local")

    def create(self) -> None:
        if self.is_local:  # an object store has no folders
            self.filesystem.create_dir(self.path)

    def names(self, shape: str = "(?s).*") -> list[str]:
        """What lies directly in the folder and has a name of this shape, sorted. A missing folder is empty."""
        names = (info.base_name for info in self._listing(recursive=False))
        return sorted(name for name in names if re.fullmatch(shape, name) and not name.startswith(_LITTER))

    def files(self) -> dict[str, fs.FileInfo]:
        """Every file below the folder, by its relative path."""
        found = (info for info in self._listing(recursive=True) if not info.base_name.startswith(_LITTER))
        return {info.path[len(self.path) + 1 :]: info for info in found if info.is_file}

    @patient
    def _listing(self, *, recursive: bool) -> list[fs.FileInfo]:
        try:
            return self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=recursive))
        except NotADirectoryError:
            return []

    def sizes(self) -> dict[str, int]:
        return {name: info.size for name, info in self.files().items()}

    @patient
    def has(self, name: str) -> bool:
        return bool(self.filesystem.get_file_info(self.path_of(name)).is_file)

    @contextmanager
    def opened(self, name: str) -> Iterator[pa.NativeFile]:
        """Open a file to read. Unlike `read`, this does not wait out an outage."""
        with _deleted_as_not_found(), self.filesystem.open_input_stream(self.path_of(name), compression=None) as stream:
            yield stream

    @patient
    def read(self, name: str) -> bytes:
        with self.opened(name) as stream:
            return stream.read()

    @patient
    def write(self, name: str, content: bytes | memoryview) -> None:
        Folder(self.filesystem, posixpath.dirname(self.path_of(name))).create()
        with self.filesystem.open_output_stream(self.path_of(name), compression=None) as stream:
            stream.write(content)

    def read_record(self, name: str, form: type[Record]) -> Record | None:
        """Read a JSON record, or return None if it is missing or does not parse, as after a kill in mid-write."""
        try:
            return form.model_validate_json(self.read(name))
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None

    def write_record(self, name: str, record: BaseModel) -> None:
        self.write(name, record.model_dump_json(indent=1).encode())

    @patient
    def remove_file(self, name: str) -> None:
        with suppress(FileNotFoundError), _deleted_as_not_found():
            self.filesystem.delete_file(self.path_of(name))

    @patient
    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.delete_dir(self.path)

    def remove_if_empty(self) -> None:
        """Remove the folder unless it holds a file, even a hidden one."""
        if all(info.type == fs.FileType.Directory for info in self._listing(recursive=True)):
            self.remove()


@contextmanager
def _deleted_as_not_found() -> Iterator[None]:
    """Raise FileNotFoundError for an object that is deleted between pyarrow's requests for its size and its bytes.

    pyarrow raises a plain OSError then, which says RESOURCE_NOT_FOUND if the store's answer does not parse.
    """
    try:
        yield
    except OSError as error:
        if "NO_SUCH_KEY" in str(error) or "RESOURCE_NOT_FOUND" in str(error):
            raise FileNotFoundError(str(error)) from None
        raise
