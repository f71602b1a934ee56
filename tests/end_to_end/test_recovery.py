"""Whatever is killed, a CPU run ends exactly where an undisturbed one does."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.project import LEXGRID, Project, has_checkpoint, live_runs, taught_project, wait_for

ENDLESS = ["--set", "train={max_updates: 1m, validate_every: 1m}", "--only", "alone"]


def checkpointed(project):
    """Wait for a checkpoint, and give the process of the trial that is then running."""
    wait_for(lambda: has_checkpoint(project))
    runs = wait_for(lambda: [text for path in project.workspace.glob("runs/*.json") if (text := path.read_text())])
    return json.loads(runs[-1])["pid"]


def assert_same_end(project, undisturbed):
    assert project.outcome().items() <= undisturbed.outcome().items()
    assert len(project.weights()) == 1
    assert project.weights()[0] in undisturbed.weights()


def test_nothing_of_its_own_ray_outlives_a_killed_launch_which_continues_from_its_checkpoint(
    undisturbed, cluster, tmp_path
):
    project, command = Project(tmp_path).prepare(), ["launch", "grid.yaml", "--only", "alone"]
    launch = project.start(*command)
    os.kill(checkpointed(project), signal.SIGSTOP)  # as if it were busy
    family = psutil.Process(launch.pid).children(recursive=True)
    launch.kill()
    launch.wait()
    assert not psutil.wait_procs(family, timeout=15)[1], "Ray outlived its launch"
    assert project.rows() == []
    project.run(*command, "--address", cluster.address)
    assert "continuing from the checkpoint" in project.logs()
    assert_same_end(project, undisturbed)


def training(project):
    return wait_for(lambda: [run for run in live_runs(project) if run.progress.updates])[0]


def test_an_interrupted_launch_waits_for_a_slow_trial_says_what_it_saved_and_stops_everything(tmp_path):
    project = Project(tmp_path).prepare()
    launch = project.start("launch", "grid.yaml", *ENDLESS, start_new_session=True)
    run, family = training(project), psutil.Process(launch.pid).children(recursive=True)
    os.kill(run.pid, signal.SIGSTOP)  # as a long update or a slow disk holds it, beyond what Tune would wait
    os.killpg(launch.pid, signal.SIGTERM)  # as Slurm does
    time.sleep(20)
    os.kill(run.pid, signal.SIGCONT)
    errors = launch.communicate(timeout=120)[1]
    assert (launch.returncode, "Run the same command again" in errors) == (130, True)
    assert not psutil.wait_procs(family, timeout=30)[1]
    (saved,) = project.workspace.glob("checkpoint/*/*/*/manifest.json")
    assert f"{run.trial}: saved at update {json.loads(saved.read_text())['facts']['updates']}\n" in errors
    assert not [*project.workspace.glob("runs/*"), *project.workspace.glob("stops/*")]


def test_a_closed_terminal_saves_too_even_beside_a_long_tmpdir(tmp_path):
    project, (ours, theirs) = Project(tmp_path).prepare(), pty.openpty()
    (long := tmp_path / ("x" * 80)).mkdir()
    streams = {"stdout": theirs, "stderr": theirs, "env": {"TMPDIR": str(long), "TERM": "xterm"}}
    launch = project.start("launch", "grid.yaml", *ENDLESS, start_new_session=True, **streams)
    with subprocess.Popen(["cat"], stdin=ours, stdout=subprocess.DEVNULL) as screen:
        os.close(ours)
        os.close(theirs)
        try:
            wait_for(lambda: launch.poll() is not None or [run for run in live_runs(project) if run.progress.updates])
        finally:
            screen.kill()
    assert launch.poll() is None, project.logs()
    # The shell sends a hang-up and so does the kernel. The second may come at any moment until the launch has ended.
    wait_for(lambda: launch.poll() is not None or os.killpg(launch.pid, signal.SIGHUP), seconds=120)
    assert launch.returncode == 130
    assert list(project.workspace.glob("checkpoint/*/*/*/manifest.json"))


def test_a_second_interruption_stops_at_once_and_says_what_is_lost(cluster, tmp_path):
    project = Project(tmp_path).prepare()
    launch = project.start("launch", "grid.yaml", *ENDLESS, "--address", cluster.address)
    worker = psutil.Process(training(project).pid)
    worker.suspend()
    launch.terminate()
    wait_for(lambda: list(project.workspace.glob("stops/*")))
    launch.terminate()
    try:
        assert "nothing is saved; at least " in launch.communicate(timeout=120)[1]
    finally:
        with suppress(psutil.NoSuchProcess):
            worker.kill()


def test_no_trial_on_a_cluster_outlives_a_killed_launch(cluster, tmp_path):
    project = Project(tmp_path).prepare()
    launch = project.start("launch", "grid.yaml", *ENDLESS, "--address", cluster.address)
    run = training(project)
    family = [psutil.Process(run.pid), *psutil.Process(launch.pid).children(recursive=True)]
    launch.kill()
    launch.wait()
    assert not run.model_copy(update={"host": "another node"}).is_live()
    assert not psutil.wait_procs(family, timeout=15)[1]


def test_a_data_job_that_loses_its_worker_is_repeated_and_standard_output_stays_json(cluster, tmp_path):
    project = Project(tmp_path)
    script = f"""
