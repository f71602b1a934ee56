"""Opening raw files, compressed or not, and reading their lines."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from preprocess.errors import DataError

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    try:
        with _DECOMPRESSORS.get(Path(path).suffix.lower(), open)(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise DataError(f"{path}: cannot be read ({error}); check that it is whole and what its name says") from None


def read_lines(path: str) -> Iterator[str]:
    """Lines end at LF or CRLF alone: a stray CR, U+2028 or U+0085 is text, and must not shift the alignment."""
    number = 0
    with open_bytes(path) as stream:
        try:
            for line in io.TextIOWrapper(stream, encoding="utf-8-sig", newline="\n"):
                number += 1
                yield line.removesuffix("\n").removesuffix("\r")
        except UnicodeDecodeError as error:
            number += error.object[: error.start].count(b"\n") + 1
            raise DataError(f"{path}:{number}: this is not UTF-8; save the file as UTF-8") from None
