"""The process that workers are forked from. It only imports, since threads and a CUDA context do not survive a fork."""

import gc
import importlib
import json
import os
import runpy
import shlex
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from orchestrator.execution.forking import request
from orchestrator.execution.keeper import Command
from trainables.hardware.node import lexgrid_build
from trainables.registry import ENGINES

_WITH_RAY = ("ray.data", "orchestrator.execution.scheduling")
_FIRST_FORKABLE_RAY = (2, 61)  # older ones keep the environment that they were imported in, which names no job
_FOR_TRIALS = ("trainables.model_steps", *(listing.module for listing in ENGINES.values()), "sacrebleu")
_ONE_THREAD = {"OMP_NUM_THREADS": "1"}  # as Ray would set it before a worker imports NumPy; a trial sets torch's own
_NO_GPUS = {"CUDA_VISIBLE_DEVICES": "", "PYTORCH_NVML_BASED_CUDA_CHECK": "1"}
"""Under these, a library that counts the GPUs on import does not start CUDA. No fork keeps them."""


def server_command(address: Path, trials: bool) -> Command:
    """No other user may have access to the folder of `address`, which is where the server listens."""
    environment = _ONE_THREAD | dict(os.environ) | _NO_GPUS
    return [sys.executable, "-P", "-m", __name__, str(address), *preloaded(trials)], environment


def forking_python(address: Path) -> str:
    """The `py_executable` of a Ray runtime environment whose workers are forks of the server at `address`."""
    return shlex.join([sys.executable, "-P", request.__file__, str(address)])


def preloaded(trials: bool) -> tuple[str, ...]:
    holds_ray = tuple(map(int, version("ray").split(".")[:2])) >= _FIRST_FORKABLE_RAY
    return ("sacremoses", *(_WITH_RAY if holds_ray else ()), *(_FOR_TRIALS if trials else ()))


def _serve(listener: socket.socket, modules: list[str]) -> None:
    gc.disable()  # all that they make stays, and a search for garbage would copy every page into each fork
    for module in modules:
        with suppress(Exception):  # the trial that needs it tries again, and reports why it cannot
            importlib.import_module(module)
    lexgrid_build()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that a dead worker leaves no zombie
    while True:
        with listener.accept()[0] as asker:
            if not os.fork():
                listener.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                try:
                    _be_worker(asker)
                except Exception:
                    traceback.print_exc()
                finally:
                    os._exit(0)  # unloading torch would take a second


def _be_worker(asker: socket.socket) -> None:
    for stream, given in zip(request.STREAMS, socket.recv_fds(asker, 1, len(request.STREAMS))[1], strict=True):
        os.dup2(given, stream)
        os.close(given)
    sys.argv, environment = json.loads(asker.makefile().readline())
    for name in _NO_GPUS:
        del os.environ[name]
    os.environ.update(environment)
    os.setpgrp()  # Ray kills a dead worker's process group, which must not be the server's
    asker.sendall(b".")
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _serve(socket.create_server(sys.argv[1], family=socket.AF_UNIX), sys.argv[2:])
