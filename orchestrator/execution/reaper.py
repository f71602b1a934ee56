"""A small process that outlives a killed launch, to end its private Ray and remove its folder.

Ray's agents would wait a minute for their head, and a busy worker for the end of its task.
"""

import select
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_LOOK_SECONDS = 1.0


@contextmanager
def reaping(processes: set[psutil.Process], folder: Path) -> Iterator[None]:
    """End these processes and their descendants afterwards, or as soon as this process dies."""
    command = [sys.executable, "-P", __file__, str(folder), *(str(process.pid) for process in processes)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True):
        yield


def _reap(folder: str, pids: list[int]) -> None:
    roots = [process for process in psutil.process_iter() if process.pid in pids]
    family = set(roots)
    while True:
        family = {process for process in family if process.is_running()}
        for root in roots:
            with suppress(psutil.Error):
                family.update(root.children(recursive=True))
        if select.select([sys.stdin], [], [], _LOOK_SECONDS)[0]:  # nothing is ever written, so it has closed
            break
    for process in family:
        with suppress(psutil.Error):
            process.kill()  # psutil first checks that the id is still that process's
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _reap(sys.argv[1], [*map(int, sys.argv[2:])])
