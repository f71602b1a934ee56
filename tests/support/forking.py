"""Ray workers that are forked from a process which has imported Ray, torch and fairseq, and so start in no time.

Those imports take five seconds a trial, which is most of what a tiny one costs. A raylet runs this file in place of
Ray's `setup_worker.py`, and it hands its arguments, environment and streams to the server. The fork then runs Ray's own
worker. Only the shared `cluster` has them: lexgrid's own Ray and the other clusters start workers as users' do.
"""

import json
import os
import socket
import sys
from contextlib import suppress

_ADDRESS = "TEST_FORK_SERVER"
_STREAMS = [0, 1, 2]
_PRELOADED = (
    "ray.data",
    "orchestrator.execution.scheduling",
    "trainables.finished.evaluation",
    "trainables.training.curves",
    "trainables.training.trainer",
    "sacrebleu",
    "sacremoses",
)


def start_server(folder):
    """The process, and the environment in which a raylet finds it."""
    import subprocess

    with socket.create_server(address := f"{folder}/forks", family=socket.AF_UNIX) as listener:
        command = [sys.executable, "-P", __file__, "--serve"]
        return subprocess.Popen(command, stdin=listener, cwd=folder), {_ADDRESS: address}


def _ask_for_worker():
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ[_ADDRESS])
        socket.send_fds(server, [b"."], _STREAMS)
        server.sendall(json.dumps([sys.argv[1:], dict(os.environ)]).encode() + b"\n")
        server.recv(1)  # until the worker ends, since the raylet watches this process


def _serve():
    import gc
    import importlib
    import signal

    for module in _PRELOADED:
        importlib.import_module(module)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that a dead worker leaves no zombie
    listener = socket.socket(fileno=os.dup(0))
    while True:
        with listener.accept()[0] as asker:
            if not os.fork():
                listener.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _be_worker(asker)


def _be_worker(asker):
    import runpy

    for stream, given in zip(_STREAMS, socket.recv_fds(asker, 1, len(_STREAMS))[1], strict=True):
        os.dup2(given, stream)
    arguments, environment = json.loads(asker.makefile().readline())
    os.setsid()
    os.environ.update(environment)
    sys.argv = [each for each in arguments if not each.startswith(("--language", "--serialized-runtime-env-context"))]
    with suppress(SystemExit):
        runpy.run_path(sys.argv[0], run_name="__main__")
    os._exit(0)  # unloading torch would take a second


if __name__ == "__main__":
    _serve() if sys.argv[1] == "--serve" else _ask_for_worker()
