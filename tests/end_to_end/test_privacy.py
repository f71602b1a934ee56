"""The embedded Ray listens on loopback and contacts nothing outside."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import Project

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def test_the_embedded_ray_keeps_to_loopback(tmp_path):
    if subprocess.run(["sh", "-c", '"$@"', "sh", *ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace, so that a failure can reach nothing")
    Project(tmp_path)
    watcher = Path(__file__).parents[1] / "support" / "watch_network.py"
    seen = json.loads(subprocess.check_output([*ISOLATED, sys.executable, watcher], cwd=tmp_path))
    assert seen["status"] == 0
    assert seen["requests"] == ["GET http://mock.invalid/ HTTP/1.1"]  # the watcher's own
    assert seen["listeners"]
    assert set(seen["listeners"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert seen["home"] == []
