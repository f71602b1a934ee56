"""A small process that starts the private Ray, and ends it and removes its folder even if the launch is killed.

Ray's agents would wait a minute for their head, and a busy worker for the end of its task.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

Command = tuple[list[str], dict[str, str]]
"""A program's arguments and its whole environment."""
_LOG = "keeper.log"
_PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def kept(folder: Path, commands: Sequence[Command]) -> Iterator[Callable[[], None]]:
    """Start the commands in `folder`. Gives a function that waits for the last one, and raises if that failed."""
    pipe, program = subprocess.PIPE, [sys.executable, "-P", __file__, str(folder)]
    with subprocess.Popen(
        program, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
    ) as keeper:
        assert keeper.stdin

        def wait() -> None:
            assert keeper.stdout
            if keeper.stdout.readline() != b"0\n":
                lines = (folder / _LOG).read_text(errors="replace").strip().splitlines()
                raise ChildProcessError(lines[-1] if lines else "it was killed")

        try:
            keeper.stdin.write(json.dumps(commands).encode() + b"\n")
            keeper.stdin.flush()
            yield wait
        finally:
            _clear(folder, keeper.pid)  # the keeper itself may have been killed


def _clear(folder: Path, keeper: int) -> None:
    """Kill the other processes of the keeper's session, and remove the folder."""
    while members := [each for each in psutil.process_iter() if each.pid != keeper and _lives_in(keeper, each)]:
        for process in members:
            with suppress(psutil.Error):
                process.kill()  # psutil first checks that the id is still that process's
    shutil.rmtree(folder, ignore_errors=True)


def _lives_in(session: int, process: psutil.Process) -> bool:
    with suppress(OSError, psutil.Error):
        return os.getsid(process.pid) == session and process.status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    return False


def _keep(folder: Path) -> None:
    # Its children inherit this. Slurm signals every process, and trials need Ray up to save.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP})
    if sys.platform == "linux":  # `ray start` leaves orphans, which should still count as the launch's descendants
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    try:
        with (folder / _LOG).open("a") as log:
            started = [
                subprocess.Popen(arguments, env=values, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
                for arguments, values in json.loads(sys.stdin.readline())
            ]
        threading.Thread(target=_collect_children, args=[started[-1].pid], daemon=True).start()
        sys.stdin.read()  # until the launch closes it, or dies
    finally:
        _clear(folder, os.getpid())


def _collect_children(awaited: int) -> None:
    """Leave no zombie, and tell the launch how the awaited process ended."""
    while True:
        pid, status = os.wait()
        if pid == awaited:
            os.write(sys.stdout.fileno(), b"%d\n" % status)


if __name__ == "__main__":
    _keep(Path(sys.argv[1]))
