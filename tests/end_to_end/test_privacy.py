"""The embedded Ray listens on loopback and contacts nothing outside."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import LEXGRID, Project

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
COMMAND = [LEXGRID, "launch", "grid.yaml", "--only=alone", "--set=train.max_updates=2"]
SCRIPT = """
import os, threading
import ray, lexgrid

before, reports = (dict(os.environ), os.getcwd()), []
launch = lambda: reports.append(lexgrid.launch("grid.yaml", only="alone", set={"train.max_updates": 2}))
thread = threading.Thread(target=launch)
thread.start()
thread.join()
assert "alone: BLEU on test" in str(reports[0])
assert (dict(os.environ), os.getcwd()) == before and not ray.is_initialized()
"""
"""It has no `__main__` guard, has imported Ray with Ray's own defaults, and launches from a thread."""


@pytest.mark.parametrize("command", [COMMAND, [sys.executable, "script.py"]], ids=["command", "script"])
def test_the_embedded_ray_keeps_to_loopback(tmp_path, command):
    if subprocess.run(["sh", "-c", '"$@"', "sh", *ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace, so that a failure can reach nothing")
    Project(tmp_path)
    (tmp_path / "script.py").write_text(SCRIPT)
    watcher = Path(__file__).parents[1] / "support" / "watch_network.py"
    seen = json.loads(subprocess.check_output([*ISOLATED, sys.executable, watcher, *command], cwd=tmp_path))
    assert seen["status"] == 0
    assert seen["requests"] == ["GET http://mock.invalid/ HTTP/1.1"]  # the watcher's own
    assert seen["listeners"]
    assert set(seen["listeners"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert seen["home"] == []
