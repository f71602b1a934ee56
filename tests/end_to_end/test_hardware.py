"""GPUs that torch cannot use, and clusters that grow."""

import os
import subprocess
import sys

import pytest
import torch

from orchestrator.execution.cluster import environment
from tests.support.cluster import NODE, local_cluster
from tests.support.project import Project, live_runs, make_way, wait_for

SHORT = ["--only=alone", "--set=train={max_updates: 2, precision: auto}"]
ASK_WHAT_IS_HIDDEN = """
import os, sys
from orchestrator.execution.cluster import ray_cluster

with ray_cluster(sys.argv[1]):
    from orchestrator.execution.preflight import answers, live_nodes
    hidden = [answer for _, answer in answers(live_nodes(), lambda: os.getenv("CUDA_VISIBLE_DEVICES") == "")]
print(hidden)
"""
without_cuda = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that is only logical")


@without_cuda
def test_a_gpu_that_torch_cannot_use_gives_way_to_the_cpu_unless_it_is_asked_for(cluster, tmp_path):
    project = Project(tmp_path)
    command = ["launch", "grid.yaml", *SHORT, "--set=resources.device=auto", "--address", cluster.address]
    refused = project.run(*command, "--set=resources.gpu=1", status=2).stderr
    assert (refused.count("cannot use its GPU: torch "), "or set resources.gpu to 0" in refused) == (1, True)
    assert not project.made("corpus")
    errors = project.prepare().run(*command).stderr
    assert (errors.count("warning: using the CPU, though node "), "Training on the CPU in " in errors) == (1, True)
    assert project.rows()[0]["device"].startswith("cpu")


def test_ray_does_not_hide_a_nodes_gpus_from_a_question_about_them(cluster):
    hidden = subprocess.check_output([sys.executable, "-c", ASK_WHAT_IS_HIDDEN, cluster.address], text=True)
    assert hidden == "[False, False]\n"


def test_several_gpus_for_a_trial_are_warned_of_and_one_is_reserved(cluster, tmp_path):
    project = Project(tmp_path).prepare()
    done = project.run("launch", "grid.yaml", *SHORT, "--set=resources.gpu=4", "--address", cluster.address)
    assert "resources.gpu is 4, but a trial computes on one GPU" in done.stderr  # and no node has more


def test_a_launch_waits_for_its_node_takes_its_precision_and_checks_those_that_come_later(tmp_path):
    project = Project(tmp_path).prepare()

    def add_node(name, change, **resources):
        """Its lexgrid is changed as its workers start."""
        (folder := tmp_path / name).mkdir()
        (folder / "sitecustomize.py").write_text(f"import trainables.hardware.node as node\nnode.{change}")
        with environment({"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])}):
            cluster.add_node(**NODE | resources)

    with local_cluster(nodes=1, node=NODE | {"num_gpus": 0}) as cluster:
        endless = "--set=train={max_updates: 1m, validate_every: 1m, precision: auto}"
        flags = [
            "--only=alone",
            endless,
            "--set=model.dim=128",
            "--set=resources.gpu=1",
            "--wait-for-nodes",
            "--address",
            cluster.address,
        ]
        launch = project.start("launch", "grid.yaml", *flags)
        try:
            assert any("waiting for a node with 1 CPUs and 1 GPUs" in line for line in launch.stderr)
            add_node("fitting", "_cpu_words = lambda: {'amx_bf16'}")
            wait_for(lambda: launch.poll() is not None or [run for run in live_runs(project) if run.progress.updates])
            make_way(*live_runs(project))
            add_node("outdated", "lexgrid_build = lambda: 'older'", num_gpus=0)
            assert launch.wait(timeout=300) == 2
        finally:
            launch.kill()
        errors = launch.stderr.read()
    assert "Training on the CPU in bf16." in errors
    assert "has another lexgrid (build older" in errors
    assert ": saved at update " in errors
