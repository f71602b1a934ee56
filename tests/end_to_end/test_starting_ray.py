"""Ray's start and shutdown, on a machine that is too busy or under a signal."""

import json
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from orchestrator.errors import UsageError
from orchestrator.execution import cluster
from tests.support.project import wait_for

SLOW_AT_FIRST = """
import psutil
from orchestrator.execution import cluster

join = cluster._join

def time_out(*_):
    cluster._join = join
    raise Exception("The current node timed out during startup.")

cluster._join = time_out
with cluster.ray_cluster(None, trials=False):
    import ray
    names = [each.name() for each in psutil.Process().children(recursive=True) if "gcs" in each.name()]
    answer = ray.get(ray.remote(lambda: 7).remote())
print(names, answer)
"""
SIGNALLED = """
import json, os, psutil, signal, sys
from orchestrator import entry
from orchestrator.execution import cluster

join, moment, number = cluster._join, sys.argv[1], int(sys.argv[2])

def send():
    family = [each.pid for each in psutil.Process().children(recursive=True)]
    print(json.dumps([family, os.environ["RAY_AUTH_TOKEN_PATH"]]), file=sys.__stdout__, flush=True)
    signal.raise_signal(number)

def join_with_a_trap(*arguments):
    import ray
    shutdown = ray.shutdown
    if moment == "start":
        send()
    ray.shutdown = lambda: (send(), shutdown())
    return join(*arguments)

def program():
    try:
        with cluster.ray_cluster(None, trials=False):
            pass
    finally:
        import ray
        assert not ray.is_initialized()

cluster._join = join_with_a_trap
entry.run(program)
"""


def test_a_start_that_times_out_is_cleared_away_and_tried_again():
    assert subprocess.check_output([sys.executable, "-c", SLOW_AT_FIRST], text=True) == "['gcs_server'] 7\n"


def test_launches_that_start_together_do_not_both_choose_the_usual_port():
    with ExitStack() as stack:
        usual = cluster._free_port(0, stack)
        assert [cluster._free_port(usual, stack) for _ in range(2)][1] != usual


def test_a_head_that_fails_three_times_gives_its_reason_in_one_line(tmp_path, monkeypatch):
    tries = tmp_path / "tries"
    failing = ["/bin/sh", "-c", 'echo >> "$0"; echo Traceback; echo "It timed out."; exit 1', str(tries)]
    monkeypatch.setattr(cluster, "_head_command", lambda *_: (failing, {}))
    with (
        pytest.raises(UsageError, match=r"^Ray did not start in 3 tries \(It timed out\.\); launch again .*$"),
        cluster.ray_cluster(None, trials=False),
    ):
        pass
    assert tries.read_text() == "\n" * 3


@pytest.mark.parametrize(
    ("moment", "number", "status"),
    [("start", signal.SIGINT, 130), ("shutdown", signal.SIGINT, 130), ("start", signal.SIGKILL, -signal.SIGKILL)],
)
def test_a_signal_in_the_middle_leaves_no_process_or_file_of_ray(moment, number, status):
    done = subprocess.run([sys.executable, "-c", SIGNALLED, moment, f"{number:d}"], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    family, token = json.loads(done.stdout)
    assert len(family) > 3
    wait_for(lambda: not any(map(psutil.pid_exists, family)) and not Path(token).parent.exists(), seconds=120)
