"""Ray's start and shutdown, on a machine that is too busy or under a Ctrl-C."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import json, psutil, sys
from orchestrator.errors import UsageError
from orchestrator.execution import cluster

init, tries, causes, busy = cluster._init, [], set(), sys.argv[1]

def slow_at_first(**options):
    tries.append(options)
    if busy == "always":
        raise Exception("The current node timed out during startup.\\nThis could happen because")
    if len(tries) == 1:  # its processes are up when Ray gives up
        from ray._private.node import Node
        started = Node.start_ray_processes
        def timing_out(self):
            Node.start_ray_processes = started
            started(self)
            raise Exception("The current node timed out during startup.")
        Node.start_ray_processes = timing_out
    try:
        return init(**options)
    except Exception as error:
        causes.add(str(error).partition(".")[0])
        raise

cluster._init = slow_at_first
try:
    with cluster.ray_cluster(None, trials=False):
        import ray
        names = [each.name() for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE]
        answer = ray.get(ray.remote(lambda: 7).remote())
    print(json.dumps([sorted(causes), names.count("raylet"), answer]))
except UsageError as error:
    print(json.dumps([len(tries), str(error)]))
"""
INTERRUPTED = """
import psutil, signal, sys
from orchestrator import entry
from orchestrator.execution import cluster

init, family = cluster._init, []

def interrupt_after(owner, name):
    method = getattr(owner, name)
    def interrupted(*arguments, **options):
        setattr(owner, name, method)
        method(*arguments, **options)
        family.extend(psutil.Process().children(recursive=True))
        signal.raise_signal(signal.SIGINT)
    setattr(owner, name, interrupted)

def init_with_a_trap(**options):
    from ray._private import node, worker
    interrupt_after(*{"start": (node.Node, "start_ray_processes"), "shutdown": (worker, "disconnect")}[sys.argv[1]])
    return init(**options)

def program():
    try:
        with cluster.ray_cluster(None, trials=False):
            pass
    finally:
        from ray._private.worker import global_worker
        left = [each.name() for each in psutil.wait_procs(family, timeout=30)[1]]
        print(len(family) > 3, left, hasattr(global_worker, "core_worker"))

cluster._init = init_with_a_trap
entry.run(program)
"""


def started(busy):
    return json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM, busy], timeout=600))


def test_a_start_that_times_out_is_cleared_away_and_tried_again():
    """On a busy machine the second try may time out too, but nothing else may fail it."""
    assert started("once") == [["The current node timed out during startup"], 1, 7]


def test_after_three_it_fails_in_one_line():
    tries, message = started("always")
    assert (tries, "\n" in message, "launch again when the machine is less busy" in message) == (3, False, True)


@pytest.mark.parametrize("moment", ["start", "shutdown"])
def test_ctrl_c_in_the_middle_leaves_no_process_or_client_of_ray(moment):
    done = subprocess.run([sys.executable, "-c", INTERRUPTED, moment], capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stdout) == (130, "True [] False\n"), done.stderr