import os, pathlib, pickle, signal
from orchestrator import entry

def dying_once(row):
    from preprocess.ray_data import process_shard  # a worker's, which is not replaced
    done = process_shard(row)
    mark = pathlib.Path({str(tmp_path)!r}, "died" + pickle.loads(row["job"]).function.__name__)
    if mark.name in ("died_select", "died_join") and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return done

import preprocess.ray_data
preprocess.ray_data.process_shard = dying_once
entry.main()
"""
    command = [sys.executable, "-c", script, "prepare", "grid.yaml", "--json", "--address", cluster.address]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=600)
    assert len(list(tmp_path.glob("died*"))) == 2, done.stderr
    assert json.loads(done.stdout)["corpora"]["gu"]["train"]["kept"] == 600


def test_an_error_in_the_driver_is_told_as_itself_and_running_trials_save_checkpoints(cluster, tmp_path):
    project = Project(tmp_path).prepare()
    script = """
import errno
from orchestrator import entry
from orchestrator.execution import loop
def fail(self): raise OSError(errno.EIO, "the workspace is gone")
loop._DROP_WEIGHTS_SECONDS, loop.Loop._drop_weights = 0, fail
entry.main()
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


def test_so_is_damage_that_only_a_trial_finds_within_the_same_launch(launched, cluster):
    for weights in launched.workspace.glob("model/*/*/weights.pt"):
        weights.write_bytes(weights.read_bytes()[::-1])
    script = """
from orchestrator import entry
from results_store.storage import artifact
artifact._SMALL_FILE_BYTES = 0  # as with real weights, the launch checks only their size
entry.main()
"""
    command = [sys.executable, "-c", script, "launch", "grid.yaml", "--only=alone", "--set=decode.beam=3"]
    done = subprocess.run([*command, "--address", cluster.address], cwd=launched.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.index(": failed") < done.stderr.index("weights.pt does not match its checksum; rebuilding it")
    assert (done.stderr.count("starting Ray"), launched.states("--set=decode.beam=3")[launched.rows()[0]["trial"]]) == (
        1,
        "done",
    )


def test_a_full_disk_is_a_clear_error_that_a_relaunch_survives(undisturbed, cluster, tmp_path):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if subprocess.run([*private, f"mount -t tmpfs none {tmp_path}"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    project, launch = Project(tmp_path), f"{LEXGRID} launch grid.yaml --only alone --workspace small"
    script = f"""
        mkdir small; mount -t tmpfs -o size=450k none small
        {launch} 2> errors && exit 1
        cp -r small lexgrid-workspace
    """
    subprocess.run([*private, script], cwd=tmp_path, check=True)
    errors = (tmp_path / "errors").read_text()
    assert "is full; free space" in errors
    assert "Traceback" not in errors
    project.run("launch", "grid.yaml", "--only", "alone", "--address", cluster.address)  # as it was left, but with room
    assert_same_end(project, undisturbed)


def test_a_launch_that_is_killed_while_translating_gives_the_same_text_and_the_same_student(cluster, tmp_path):
    undisturbed, project = (taught_project(tmp_path / name, lines=20_000) for name in ("undisturbed", "killed"))
    undisturbed.work()
    launch = project.prepare().start("launch", "grid.yaml")
    wait_for(lambda: project.made("synthetic") or launch.poll() is not None)
    family = psutil.Process(launch.pid).children(recursive=True)
    for process in (launch, *family):
        process.kill()
    launch.wait()
    psutil.wait_procs(family, timeout=15)
    kept = project.made("synthetic")
    assert 0 < len(kept) < len(undisturbed.made("synthetic")) == 10
    said = project.run("launch", "grid.yaml", "--address", cluster.address).stderr
    assert "its teacher has translated 20,000 of 20,000 sentences" in said
    assert (len(project.made("synthetic")), kept < project.made("synthetic")) == (10, True)
    for kind in ("synthetic", "corpus", "model"):
        assert project.digests(kind) == undisturbed.digests(kind)
    assert project.outcome() == undisturbed.outcome()
