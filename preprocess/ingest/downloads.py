"""Sources by URL: fetched once into a cache that all workspaces share."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from preprocess.errors import DataError
from preprocess.ingest.sources import Location

_RETRIES = 2
_TIMEOUT_SECONDS = 60


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lexgrid")
    return Path(os.environ.get("LEXGRID_CACHE") or default)


def local_path(location: Location) -> Path:
    """Where the container lies, or will once it is downloaded."""
    if not location.is_url:
        return Path(location.container)
    key = hashlib.sha256(location.container.encode()).hexdigest()[:16]
    return cache_folder() / "downloads" / f"{key}-{location.container_name[-100:]}"


def download(addresses: Sequence[str], sha256: str | None, mirror: str | None, announce: Callable[[str], None]) -> None:
    """Fetch a file from the first of its addresses that works. A `mirror` serves `HOST/PATH` below itself.

    It is cached under its first address. A cached file is used if it has the digest, or if none is known.
    """
    location, failures = Location(addresses[0]), []
    for address in addresses:
        scheme, _, rest = address.partition("://")
        if scheme not in ("http", "https"):
            raise DataError(f"{address}: only http and https addresses can be downloaded")
        try:
            _fetch(f"{mirror.rstrip('/')}/{rest}" if mirror else address, location, sha256, announce)
        except DataError as error:
            failures.append(str(error))
        else:
            return
    raise DataError("\n  ".join(failures))


def _fetch(url: str, location: Location, sha256: str | None, announce: Callable[[str], None]) -> None:
    import pooch  # with requests, slow to import

    pooch.get_logger().setLevel(logging.ERROR)
    path = local_path(location)
    fetcher = pooch.HTTPDownloader(
        progressbar=_Progress(location.container_name, announce),
        chunk_size=1 << 20,
        timeout=_TIMEOUT_SECONDS,
        headers={"Accept-Encoding": "identity"},
    )
    cache = pooch.Pooch(path.parent, "", {path.name: sha256}, {path.name: url}, retry_if_failed=_RETRIES)
    try:
        cache.fetch(path.name, downloader=fetcher)
    except OSError as error:
        raise DataError(f"{url}: cannot be downloaded ({_cause(error)})") from None
    except ValueError:
        raise DataError(
            f"{url}: its content is not what was pinned (sha256 {sha256}); to accept it, give the source its new sha256"
        ) from None
    with path.open("rb") as file:
        is_page = file.read(1000).lstrip().lower().startswith((b"<!doctype html", b"<html"))
    if is_page and not sha256:  # as a repository answers for an address that it has given up
        path.unlink()
        raise DataError(f"{url}: gives a web page, and not the file")


def _cause(error: BaseException) -> str:
    """Say why a download failed. The libraries' own messages repeat pieces of the address, with any password."""
    if (answer := getattr(error, "response", None)) is not None:
        return f"the server answers {answer.status_code} {answer.reason}"
    if isinstance(error, ValueError):
        return "it is no valid address; percent-encode any / # ? or @ in its password"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error).partition(" with url: ")[0]


class _Progress:
    """What pooch expects of a progress bar."""

    def __init__(self, name: str, announce: Callable[[str], None]) -> None:
        self._name, self._announce = name, announce
        self.total = self._done = 0

    def update(self, count: int) -> None:
        self._done += count
        share = f": {min(10, 10 * self._done // self.total) * 10}% of {self.total / 1e6:.1f} MB" if self.total else ""
        self._announce(f"downloading {self._name}{share}")

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        """There is nothing to release."""
