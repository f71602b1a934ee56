"""Opening raw files, compressed or in archives, and reading their lines. Nothing is ever unpacked to disk."""

import bz2
import difflib
import gzip
import io
import lzma
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from preprocess.errors import BrokenFileError, DataError
from preprocess.ingest.downloads import local_path
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading
from preprocess.text.tables import LONGEST_LINE

MOST_EXPANSION, FREE_EXPANSION_BYTES = 200, 100_000_000
"""Text packs about fivefold. A file may unpack to this many times its size, or to this many bytes if that is more."""
INVALID = re.compile("[\ud800-\udfff]")
"""Matches what decoding makes of an invalid byte, in a line or in a file's name."""

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
RECODE = "save the file as UTF-8, or give the source its encoding, such as encoding: utf-16"
_BROKEN = (OSError, EOFError, lzma.LZMAError, zlib.error, tarfile.TarError, zipfile.BadZipFile, NotImplementedError)


@contextmanager
def open_bytes(location: Location) -> Iterator[IO[bytes]]:
    path = local_path(location)
    with _reporting_damage(location), ExitStack() as stack:
        limit = SizeLimit(location)
        stream = _member(path, location, limit, stack) if location.member else stack.enter_context(path.open("rb"))
        if decompressor := _DECOMPRESSORS.get("".join(location.suffixes[-1:])):
            stream = stack.enter_context(decompressor(stream, "rb"))
        yield io.BufferedReader(_Limited(stream, limit), 1 << 16)


def members(archive: Location) -> list[Location]:
    """The files in a zip or tar archive."""
    path, names = local_path(archive), []
    with _reporting_damage(archive):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                names = [entry.filename for entry in zipped.infolist() if not entry.is_dir()]
        else:
            with tarfile.open(path) as tar:
                limit = SizeLimit(archive)
                for info in tar:
                    limit.check(info.offset_data + info.size)
                    names += [info.name] if info.isfile() else []
    return [archive._replace(member=name) for name in sorted({*map(posixpath.normpath, names)})]


@contextmanager
def _reporting_damage(location: Location) -> Iterator[None]:
    try:
        yield
    except _BROKEN as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise BrokenFileError(f"{location}: cannot be read ({reason}); check that it is whole") from None


def source_lines(location: Location, reading: Reading) -> Iterator[str]:
    """The lines of one of a source's files."""
    offer = "; or add skip_invalid: true to drop and count such pairs" if reading.split == "train" else ""
    return read_lines(
        location, reading.source.encoding, "surrogateescape" if reading.skips_invalid else "strict", offer
    )


def read_lines(
    location: Location, encoding: str, errors: str = "strict", offer: str = "", remedy: str = RECODE
) -> Iterator[str]:
    """Lines end at LF or CRLF alone: a stray CR, U+2028 or U+0085 is text, and must not shift the alignment."""
    number = 0
    if cause := location.why_no_text:
        remedy, offer = cause, ""
    with open_bytes(location) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, errors, newline="\n")
        try:
            for number, whole in enumerate(iter(partial(text.readline, LONGEST_LINE + 2), ""), 1):
                line = whole.rstrip("\r\n")
                if number == 1 and "\0" in line:
                    raise DataError(f"{location}:1: this is not {encoding} text; {remedy}")
                if number == 1 and line.startswith("version https://git-lfs"):
                    raise DataError(f"{location}: this only points to a file in Git LFS; fetch it with git lfs pull")
                if number == 1 and "\r" in line and not whole.endswith("\n"):
                    raise DataError(f"{location}:1: its lines end in CR alone; save it with LF or CRLF line ends")
                if len(line) > LONGEST_LINE:
                    raise DataError(f"{location}:{number}: over {LONGEST_LINE:,} characters; put one sentence a line")
                yield line
        except UnicodeError as error:
            unread = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            number += unread.count(b"\n") + 1
            offer = offer if errors == "strict" else ""
            raise DataError(f"{location}:{number}: this is not {encoding} text; {remedy}{offer}") from None


def checked_length(text: str, place: object) -> str:
    """Refuse too long a sentence, in a format whose sentences are not its lines."""
    if len(text) > LONGEST_LINE:
        raise DataError(f"{place}: a sentence has over {LONGEST_LINE:,} characters; split the text into sentences")
    return text


class SizeLimit:
    """The most bytes that a file may unpack to."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._most = max(FREE_EXPANSION_BYTES, MOST_EXPANSION * local_path(location).stat().st_size)

    def check(self, size: int, remedy: str = "unpack it first") -> None:
        if size > self._most:
            raise DataError(f"{self._location}: unpacks to over {self._most:,} bytes; if that is right, {remedy}")


class _Limited(io.RawIOBase):
    def __init__(self, stream: IO[bytes], limit: SizeLimit) -> None:
        self._stream, self._limit = stream, limit

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(len(buffer))
        self._limit.check(self._stream.tell())
        buffer[: len(block)] = block
        return len(block)


def _member(path: Path, location: Location, limit: SizeLimit, stack: ExitStack) -> IO[bytes]:
    wanted, names = posixpath.normpath(location.member), []
    if zipfile.is_zipfile(path):
        archive = stack.enter_context(zipfile.ZipFile(path))
        # OPUS writes a region in either case.
        for entry in sorted(archive.infolist(), key=lambda entry: posixpath.normpath(entry.filename) != wanted):
            if posixpath.normpath(entry.filename).lower() == wanted.lower():
                if entry.flag_bits & 1:
                    raise DataError(f"{location}: is encrypted; unpack it first")
                limit.check(entry.file_size)
                return stack.enter_context(archive.open(entry))
            names.append(entry.filename)
    else:
        tar = stack.enter_context(tarfile.open(path))  # noqa: SIM115
        for info in tar:
            limit.check(info.offset_data + info.size)
            if info.isfile() and posixpath.normpath(info.name) == wanted and (member := tar.extractfile(info)):
                return member
            names.append(info.name)
    nearest = ", ".join(difflib.get_close_matches(wanted, names[:10_000], n=4, cutoff=0))
    raise DataError(f'{location.container}: has no file "{location.member}"; the nearest names are: {nearest}')
