"""A bundle as a file system: an xz-compressed tar that is read into memory, and never unpacked or written to."""

import hashlib
import lzma
import posixpath
import tarfile
from pathlib import Path
from typing import IO, NoReturn

import pyarrow as pa
from pyarrow import fs

from results_store.errors import StoreError
from results_store.storage.folder import Folder

TOP = "lexgrid-bundle"
"""The one folder of the archive, which is laid out like a workspace."""
MARKER = "workspace.json"
CHECKSUMS = "SHA256SUMS"
"""The file with the checksum of every other file, as `sha256sum` writes them."""
MOST_EXPANSION, FREE_BYTES = 200, 200_000_000
_XZ = b"\xfd7zXZ"
_HEADER_BYTES = 512


def bundle_folder(path: Path) -> Folder:
    with path.open("rb") as file:
        if file.read(len(_XZ)) != _XZ:
            raise StoreError(
                f"{path} is a file, and no bundle; give --workspace a folder, or what `lexgrid bundle` wrote"
            )
    try:
        with lzma.open(path) as stream:
            files = _members(_Bounded(stream, max(FREE_BYTES, MOST_EXPANSION * path.stat().st_size)))
        _check(files)
    except (lzma.LZMAError, EOFError, tarfile.TarError, ValueError, RecursionError) as error:
        raise StoreError(
            f"{path} is a damaged bundle ({error}); copy it again, or make it anew with `lexgrid bundle`"
        ) from None
    return Folder(_Files(path, files), f"{path}::{TOP}")


def _check(files: dict[str, bytes]) -> None:
    """Compare the files with their checksums. xz's own checksum misses files that were edited and packed again."""
    if f"{TOP}/{MARKER}" not in files or (listing := files.pop(f"{TOP}/{CHECKSUMS}", None)) is None:
        raise ValueError("it holds no study")
    listed = {
        f"{TOP}/{name}": checksum
        for checksum, _, name in (each.partition("  ") for each in listing.decode().splitlines())
    }
    checksums = {content: hashlib.sha256(content).hexdigest() for content in set(files.values())}
    for name in dict.fromkeys([*listed, *files]):
        if name not in files or listed.get(name) != checksums[files[name]]:
            raise ValueError(f"{name!r} {'is not what was packed' if name in files else 'is missing'}")


class _Bounded:
    def __init__(self, stream: IO[bytes], most: int) -> None:
        self._stream, self._most = stream, most

    def read(self, size: int) -> bytes:
        if self._stream.tell() > self._most:
            raise ValueError(f"it unpacks to over {self._most:,} bytes")
        return self._stream.read(size)


def _members(stream: _Bounded) -> dict[str, bytes]:
    """Read the plain files, and the hard links that stand for equal files. Anything else but a folder is refused."""
    files: dict[str, bytes] = {}
    with tarfile.open(fileobj=stream, mode="r|") as archive:  # type: ignore[call-overload]
        for member in archive:
            if member.islnk() and member.linkname in files:
                files[member.name] = files[member.linkname]
            elif member.isreg() and not member.issparse():
                files[member.name] = archive.extractfile(member).read()
            elif not member.isdir():
                raise ValueError(f"{member.name!r} is not a plain file")
    while stream.read(_HEADER_BYTES):  # xz's checksum stands at the very end
        pass
    return files


class _Files:
    """What `Folder` asks of a `pyarrow.fs.FileSystem`."""

    type_name = "local"

    def __init__(self, bundle: Path, files: dict[str, bytes]) -> None:
        self._bundle, self._files = bundle, {f"{bundle}::{name}": content for name, content in files.items()}
        self._children: dict[str, dict[str, None]] = {}
        for path in self._files:
            while (parent := posixpath.dirname(path)) != path and path not in self._children.setdefault(parent, {}):
                self._children[parent][path], path = None, parent

    def get_file_info(self, wanted: str | fs.FileSelector) -> fs.FileInfo | list[fs.FileInfo]:
        if isinstance(wanted, str):
            if wanted in self._files:
                return fs.FileInfo(wanted, fs.FileType.File, size=len(self._files[wanted]), mtime_ns=0)
            return fs.FileInfo(wanted, fs.FileType.Directory if wanted in self._children else fs.FileType.NotFound)
        paths = list(self._children.get(wanted.base_dir, ()))
        for path in paths if wanted.recursive else ():
            paths += self._children.get(path, ())
        return [*map(self.get_file_info, paths)]

    def open_input_stream(self, path: str, compression: None) -> pa.NativeFile:
        if path not in self._files:
            raise FileNotFoundError(path)
        return pa.BufferReader(self._files[path])

    def create_dir(self, *arguments: object, **named: object) -> NoReturn:
        raise StoreError(f"{self._bundle} is a bundle, which can only be read; give --workspace a folder")

    open_output_stream = delete_file = delete_dir = create_dir
