"""The files that a folder or an archive holds."""

import os
import re
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from preprocess.ingest.discovery.findings import File, Survey
from preprocess.ingest.discovery.names import Name, Naming, side_words, splits_among, words_of
from preprocess.ingest.sources import Location
from preprocess.readers.files import INVALID, members
from preprocess.readers.tables.workbook import filled_sheets

_FORMAT_SUFFIXES = re.compile(
    r"(?i)(\.(txt|text|tab|sgml?|xml|[ct]sv|jsonl?|ndjson|xls[xm]|parquet|tmx|[pm]o|xlf|xliff|zip|tar|tgz|gz|bz2|xz))+$"
)


def inventory(place: Path, survey: Survey) -> Iterator[File]:
    """Yield each file, in archives too. What cannot be listed is left out, with the reason."""
    root, naming = survey.root, survey.options.naming
    # A folder named `test` holds test sets, but one named `my-test` may hold anything.
    outer = 0 if place.is_dir() and splits_among([root.name.lower()]) else 1

    def file(location: Location, label: str) -> File:
        *folders, own = re.split("/|::", f"{root.name}/{label}")
        parts = [words_of(_FORMAT_SUFFIXES.sub("", folder), naming, in_folder=True) for folder in folders]
        own = own if own.endswith(".tar") else _FORMAT_SUFFIXES.sub("", own)
        parts.append(side_words(own, naming))
        return File(location, label, Name(tuple(map(tuple, parts)), outer))

    for path in _walk(place, root, survey) if place.is_dir() else [place]:
        whole = file(Location(str(path)), str(path.relative_to(root)))
        if "::" in str(path):
            survey.leave_out([whole], "in a grid, :: names a file in an archive; rename it")
        elif INVALID.search(str(path)):
            survey.leave_out([whole], "its path is not UTF-8, as a grid must be; rename it")
        elif not whole.location.is_archive or (path.suffix == ".tar" and not _is_tar(path)):
            yield whole
        else:
            with survey.trying(whole):
                if not (inside := members(whole.location)):
                    survey.leave_out([whole], "it is empty")
                for member in inside:
                    packed = file(member, f"{whole.label}::{member.member}")
                    if _is_hidden(PurePosixPath(member.member)):
                        survey.leave_out([packed], "it is hidden")
                    elif INVALID.search(member.member):
                        survey.leave_out([packed], "its name is not UTF-8; unpack and rename it")
                    else:
                        yield packed


def sheets_of(book: File, naming: Naming) -> list[tuple[File, str | None]]:
    """Each sheet as a file within the workbook, with its name. A sheet that is alone needs no name."""
    if len(names := filled_sheets(book.location)) < 2:
        return [(book, None)]
    parts = book.name.parts
    inner = [replace(book.name, parts=(*parts, tuple(words_of(name, naming)))) for name in names]
    return [(replace(book.part(name), name=own), name) for name, own in zip(names, inner, strict=True)]


def _walk(folder: Path, root: Path, survey: Survey) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        survey.left_out[f"{folder.relative_to(root)}/"] = f"cannot be listed ({error.strerror})"
        return
    for path in entries:
        if why := _why_unopened(path):
            survey.left_out[f"{path.relative_to(root)}{'/' if path.is_dir() else ''}"] = why
        elif path.is_dir():
            yield from _walk(path, root, survey)
        else:
            yield path


def _why_unopened(path: Path) -> str | None:
    if _is_hidden(PurePosixPath(path.name)):
        return "it is hidden"
    if not path.is_dir():
        return None if path.is_file() else "it is no file, or a link to nothing"
    if path.is_symlink():
        return "it is a link to a folder; give init that folder"
    if any(map(os.path.lexists, (path / "workspace.json", path / ".lexgrid-report", path / "pyvenv.cfg"))):
        return "it is a workspace, a report or a Python environment"
    return None


def _is_tar(path: Path) -> bool:
    """The suffix is also a language's code. A file that cannot be opened is reported as an archive."""
    return not os.access(path, os.R_OK) or tarfile.is_tarfile(path)


def _is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)
