import json

from tests.support.project import Project, wait_for

EXPERIMENTS = """\
experiments:
  parents: {kind: bilingual, languages: [gu], grid: {vocab: [100], train.lr: [1e-2, 1e30]}}
  child: {kind: fewshot, parent: parents, languages: [hi], grid: {examples: [50]}, train: {max_updates: 5}}
"""


def test_a_failed_parent_blocks_only_its_own_descendants(tmp_path, cluster):
    project = Project(tmp_path, EXPERIMENTS).prepare()
    done = project.run("launch", "grid.yaml", "--address", cluster.address, status=1)
    assert list(project.states().values()) == ["done", "failed", "done", "blocked"]
    assert "blocked: its parent" in done.stderr
    assert "failed: the loss diverged" in project.run("status", env={"COLUMNS": "300"}).stdout


def test_a_child_waits_for_no_parent_but_its_own(tmp_path, cluster):
    project = Project(tmp_path, EXPERIMENTS).prepare()
    endless = "experiments.parents.grid={train.lr: [1e-2], train.max_updates: [5, 1m], train.patience: [1000000]}"
    launch = project.start("launch", "grid.yaml", "--set", endless, "--address", cluster.address)
    try:
        wait_for(lambda: len(project.made("model")) == 2)
        status = json.loads(project.run("status", "--json").stdout)
        assert status["trials"][1]["state"] == "running"
        assert status["seconds_left"] > 0
    finally:
        launch.terminate()
        launch.communicate()


def test_more_examples_than_exist_is_refused_before_training(tmp_path, cluster):
    project, many = Project(tmp_path, EXPERIMENTS).prepare(), "experiments.child.grid.examples=[1k]"
    assert "600" in project.run("launch", "grid.yaml", "--set", many, "--address", cluster.address, status=2).stderr
    assert not project.made("model")
