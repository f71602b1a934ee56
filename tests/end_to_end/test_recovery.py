"""Whatever is killed, a CPU run ends exactly where an undisturbed one does."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.project import LEXGRID, Project, wait_for


def checkpointed(project):
    """Wait for a checkpoint, and give the process of the trial that is then running."""
    wait_for(lambda: list(project.workspace.glob("checkpoint/*/*/*/manifest.json")))
    runs = wait_for(lambda: [text for path in project.workspace.glob("runs/*.json") if (text := path.read_text())])
    return json.loads(runs[-1])["pid"]


def assert_same_end(project, undisturbed):
    assert project.outcome().items() <= undisturbed.outcome().items()
    assert len(project.weights()) == 1
    assert project.weights()[0] in undisturbed.weights()


def test_a_killed_launch_continues_from_its_checkpoint(undisturbed, tmp_path):
    project, command = Project(tmp_path).prepare(), ["launch", "grid.yaml", "--only", "alone"]
    launch = project.start(*command)
    os.kill(checkpointed(project), signal.SIGKILL)
    family = psutil.Process(launch.pid).children(recursive=True)
    launch.kill()
    launch.wait()
    assert not psutil.wait_procs(family, timeout=300)[1], "Ray outlived its launch"
    assert project.rows() == []
    project.run(*command)
    assert "continuing from the checkpoint" in project.logs()
    assert_same_end(project, undisturbed)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_launch_saves_stops_everything_and_says_how_to_go_on(tmp_path, interruption):
    project = Project(tmp_path).prepare()
    endless = ["--set", "train={max_updates: 1m, validate_every: 1m}", "--only", "alone"]
    launch = project.start("launch", "grid.yaml", *endless, start_new_session=True)
    wait_for(lambda: any('"training"' in path.read_text() for path in project.workspace.glob("runs/*")))
    family = psutil.Process(launch.pid).children(recursive=True)
    os.killpg(launch.pid, interruption)  # as a terminal or Slurm does
    assert "Run the same command again" in launch.communicate(timeout=120)[1]
    assert launch.returncode == 130
    assert not psutil.wait_procs(family, timeout=30)[1]
    assert list(project.workspace.glob("checkpoint/*/*/*/manifest.json"))


def test_an_error_in_the_driver_is_told_as_itself_and_running_trials_save_checkpoints(cluster, tmp_path):
    project = Project(tmp_path).prepare()
    script = """
import errno
from orchestrator import cli, upkeep
def fail(self): raise OSError(errno.EIO, "the workspace is gone")
upkeep.WeightDropper.now_and_then = fail
cli.main()
"""
    one_endless = "experiments.together={train: {max_updates: 1m, validate_every: 1m}, grid: {script: [original]}}"
    command = [sys.executable, "-c", script, "launch", "grid.yaml", "--address", cluster.address, "--set", one_endless]
    command += ["--set", "experiments.alone.train.max_updates=600"]  # long enough for the other to get going
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert "the workspace is gone; mend that and run the same command again" in done.stderr
    assert (done.returncode, len(project.rows())) == (1, 1)
    assert list(project.workspace.glob("checkpoint/*/*/*/manifest.json"))


def test_two_launches_at_once_count_each_result_once(undisturbed, cluster, tmp_path):
    project = Project(tmp_path).prepare()
    launches = [project.start("launch", "grid.yaml", "--address", cluster.address) for _ in range(2)]
    for launch in launches:
        errors = launch.communicate(timeout=900)[1]
        assert launch.returncode == 0, errors
    assert len(project.rows()) == len(undisturbed.rows())
    assert project.outcome() == undisturbed.outcome()


def test_damage_is_noticed_named_and_rebuilt(launched, undisturbed, cluster):
    damaged = [Path(launched.rows()[0]["hypotheses"]), next(launched.workspace.glob("corpus/*/*/*/*.parquet"))]
    for path in damaged:
        path.write_bytes(path.read_bytes()[::-1])
    models = launched.made("model")
    errors = launched.run("launch", "grid.yaml", "--address", cluster.address).stderr
    assert f"{damaged[0]} does not match its checksum; rebuilding it" in errors
    assert (launched.outcome(), launched.made("model")) == (undisturbed.outcome(), models)


def test_a_full_disk_is_a_clear_error_that_a_relaunch_survives(undisturbed, tmp_path):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if subprocess.run([*private, f"mount -t tmpfs none {tmp_path}"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    project, launch = Project(tmp_path), f"{LEXGRID} launch grid.yaml --only alone --workspace small"
    script = f"""
        mkdir small; mount -t tmpfs -o size=450k none small
        {launch} 2> errors && exit 1
        mount -o remount,size=50m small; {launch}; cp -r small lexgrid-workspace
    """
    subprocess.run([*private, script], cwd=tmp_path, check=True)
    errors = (tmp_path / "errors").read_text()
    assert "is full; free space" in errors
    assert "Traceback" not in errors
    assert_same_end(project, undisturbed)
