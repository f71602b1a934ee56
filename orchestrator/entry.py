"""Where the `lexgrid` command starts. It imports little, so that it is ready for Ctrl-C at once."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO

from orchestrator.interruptions import INTERRUPTED, handling


class _TolerantStream:
    """Standard error, which may be a terminal that has closed. Trials must still get to save their work."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def main() -> None:
    run(_commands)


def run(program: Callable[[], None]) -> None:
    is_interrupted = False

    def interrupt() -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    _open_streams()
    try:
        with handling(interrupt):
            program()
    except BaseException as error:
        # An import that is interrupted may fail with any error.
        if isinstance(error, SystemExit) or not (is_interrupted or isinstance(error, KeyboardInterrupt)):
            raise
        print(INTERRUPTED, file=sys.stderr)
        raise SystemExit(130) from None
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # it has been reported, or its reader has left; Python would try again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _commands() -> None:
    from orchestrator.commands.cli import app

    gc.set_threshold(50_000)  # a plan is many small objects that all stay
    app()


def _open_streams() -> None:
    """Point a closed standard stream at the null device, or the next file to be opened would take its place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, stream := open(os.devnull, mode))  # noqa: PTH123, SIM115
            os.set_inheritable(stream.fileno(), True)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.stderr = _TolerantStream(sys.stderr)
