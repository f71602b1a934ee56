"""Workers that are forked from a process which holds torch."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
import requests

from orchestrator.execution.forking import server
from orchestrator.execution.keeper import kept
from tests.support.project import Project, live_runs, make_way, wait_for

WORKER = """
import os, sys
print("torch" in sys.modules, os.environ["GIVEN"], sys.argv[1:], *(name for name in os.environ if "CUDA_" in name))
sys.stdout.flush()
"""
IMPORTS = """
import importlib, threading, torch
from orchestrator.execution.forking.server import preloaded

def refuse(*_):
    raise SystemExit("an import started CUDA")

torch.cuda._lazy_init = torch.cuda.current_device = refuse
for module in preloaded(trials=True):
    importlib.import_module(module)
assert threading.active_count() == 1
"""


def test_a_worker_is_a_fork_that_sees_the_gpus_unless_the_server_is_gone(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    (tmp_path / "worker.py").write_text(WORKER)
    (folder := tmp_path / "a folder").mkdir()
    address = folder / "forks"

    def worker():
        command = f"{server.forking_python(address)} {tmp_path}/worker.py --own=1"  # Ray hands it to a shell
        return subprocess.check_output(command, shell=True, env=os.environ | {"GIVEN": "yes"}, text=True)

    with kept(folder, [server.server_command(address, trials=True)]):
        wait_for(lambda: worker() == "True yes ['--own=1']\n")
    assert worker() == "False yes ['--own=1']\n"


def test_the_servers_imports_start_neither_cuda_nor_a_thread():
    subprocess.run([sys.executable, "-P", "-c", IMPORTS], check=True)


@pytest.fixture
def usual_ports_taken():
    """As beside another Ray: those of the dashboard, its agent, and the metrics of the autoscaler and the dashboard."""
    with ExitStack() as stack:
        for port in (8265, 52365, 44217, 44227):
            with suppress(OSError):  # it is taken already
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
        yield


@pytest.mark.usefixtures("usual_ports_taken")
def test_on_the_private_ray_each_trial_is_a_fork_with_its_own_name_and_log_in_the_dashboard(tmp_path):
    """It has no compiler either, and ends by Ctrl-C, which saves two other tests a Ray of their own."""
    project = Project(tmp_path).prepare()
    short, endless = (
        "experiments.together.train.max_updates=1",
        "experiments.alone.train={max_updates: 1m, patience: 9999}",
    )
    changes = [f"--set={each}" for each in (short, endless, "experiments.alone.grid.vocab=100", "resources.cpu=0.5")]
    launch = project.start("launch", "grid.yaml", *changes, env={"CC": "no-such-compiler"}, start_new_session=True)
    line = next(line for line in launch.stderr if "Ray dashboard" in line)
    dashboard, token = re.search(r"(http://\S+).* cat (\S+)\)", line).groups()

    def ask(path):
        return requests.get(
            f"{dashboard}/api/v0/{path}", headers={"Authorization": f"Bearer {Path(token).read_text()}"}
        )

    run = wait_for(lambda: next((r for r in live_runs(project) if "alone" in r.trial and r.progress.validations), None))
    make_way(run)
    actors = {each["repr_name"]: each for each in ask("actors?detail=1").json()["data"]["result"]["result"]}
    assert actors[run.trial]["pid"] == run.pid
    assert any(name.startswith("together/") for name in actors)
    assert "dev BLEU" in ask(f"logs/file?actor_id={actors[run.trial]['actor_id']}").text
    assert server.__name__ in psutil.Process(run.pid).parent().cmdline()
    assert Path(token).parent.stat().st_mode & 0o777 == 0o700  # it holds the server's socket too
    family = psutil.Process(launch.pid).children(recursive=True)
    os.killpg(launch.pid, signal.SIGINT)  # as a terminal does
    assert launch.wait(timeout=120) == 130
    errors = launch.stderr.read()
    assert (errors.count("install gcc"), f"{run.trial}: saved at update " in errors) == (1, True)
    assert "Run the same command again" in errors
    assert not psutil.wait_procs(family, timeout=15)[1]
    assert not [*project.workspace.glob("runs/*"), *project.workspace.glob("stops/*")]
