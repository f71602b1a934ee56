"""The embedded Ray listens on loopback and contacts nothing outside."""

import sys

import pytest

from tests.support.network.privacy import can_isolate, watched
from tests.support.project import Project

pytestmark = pytest.mark.skipif(not can_isolate(), reason="needs a network namespace, so a failure can reach nothing")
SCRIPT = """
import os, threading
import ray, lexgrid

before, reports = (dict(os.environ), os.getcwd()), []
launch = lambda: reports.append(lexgrid.launch("grid.yaml", only="alone", set={"train.max_updates": 2}))
thread = threading.Thread(target=launch)
thread.start()
thread.join()
assert "summary: BLEU" in str(reports[0])
assert (dict(os.environ), os.getcwd()) == before and not ray.is_initialized()
"""


def assert_private(seen):
    assert seen["status"] == 0
    assert seen["requests"] == ["GET http://mock.invalid/ HTTP/1.1"]  # the watcher's own
    assert seen["listeners"]
    assert set(seen["listeners"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert seen["home"] == []


def test_the_embedded_ray_keeps_to_loopback(undisturbed):
    assert_private(undisturbed.network)


def test_so_it_does_in_a_thread_of_a_script_that_has_imported_ray_and_has_no_main_guard(tmp_path):
    Project(tmp_path).prepare()
    (tmp_path / "script.py").write_text(SCRIPT)
    assert_private(watched([sys.executable, "script.py"], tmp_path)[1])
