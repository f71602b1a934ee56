"""A folder that reports are written to again and again, and in which their reader edits and adds files."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from results_store.errors import StoreError
from results_store.storage.artifact import new_id
from results_store.storage.source_memory import file_sha256

_LISTING = ".lexgrid-{}report"
"""Each file that a report wrote, with its checksum. Only a file that still has it is replaced or removed."""
_YIELDING = ("methods.tex", "methods.md", "refs.bib", "resolved-grid.yaml")
"""The files that a paper's folder may have of its own. The report's then get a prefix."""
_PLACES = ("*", "tables/*", "figures/*")


class ReportFolder:
    def __init__(self, path: Path, prefix: str = "") -> None:
        """Reports whose files have another `prefix` keep to their own."""
        if path.is_file():
            raise StoreError(f"{path} is a file; give --out a folder")
        self._path, self._listing = path, path / _LISTING.format(prefix)
        self._yielding = [prefix + name for name in _YIELDING]
        lines = self._listing.read_text(encoding="utf-8").splitlines() if self._listing.is_file() else []
        present = {each.relative_to(path).as_posix() for place in _PLACES for each in path.glob(place)}
        self._listed = {name: mark for name, _, mark in (line.partition(" ") for line in lines) if name in present}
        self._ours = {name for name in self._listed if self._is_as_written(name)}
        self.renamed: dict[str, str] = {}
        """The name of the report's own file, for each file that stays the user's."""

    def place(self, name: str) -> str:
        """Return the name to write a file under, which has a prefix if the user's own file is in the way."""
        if not self._is_theirs(name):
            return name
        folder, slash, base = name.rpartition("/")
        prefixed = f"{folder}{slash}lexgrid-{base}"
        if name not in (*self._listed, *self._yielding) or self._is_theirs(prefixed):
            theirs = self._path / (prefixed if self._is_theirs(prefixed) else name)
            raise StoreError(
                f"{theirs} is not from a report, or was changed, and would be replaced; give another --out"
            )
        self.renamed[name] = prefixed
        return prefixed

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write these files in place of the last report's."""
        files = {self.place(name): content for name, content in files.items()}
        self._path.mkdir(parents=True, exist_ok=True)
        aside = self._path / f"earlier-report-{new_id()}"
        for name in self._ours:
            if not self._listed[name] and (self._path / name).read_bytes() != files.get(name):
                (aside / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._path / name, aside / name)  # its time is no proof that it was not edited
            (self._path / name).unlink()
        listed = dict.fromkeys(self._listed.keys() - self._ours, "changed")
        listed |= {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        self._listing.write_text("".join(f"{name} {mark}\n" for name, mark in listed.items()), "utf-8")
        for name, content in files.items():
            (self._path / name).parent.mkdir(exist_ok=True)
            (self._path / name).write_bytes(content)

    def _is_theirs(self, name: str) -> bool:
        return name not in self._ours and os.path.lexists(self._path / name)

    def _is_as_written(self, name: str) -> bool:
        """A listing without checksums leaves only the times to go by. The page was written last."""
        file, page = self._path / name, self._path / "index.html"
        if file.is_symlink() or not file.is_file():
            return False
        if self._listed[name]:
            return file_sha256(file) == self._listed[name]
        return name not in _YIELDING and page.is_file() and file.stat().st_mtime <= page.stat().st_mtime
