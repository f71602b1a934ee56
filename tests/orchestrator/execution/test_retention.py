"""What a workspace keeps, frees and reuses."""

import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

from results_store.storage.checkpoints import Checkpoints
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch
from tests.support.in_process import prepared
from tests.support.project import Project

EXPERIMENTS = """\
experiments:
  parent: {kind: bilingual, languages: [gu], grid: {vocab: [100]}, train: {max_updates: 60, validate_every: 25}}
  child: {kind: fewshot, parent: parent, languages: [hi], grid: {examples: [0]}}
"""
LONGER = "experiments.parent.train.max_updates=110"
NOWHERE, OLD, NEW = "0" * 32, "0000000000001-000000", "0000000000002-000000"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, EXPERIMENTS)


def files(project, pattern):
    return list(project.workspace.glob(pattern))


def test_a_trial_that_never_reached_its_cap_serves_a_higher_one(project):
    project.work(idle := "train={lr: 1e-9, patience: 1}")
    assert set(project.states("--set", idle, "--set", LONGER).values()) == {"done"}
    assert not files(project, "checkpoint/*/*/*/*")


def test_a_trial_that_stopped_before_its_cool_down_serves_every_cap_whose_cool_down_is_later(project):
    project.work(idle := "train={lr: 1e-9, patience: 1, warmup: 1, schedule: cooldown}", LONGER)
    assert project.rows()[0]["updates"] == 50
    caps = (f"--set=experiments.parent.train.max_updates={cap}" for cap in (83, 84, 500))
    assert [set(project.states("--set", idle, cap).values()) for cap in caps] == [{"pending"}, {"done"}, {"done"}]


def test_a_resumable_trial_continues_to_where_a_longer_one_ends(project, tmp_path):
    project.work("keep=resumable")
    project.run("gc")
    assert "continues from update" in project.run("plan", "grid.yaml", "--set", LONGER).stdout
    project.work(LONGER)
    assert "continuing from the checkpoint" in project.run("logs", "parent", "--grid=grid.yaml", "--set", LONGER).stdout
    fresh = Project(tmp_path / "fresh", EXPERIMENTS)
    fresh.work(LONGER)
    assert project.outcome() == fresh.outcome()
    assert fresh.weights()[0] in project.weights()


def test_gc_frees_what_nothing_needs_and_spares_a_pending_trials_parent(project):
    project.work("experiments.child=null")
    workspace, rows = Workspace(project.workspace), project.rows()
    keeping_results = prepared(project.folder / "grid.yaml", workspace, ["keep=results"]).study
    record_launch(workspace, keeping_results)
    for name, age in ((OLD, 7 * 3600), (NEW, 0)):
        (part := project.workspace / f"model/{NOWHERE}/{name}/weights.pt").parent.mkdir(parents=True)
        part.write_text("part")
        os.utime(part, (time.time() - age,) * 2)
    before = files(project, "**/*")
    assert "unfinished attempts (1)" in project.run("gc", "--dry-run").stdout
    assert files(project, "**/*") == before
    project.run("gc")
    assert [path.name for path in files(project, f"model/{NOWHERE}/*")] == [NEW]
    assert len(files(project, "model/*/*/weights.pt")) == 2

    project.work()
    record_launch(workspace, keeping_results)
    assert "weights (1)" in project.run("gc").stdout
    assert project.rows()[0].items() > rows[0].items()
    assert set(project.states().values()) == {"done"}
    assert "--retrain" in project.run("launch", "grid.yaml", "--set", "decode.beam=3", status=2).stderr


def test_a_plan_says_when_a_touched_file_hides_finished_trials(project):
    project.work()
    assert not project.run("plan", "grid.yaml").stderr
    os.utime(touched := project.folder / "train.gu-en.gu", (0, 0))
    assert f"touched since the last launch: {touched}. " in project.run("plan", "grid.yaml").stderr
    project.prepare()
    assert set(project.states().values()) == {"done"}


def test_a_second_grid_of_the_same_name_leaves_the_first_ones_weights(project, tmp_path):
    project.work()
    (other := tmp_path / "other").mkdir()
    (other / "grid.yaml").write_text("extends: ../grid.yaml\nkeep: results")
    project.run("launch", other / "grid.yaml")
    project.run("gc")
    assert files(project, "model/*/*/weights.pt")
    project.run("launch", "grid.yaml", "--set=keep=results")
    assert not files(project, "model/*/*/weights.pt")


def test_so_does_one_where_the_launches_were_recorded_without_their_files(project):
    workspace, first = Workspace(project.workspace), project.work().study
    shutil.rmtree(project.workspace / "launches")
    for study in (first, project.prepared("keep=results").study):
        record_launch(workspace, replace(study, origin=None))
    project.run("gc")
    assert files(project, "model/*/*/weights.pt")


def test_abandon_frees_what_only_an_earlier_launch_would_need(project):
    workspace, unfinished = Workspace(project.workspace), project.prepared("seeds=5")
    record_launch(workspace, unfinished.study)
    Checkpoints(workspace, workspace.view().recipe(unfinished.trials[0].model)).save(3, b"state")
    project.work("train.max_updates=1")
    assert project.run("gc").stdout == "Freed 0 bytes.\n"
    freed = project.run("gc", "--abandon").stdout
    assert ("checkpoints (1)" in freed, "token ids (1)" in freed) == (True, True)
    assert (files(project, "checkpoint/*/*/*/*"), len(project.rows())) == ([], 2)


def test_what_a_file_manager_leaves_in_every_folder_disturbs_nothing(project):
    project.work("keep=resumable")
    rows = project.rows()
    for folder in [project.workspace, *filter(Path.is_dir, files(project, "**/*"))]:
        (folder / ".DS_Store").write_bytes(b"\0")
        (folder / "notes.txt").write_text("mine")
    assert "token ids" in project.run("gc").stdout
    assert "Ray" not in project.run("launch", "grid.yaml", "--verify").stderr
    assert project.rows() == rows


def test_retrain_makes_dropped_weights_again_and_keeps_the_results(project, cluster):
    project.work("keep=results")
    project.run("gc")
    weights, evaluations, change = (
        project.weights(),
        project.made("evaluation"),
        "--set=experiments.child.decode.beam=3",
    )
    assert not files(project, "model/*/*/weights.pt")
    errors = project.run("launch", "grid.yaml", change, "--retrain", "--address", cluster.address).stderr
    assert "needs a model whose weights were dropped; rebuilding it" in errors
    assert (project.weights(), len(files(project, "model/*/*/weights.pt"))) == (weights, 1)
    assert len(project.made("evaluation") - evaluations) == 2
