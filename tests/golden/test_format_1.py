"""A workspace as a release wrote it. If a test here fails, mend the code: never write these files anew."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from benchmarks.support.without_ray import prepared
from orchestrator.grid.document import GridDocument, read_grid
from orchestrator.planning.plan import make_plan
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch
from tests.support.project import CASES, Project

GOLDEN = json.loads(Path(__file__).with_name("format-1.json").read_text())


@pytest.fixture
def released(tmp_path):
    project = Project(tmp_path, languages=())
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return project


def test_it_opens_whole_and_retrains_nothing(released):
    assert [row["bleu"] for row in released.rows()] == GOLDEN["bleu"]
    assert "Does multilinguality help?" in released.run("report").stdout
    made = {*released.workspace.glob("*/*/*/manifest.json")}
    assert "Ray" not in released.run("launch", "grid.yaml", "--verify").stderr
    assert {*released.workspace.glob("*/*/*/manifest.json")} == made
    translated = released.run("translate", "together", text=(released.folder / "test.gu-en.gu").read_text())
    assert translated.stdout == Path(released.rows()[1]["hypotheses"]).read_text()


def test_data_that_is_prepared_again_leads_to_the_same_fingerprints(released):
    for kind in ("staged", "corpus", "words", "vocabulary", "token_ids"):
        shutil.rmtree(released.workspace / kind)
    trials = prepared(released.folder / "grid.yaml", workspace := Workspace(released.workspace)).trials
    view = workspace.view()
    assert {trial.name: [*map(view.fingerprint, trial.result_steps())] for trial in trials} == GOLDEN["fingerprints"]


def test_a_launch_that_mislabelled_its_children_opens_with_the_names_that_they_have_now(tmp_path):
    (tmp_path / "launches").mkdir()
    shutil.copy(Path(__file__).with_name("format-1-children.json"), tmp_path / "launches/1.json")
    study = last_launch(Workspace(tmp_path))
    planned = make_plan(GridDocument("grid", dict(study.grid), {(): "grid"}), lambda source: []).trials
    assert [(each.name, each.parent) for each in study.trials] == [(each.name, each.parent) for each in planned]
    assert len({trial.name for trial in study.trials}) == 10


def test_the_later_keys_keep_their_identities():
    keys = ["bleu.normalise=true", "metrics={name: a, metric: chrf, lowercase: true}", "clean.max_ratio=3"]
    keys.append("corpora.en.train.skip_invalid=true")
    study = make_plan(read_grid(str(CASES / "target-zh/grid.yaml"), keys), lambda source: []).study
    (trial,), train = study.trials, study.corpora[0]
    assert [trial.model.settings()[key] for key in ("bleu", "target")] == [{"tokenize": "zh", "normalise": True}, "zh"]
    assert [step.settings() for step in trial.scorings(["bleu", "a"])[:2]] == [
        {"metric": "bleu", "tokenize": "zh", "normalise": "zh"},
        {"metric": "chrf", "lowercase": True},
    ]
    assert train.cleaned.settings()["words"] == "estimated"
    assert train.sources["train.en"].settings() == {"files": [], "skip_invalid": True, "split": "train"}
