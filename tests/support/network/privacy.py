"""Running a command where it can reach nothing, to see what it tries to reach."""

import json
import subprocess
import sys
from pathlib import Path

_ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def can_isolate():
    return not subprocess.run(["sh", "-c", '"$@"', "sh", *_ISOLATED, "true"], capture_output=True).returncode


def watched(command, folder):
    """The finished process, and what it did on the network."""
    watcher = Path(__file__).with_name("watch_network.py")
    done = subprocess.run([*_ISOLATED, sys.executable, watcher, *command], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    return done, json.loads((folder / "network.json").read_text())
