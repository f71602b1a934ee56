"""The process that workers are forked from. It only imports, since threads and a CUDA context do not survive a fork."""

import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from orchestrator.execution.forking import request
from trainables.hardware.node import lexgrid_build, runs_untried_cuda

_FOR_ALL = ("ray.data", "ray._private.workers.default_worker", "orchestrator.execution.scheduling", "sacremoses")
_FOR_TRIALS = (
    "trainables.finished.embeddings",
    "trainables.finished.evaluation",
    "trainables.training.curves",
    "trainables.training.trainer",
    "sacrebleu",
)
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",  # as Ray would set it before a worker imports NumPy; a trial sets torch's own
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # so that a library which asks for CUDA on import does not start it
}


@contextmanager
def fork_server(folder: Path, trials: bool = True) -> Iterator[dict[str, str]]:
    """Gives the environment in which `request` finds it. No other user may have access to `folder`."""
    address, quiet = str(folder / "forks"), subprocess.DEVNULL
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno()), *preloaded(trials)]
        server = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,  # it closes when this process ends, however that happens
            stdout=quiet,
            stderr=quiet,
            pass_fds=[listener.fileno()],
            cwd=folder,
            env=_ENVIRONMENT | dict(os.environ),
            start_new_session=True,
        )
    with server:
        try:
            yield {request.ADDRESS: address}
        finally:
            server.kill()


def preloaded(trials: bool) -> tuple[str, ...]:
    """No fork that holds torch has yet used a GPU, so where there is one, each trial imports torch for itself."""
    has_gpu = any(Path(driver).exists() for driver in _GPU_DRIVERS) and not version("torch").endswith("+cpu")
    return _FOR_ALL + _FOR_TRIALS if trials and (runs_untried_cuda() or not has_gpu) else _FOR_ALL


def _serve(listener: socket.socket, modules: list[str]) -> None:
    gc.disable()  # all that they make stays, and a search for garbage would copy every page into each fork
    for module in modules:
        with suppress(Exception):  # the trial that needs it tries again, and reports why it cannot
            importlib.import_module(module)
    lexgrid_build()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that a dead worker leaves no zombie
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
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
    os.environ.update(environment)
    os.setsid()
    asker.sendall(b".")
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
