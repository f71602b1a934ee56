"""Three nodes, each with two logical cores and one logical GPU."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests

from tests.support.cluster import NODE, local_cluster
from tests.support.programs import browser_page
from tests.support.project import LEXGRID, Project, live_runs, make_way, wait_for

ROOMY = NODE | {"num_cpus": 2}


@pytest.fixture(scope="module")
def three_nodes(kernels):
    with local_cluster(nodes=3, dashboard=True, node=ROOMY, forks=True, kernels=kernels) as cluster:
        yield cluster


def node_of(pid, cluster):
    query = {"filter_keys": "pid", "filter_predicates": "=", "filter_values": pid}
    answer = requests.get(f"http://{cluster.head_node.webui_url}/api/v0/workers", params=query).json()
    ids = {worker["node_id"] for worker in answer["data"]["result"]["result"] if worker["is_alive"]}
    for node in cluster.list_all_nodes():
        if node.node_id in ids:
            return node
    raise psutil.NoSuchProcess(pid)


@pytest.mark.parametrize(("gpu", "most"), [(0.6, 1), (0.5, 2)])
def test_no_gpu_is_over_booked_and_the_results_are_a_single_nodes(three_nodes, undisturbed, tmp_path, gpu, most):
    project, busiest, most_at_once = Project(tmp_path).prepare(), 0, 0
    changes = ["--set", f"resources.gpu={gpu}", "--set", "experiments.alone.seeds=[1, 2]"]
    launch = project.start("launch", "grid.yaml", *changes, "--address", three_nodes.address)
    while launch.poll() is None:
        try:
            nodes = [node_of(run.pid, three_nodes) for run in live_runs(project)]
        except psutil.Error:  # it ended meanwhile
            continue
        busiest, most_at_once = max([busiest, *map(nodes.count, nodes)]), max(most_at_once, len(nodes))
        psutil.cpu_percent(0.2)
    assert launch.returncode == 0, launch.stderr.read()
    assert (busiest, most_at_once >= 3) == (most, True)
    assert project.outcome().items() > undisturbed.outcome().items()


def test_a_job_shows_its_trials_by_name_in_the_dashboard_and_the_metrics_and_saves_when_it_is_stopped(
    three_nodes, tmp_path
):
    project, dashboard = Project(tmp_path).prepare(), f"http://{three_nodes.head_node.webui_url}"
    endless = ["--set=resources.gpu=1", "--set=train={max_updates: 1m, patience: 1000000}"]
    ray = [Path(sys.executable).with_name("ray"), "job"]
    job = [LEXGRID, "launch", tmp_path / "grid.yaml", "--workspace", project.workspace, *endless]
    recipe = re.search("--runtime-env-json '(.*?)'", (Path(__file__).parents[2] / "docs/cluster.md").read_text())[1]
    flags = ["--address", dashboard, "--submission-id=toy", "--no-wait", "--runtime-env-json", recipe]
    subprocess.run([*ray, "submit", *flags, "--", *job], check=True)
    try:
        runs = wait_for(lambda: len(runs := [r for r in live_runs(project) if r.progress.validations]) == 3 and runs)
        make_way(*runs)
        with browser_page(1700, 700) as page:
            page.goto(f"{dashboard}/#/actors")
            for run in runs:
                page.get_by_role("row").filter(has_text="ALIVE").get_by_text(run.trial, exact=True).wait_for(
                    timeout=120_000
                )
            page.screenshot(path=os.environ.get("DASHBOARD_PICTURE", tmp_path / "dashboard.png"))
        actors = requests.get(f"{dashboard}/api/v0/actors?detail=1&limit=1000").json()["data"]["result"]["result"]
        (actor,) = (actor for actor in actors if actor["pid"] == runs[0].pid)
        assert "GPU" in json.dumps(actor["required_resources"])
        assert "dev BLEU" in requests.get(f"{dashboard}/api/v0/logs/file?actor_id={actor['actor_id']}").text
        pages = [f"http://127.0.0.1:{node.metrics_export_port}/metrics" for node in three_nodes.list_all_nodes()]
        for metric in ("dev_bleu", "loss", "tokens_per_second"):
            wait_for(lambda name=metric: any(f"ray_lexgrid_{name}{{" in requests.get(url).text for url in pages), 120)
        os.kill(runs[0].pid, signal.SIGSTOP)  # as a slow disk holds it, beyond the 3 seconds that Ray would wait
        threading.Timer(10, os.kill, [runs[0].pid, signal.SIGCONT]).start()
    finally:
        subprocess.run([*ray, "stop", "--address", dashboard, "toy"], check=True)
    assert f"{runs[0].trial}: saved at update" in requests.get(f"{dashboard}/api/jobs/toy/logs").json()["logs"]


def test_a_killed_trial_and_a_killed_node_change_no_result(three_nodes, tmp_path):
    project, victims = Project(tmp_path).prepare(), []
    (undisturbed := Project(tmp_path / "undisturbed")).work(longer := "train.max_updates=400")
    launch = project.start(
        "launch", "grid.yaml", "--set=resources.gpu=1", "--set", longer, "--address", three_nodes.address
    )

    def freeze_checkpointed():
        assert launch.poll() is None
        for run in live_runs(project):
            log = (project.workspace / run.log).read_text()
            is_due = "update 100:" in log and run.pid not in victims and len(victims) < 2
            if is_due and node_of(run.pid, three_nodes) in three_nodes.worker_nodes:
                os.kill(run.pid, signal.SIGSTOP)
                victims.append(run.pid)
        return len(victims) == 2

    wait_for(freeze_checkpointed)
    three_nodes.remove_node(node_of(victims[0], three_nodes), allow_graceful=False)
    for victim in victims:
        with suppress(ProcessLookupError):  # it went with its node
            os.kill(victim, signal.SIGKILL)
    errors = launch.communicate(timeout=900)[1]
    assert launch.returncode == 0, errors
    assert errors.count("its worker was lost") == 2
    assert project.logs().count("continuing from the checkpoint") == 2
    assert (project.outcome(), project.weights()) == (undisturbed.outcome(), undisturbed.weights())
