"""A launch in a process of its own, for programs that call lexgrid.

Ray reads its settings on import, and a launch changes the environment, the current folder and the signal handlers. So
the caller's process, which may have threads and a Ray of its own, only shows the progress.
"""

import os
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any, cast

from orchestrator.errors import UsageError
from orchestrator.execution.agenda import Outcome
from orchestrator.execution.display import Display
from orchestrator.execution.options import LaunchOptions
from orchestrator.grid.document import GridDocument
from orchestrator.launch import launch
from preprocess.errors import DataError
from results_store.errors import StoreError
from results_store.storage.workspace import Workspace
from results_store.studies.launches import study_as_record, study_from_record
from results_store.studies.study import Study
from trainables.errors import TrialError

_ERRORS = (UsageError, DataError, StoreError, TrialError)
"""An error is sent as its index here. Unpickling a class of `preprocess` would import the caller's preprocess.py."""
_PROGRAM = f"""
from importlib import import_module
from orchestrator.entry import run
run(lambda: import_module("{__name__}").serve())
"""
_Message = tuple[str, tuple[Any, ...]]


def launch_apart(
    document: GridDocument, workspace: Workspace, display: Display, options: LaunchOptions
) -> tuple[Study, list[Outcome]]:
    """Run `launch` in a new process. A KeyboardInterrupt is passed on, and raised again once trials have saved."""
    ours, theirs = Pipe()
    with theirs:
        # -P keeps the current folder off its import path. In its own session, it hears of a Ctrl-C just once, from us.
        command = [sys.executable, "-P", "-c", _PROGRAM, str(theirs.fileno())]
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
        )
    request, answers = (document, workspace.location, options), list[_Message]()
    relay = threading.Thread(target=_relay, args=[ours, request, display, answers], daemon=True)
    relay.start()
    interruption = _wait(process)
    relay.join()
    if interruption:
        raise interruption
    match answers[-1] if answers else None:
        case "result", (record, failures):
            return study_from_record(record), failures
        case "error", (number, message):
            raise _ERRORS[number](message)
        case "os error", arguments:
            raise OSError(*arguments)
        case "bug", (trace,):
            raise RuntimeError(f"the launch met an error of lexgrid's own:\n{trace}")
    raise TrialError(f"the launch's process ended with status {process.returncode}; launch again to continue")


def _wait(process: subprocess.Popen[bytes]) -> BaseException | None:
    """Wait for the process to end. Any interruption, such as Ctrl-C or `sys.exit` in a handler, asks it to stop."""
    interruption = None
    while process.poll() is None:
        try:
            process.wait()
        except BaseException as error:
            interruption = error
            process.send_signal(signal.SIGINT)
    return interruption


def _relay(connection: Connection, request: object, display: Display, answers: list[_Message]) -> None:
    """Show the launch's progress, and put its result or its error in `answers`."""
    with connection, suppress(EOFError, ConnectionError):
        connection.send(request)
        while True:
            name, arguments = message = connection.recv()
            if name == "display":
                getattr(display, arguments[0])(*arguments[1:])
            else:
                answers.append(message)


class _Caller:
    """A stand-in for the caller's `Display`, which sends each call through the pipe."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def send(self, name: str, *arguments: object) -> None:
        with suppress(OSError):  # the caller is gone, and trials must still get to save their work
            self._connection.send((name, arguments))

    def __getattr__(self, method: str) -> Any:
        return partial(self.send, "display", method)


def serve() -> None:
    """Run the launch that the caller sends. This is the main function of the launch's process."""
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    (document, location, options), caller = connection.recv(), _Caller(connection)
    threading.Thread(target=_stop_with_caller, args=[connection], daemon=True).start()
    try:
        study, failures = launch(document, Workspace(location), cast(Display, caller), options)
        caller.send("result", study_as_record(study), failures)
    except _ERRORS as error:
        caller.send("error", next(n for n, kind in enumerate(_ERRORS) if isinstance(error, kind)), str(error))
    except OSError as error:
        caller.send("os error", *((error.errno, error.strerror, error.filename) if error.errno else [str(error)]))
    except Exception:
        caller.send("bug", traceback.format_exc())


def _stop_with_caller(connection: Connection) -> None:
    connection.poll(None)  # nothing more is ever sent, so it has closed
    os.kill(os.getpid(), signal.SIGTERM)
