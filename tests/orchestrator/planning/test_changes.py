"""What `plan` and `status` say of work that is done, waiting or to be done again."""

import json
from dataclasses import replace

import pytest

from results_store.storage.checkpoints import Checkpoints
from results_store.storage.workspace import Workspace
from results_store.studies.launches import record_launch
from tests.support.project import Project, write_pairs
from tests.support.toy import toy_pairs

EXPERIMENTS = """\
experiments:
  a: {kind: bilingual, languages: [gu], seeds: [1, 2, 3], grid: {vocab: [char]}, train: {max_updates: 4}}
  b: {kind: bilingual, languages: [hi], grid: {vocab: [char]}, train: {max_updates: 4}}
"""
SETS = "{test: {source: test.gu-en.gu, target: test.gu-en.en}, more: {source: more.gu, target: more.en}}"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("changes"), EXPERIMENTS)
    project.plan = project.work()
    return project


def planned(project, *overrides):
    return project.run("plan", "grid.yaml", *(f"--set={each}" for each in overrides)).stdout


def test_a_change_is_held_against_every_launch(project):
    project.work("experiments.a.seeds=1", "experiments.b=null")
    assert "4 were done before this change" in planned(project, "train.lr=1e-3")


def test_a_test_set_that_is_added_is_all_that_is_named(tmp_path):
    both = "experiments: {a: {kind: bilingual, languages: [gu], grid: {vocab: [char], direction: [both]}}}"
    project = Project(tmp_path, both, ["gu"])
    project.work("train.max_updates=2")
    write_pairs(tmp_path / "more", "gu", toy_pairs(20, 7, "gu"))
    sets = f"corpora.gu.test={SETS.replace('more.en', 'more.en, exclude_leaks: false')}"
    assert "(only evaluates: the test set more is new)" in planned(project, "train.max_updates=2", sets)


def test_the_test_set_whose_leaks_restart_a_model_is_named_with_the_way_out(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    write_pairs(project.folder / "more", "gu", toy_pairs(100, language="gu")[50:])
    said = "leaks of corpora.gu.test.more changed; to keep the model, give corpora.gu.test.more `exclude_leaks: false`"
    assert f"comes out the same: the pairs dropped as {said}" in planned(project, f"corpora.gu.test={SETS}")
    project.prepared(f"corpora.gu.test={SETS}")
    assert f"(restarts: the pairs dropped as {said})" in planned(project, f"corpora.gu.test={SETS}")
    assert "restarts" not in planned(project, f"corpora.gu.test={SETS}", "corpora.gu.test.more.exclude_leaks=false")


def test_so_is_another_languages_holdout(project):
    more = "corpora.mr={train: {source: train.hi-en.hi, target: train.hi-en.en}, holdout: {dev: 5, test: 5}}"
    assert planned(project, more).count("leaks of the holdout of mr changed") == 4


def test_a_waiting_checkpoint_is_shown_and_capped_trials_give_an_estimate(project):
    workspace, trial = Workspace(project.workspace), project.prepared(seed := "experiments.b.seeds=7").trials[-1]
    Checkpoints(workspace, workspace.view().recipe(trial.model)).save(3, b"state")
    text = planned(project, seed)
    assert f"pending  {trial.name}  (continues from update 3)" in text
    assert ("as those like them did" in text, "none like them" in text, "were done" in text) == (True, False, False)
    trials = json.loads(project.run("plan", "grid.yaml", "--set", seed, "--json").stdout)["trials"]
    assert [each["checkpoint"] for each in trials] == [None, None, None, 3]


def test_status_keeps_to_what_the_launch_was_confined_to(project):
    project.run("launch", "grid.yaml", "--set=experiments.b.seeds=9", "--only=a")
    text = project.run("status", "--watch").stdout
    assert text.splitlines() == ["grid: 3 done", "--only a leaves out 1 more trials."]
    assert json.loads(project.run("status", "--json").stdout)["seconds_left"] is None
    assert "grid: 1 pending" in project.run("status", "--only=b").stdout
    assert 'no experiment "c"' in project.run("status", "--only=c", status=2).stderr
    record_launch(Workspace(project.workspace), replace(project.plan.study, only=()))
    assert project.run("status").stdout == "grid: 4 done\n"
