"""What a raylet runs in place of Ray's `setup_worker.py`. It asks the server for a fork, and waits for that to end.

It runs for every worker, so it imports nothing of lexgrid's or Ray's.
"""

import json
import os
import socket
import sys
from contextlib import suppress
from importlib.util import find_spec

ADDRESS = "LEXGRID_FORK_SERVER"
STREAMS = [0, 1, 2]
_CONTEXT, _LANGUAGE = "--serialized-runtime-env-context=", "--language="


def _run_as_fork(arguments: list[str]) -> bool:
    """False if the server is gone, or if the worker needs another interpreter or other modules than it has."""
    context = json.loads(next((each.removeprefix(_CONTEXT) for each in arguments if each.startswith(_CONTEXT)), "{}"))
    variables = context.pop("env_vars", {})
    is_plain = context.pop("py_executable", sys.executable) == sys.executable and not any(context.values())
    if not is_plain or "PYTHONPATH" in variables or f"{_LANGUAGE}PYTHON" not in arguments:
        return False
    wanted = [[each for each in arguments if not each.startswith((_CONTEXT, _LANGUAGE))], os.environ | variables]
    with socket.socket(socket.AF_UNIX) as server, suppress(OSError):
        server.connect(os.environ[ADDRESS])
        socket.send_fds(server, [b"."], STREAMS)
        server.sendall(json.dumps(wanted).encode() + b"\n")
        has_started = bool(server.recv(1))
        server.recv(1)  # until the fork ends, since the raylet watches this process
        return has_started
    return False


if __name__ == "__main__" and not _run_as_fork(sys.argv[1:]):
    ray = find_spec("ray")
    assert ray and ray.origin
    rays_own = ray.origin.removesuffix("__init__.py") + "_private/workers/setup_worker.py"
    os.execv(sys.executable, [sys.executable, rays_own, *sys.argv[1:]])
