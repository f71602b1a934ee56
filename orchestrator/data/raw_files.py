"""A grid's raw files: known from memory when planning, and fetched and staged when launching."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from orchestrator.data.corpus_steps import Staged
from orchestrator.data.output_steps import OutputFile
from preprocess.errors import BrokenFileError, DataError, EditedError
from preprocess.ingest.downloads import download, local_path
from preprocess.ingest.sources import Location
from preprocess.readers.base import Reading
from preprocess.work import run_together
from results_store.storage.outages import patient
from results_store.storage.source_memory import SourceMemory
from results_store.storage.workspace import View, Workspace


class KnownDigests:
    """The digests of sources' files, as far as the grid states them or the workspace knows them."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self._memory = workspace, SourceMemory(workspace)
        self._given: list[tuple[Reading, list[str | None]]] = []

    def __call__(self, reading: Reading) -> Sequence[str | None]:
        self._given.append((reading, digests := self._known(reading)))
        return digests

    def renew(self) -> None:
        """Bring all that were given up to date, and with them the steps that hold them."""
        for reading, digests in self._given:
            digests[:] = self._known(reading)

    def _known(self, reading: Reading) -> list[str | None]:
        stated, containers = _stated(reading), (Location(each.container) for each in reading.source.locations)
        return [stated[each] or _recall(self._memory, reading.source.addresses(each)) for each in containers]


def unread_files(steps: Iterable[object]) -> list[str]:
    """The local files among these steps' sources whose present content the workspace does not know."""
    unknown = {
        location.container
        for step in steps
        if isinstance(step, Staged)
        for location, digest in zip(step.reading.source.locations, step.files, strict=True)
        if not digest and not location.is_url
    }
    return sorted(name for name in unknown if Path(name).is_file())


class RawFiles:
    """Needs no Ray, and goes on after a bad source, so that all of them are reported at once."""

    def __init__(self, workspace: Workspace, mirror: str | None, announce: Callable[[str], None]) -> None:
        self._workspace, self._mirror, self._announce = workspace, mirror, announce
        self._memory = SourceMemory(workspace)
        self._problems: dict[str, str] = {}
        self._fetched: dict[Location, DataError | None] = {}
        self._newly_pinned: set[Location] = set()

    def learn(self, steps: Iterable[Staged]) -> None:
        """Read the files that are new or have changed. One that is gone is no loss if it was staged before."""
        for step in steps:
            with self._noting(step):
                if None in step.files:
                    self._fetch(step.reading)

    def verify(self, steps: Iterable[Staged]) -> None:
        """Read every local file again, since an edit can leave its size and its time as they were."""
        read: dict[str, str] = {}
        for step in steps:
            with self._noting(step):
                for container, stated in _stated(step.reading).items():
                    name, path = container.container, local_path(container)
                    if not container.is_url and path.is_file():
                        read[name] = read.get(name) or self._memory.learn(name, path)
                        _check_stated(name, read[name], stated)

    def stage(self, steps: Iterable[Staged]) -> None:
        """Raises `EditedError` if a file is not what the plan took it for. `verify` then learns what it is."""
        view = self._workspace.view()
        for step in steps:
            if step.key not in self._problems and not view.find(step):
                with self._noting(step):
                    if not step.unvetted(view):
                        self._fetch(step.reading)
                    self._announce(f"reading {step.reading.source}")
                    _stage(step, view)
        if self._problems:
            raise DataError("\n".join(self._problems.values()))

    def _fetch(self, reading: Reading) -> None:
        for container, stated in _stated(reading).items():
            name, path, addresses = container.container, local_path(container), reading.source.addresses(container)
            known = _recall(self._memory, addresses)
            if container.is_url:
                self._download(container, stated or known, addresses)
            elif not path.is_file():
                raise DataError(f"there is no file {name}; correct the path")
            if not known or (stated and stated != known):
                known = self._memory.learn(name, path)
                self._newly_pinned |= {container} if container.is_url and not stated else set()
            _check_stated(name, known, stated)

    def _download(self, container: Location, sha256: str | None, addresses: Sequence[str]) -> None:
        if container not in self._fetched:
            try:
                self._fetched[container] = None
                download(addresses, sha256, self._mirror, self._announce)
            except DataError as error:
                self._fetched[container] = error
        if failure := self._fetched[container]:
            raise failure

    @contextmanager
    def _noting(self, step: Staged) -> Iterator[None]:
        try:
            yield
        except EditedError:
            raise
        except DataError as error:
            if isinstance(error, BrokenFileError):  # such as a page of excuses: the next launch asks again
                for container in self._newly_pinned.intersection(step.reading.source.containers):
                    self._memory.forget(container.container)
                    local_path(container).unlink(missing_ok=True)
            self._problems[step.key] = f"{step.place}: {error}{_local_remedy(step)}"


@patient
def _stage(step: Staged, view: View) -> None:
    with view.attempt(step) as attempt:
        run_together([step.make(view, attempt)], runner=list)


def _recall(memory: SourceMemory, addresses: Sequence[str]) -> str | None:
    return next(filter(None, map(memory.recall, addresses)), None)


def _check_stated(name: str, digest: str, stated: str | None) -> None:
    if stated and stated != digest:
        raise DataError(f"{name} has sha256 {digest}, not {stated}; correct the one or the other")


def _stated(reading: Reading) -> dict[Location, str | None]:
    return dict(zip_longest(reading.source.containers, reading.source.sha256))


def _local_remedy(step: Staged) -> str:
    if isinstance(step, OutputFile) or not any(each.is_url for each in step.reading.source.locations):
        return ""
    first, *others = (f'"{each._replace(container=each.container_name)}"' for each in step.reading.source.locations)
    source = f"source: {first}, target: [{', '.join(others)}]" if others else f"file: {first}"
    return f"\n  to use a local copy: --set {shlex.quote(f'{step.key}={{{source}}}')}"
