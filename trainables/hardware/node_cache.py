"""Local copies of an object store's files, which memory mapping needs. The least recently used go first."""

import hashlib
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from preprocess.ingest.downloads import cache_folder
from results_store.storage.artifact import ID, Artifact, new_id
from results_store.storage.outages import patient

DEFAULT_GIGABYTES = 20


@patient
def open_locally(artifact: Artifact, name: str) -> BinaryIO:
    """Open a checked copy of the file on this node. Once open, it outlasts its eviction by another trial."""
    if artifact.folder.is_local:
        return Path(artifact.checked_path(name)).open("rb")
    entry, folder = artifact.manifest.files[name], cache_folder() / "token-ids"
    path = folder / entry.sha256
    with suppress(FileNotFoundError):
        os.utime(path)
        if hashlib.file_digest(cached := path.open("rb"), "sha256").hexdigest() == entry.sha256:
            return cached
        cached.close()

    folder.mkdir(parents=True, exist_ok=True)
    room = float(os.environ.get("LEXGRID_CACHE_GB", DEFAULT_GIGABYTES)) * 1e9 - entry.size
    _evict(folder, room)
    partial = folder / new_id()
    copy = partial.open("w+b")
    with artifact.folder.filesystem.open_input_stream(artifact.checked_path(name), compression=None) as stream:
        shutil.copyfileobj(stream, copy, 1 << 22)
    copy.flush()
    with suppress(FileNotFoundError):
        if room < 0:
            partial.unlink()
        else:
            partial.replace(path)
    return copy


def _evict(folder: Path, room: float) -> None:
    files = []
    for path in (each for each in folder.iterdir() if re.fullmatch(f"[0-9a-f]{{64}}|{ID}", each.name)):
        with suppress(FileNotFoundError):
            files.append((path.stat(), path))
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        if (room := room - status.st_size) < 0:
            path.unlink(missing_ok=True)
