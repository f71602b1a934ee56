"""What Ray runs in place of Python to start a worker: `request.py SOCKET SCRIPT ARGUMENTS...`.

It asks the server for a fork that runs the script. It runs for every worker, so it imports neither lexgrid nor Ray.
"""

import json
import os
import socket
import sys
from contextlib import suppress

STREAMS = [0, 1, 2]


def _run_as_fork(address: str, arguments: list[str]) -> bool:
    """Returns False if the server is gone."""
    with socket.socket(socket.AF_UNIX) as server, suppress(OSError):
        server.connect(address)
        socket.send_fds(server, [b"."], STREAMS)
        server.sendall(json.dumps([arguments, dict(os.environ)]).encode() + b"\n")
        has_started = bool(server.recv(1))
        server.recv(1)  # until the fork ends, since the raylet watches this process
        return has_started
    return False


if __name__ == "__main__" and not _run_as_fork(sys.argv[1], sys.argv[2:]):
    os.execv(sys.executable, [sys.executable, *sys.argv[2:]])
