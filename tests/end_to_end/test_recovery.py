"""Whatever is killed, a CPU run ends exactly where an undisturbed one does."""

import json
import os
import signal

import psutil
import pytest

from tests.support.project import Project, wait_for


def checkpointed(project):
    """Wait for a checkpoint, and give the process of the trial that is then running."""
    wait_for(lambda: list(project.workspace.glob("checkpoint/*/*/*/manifest.json")))
    runs = wait_for(lambda: [text for path in project.workspace.glob("runs/*.json") if (text := path.read_text())])
    return json.loads(runs[-1])["pid"]


def logs(project):
    return "".join(path.read_text() for path in project.workspace.glob("logs/*.log"))


def assert_same_end(project, undisturbed):
    assert project.outcome().items() <= undisturbed.outcome().items()
    assert len(project.weights()) == 1
    assert project.weights()[0] in undisturbed.weights()


def test_a_killed_launch_continues_from_its_checkpoint(undisturbed, tmp_path):
    project, command = Project(tmp_path), ["launch", "grid.yaml", "--only", "alone"]
    launch = project.start(*command)
    os.kill(checkpointed(project), signal.SIGKILL)
    family = psutil.Process(launch.pid).children(recursive=True)
    launch.kill()
    launch.wait()
    assert not psutil.wait_procs(family, timeout=120)[1], "Ray outlived its launch"
    assert project.rows() == []
    project.run(*command)
    assert "continuing from the checkpoint" in logs(project)
    assert_same_end(project, undisturbed)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_launch_saves_stops_everything_and_says_how_to_go_on(tmp_path, interruption):
    project = Project(tmp_path)
    endless = ["--set", "train={max_updates: 1m, validate_every: 1m}", "--only", "alone"]
    launch = project.start("launch", "grid.yaml", *endless, start_new_session=True)
    wait_for(lambda: any('"training"' in path.read_text() for path in project.workspace.glob("runs/*")))
    family = psutil.Process(launch.pid).children(recursive=True)
    os.killpg(launch.pid, interruption)  # as a terminal or Slurm does
    assert "Run the same command again" in launch.communicate(timeout=120)[1]
    assert launch.returncode == 130
    assert not psutil.wait_procs(family, timeout=30)[1]
    assert list(project.workspace.glob("checkpoint/*/*/*/manifest.json"))
