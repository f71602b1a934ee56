"""Workspaces and a bundle as releases wrote them. If a test here fails, mend the code: never write these files anew."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from orchestrator.data.corpus_steps import Unvetted
from orchestrator.data.plan import DataPlan
from orchestrator.grid.document import GridDocument, read_grid
from orchestrator.planning.data_summary import all_data
from orchestrator.planning.plan import make_plan
from results_store.storage.source_memory import SourceMemory
from results_store.storage.workspace import Workspace
from results_store.studies.launches import last_launch
from tests.support.in_process import prepared, staged
from tests.support.project import CASES, Project

GOLDEN = json.loads(Path(__file__).with_name("format-1.json").read_text())


def unpacked(name, folder):
    project = Project(folder, languages=())
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return project


@pytest.fixture
def released(tmp_path):
    return unpacked("format-1", tmp_path)


def changes(project):
    """Of the trials that are not done or skipped, once the files have been read at their new place."""
    staged(project.folder / "grid.yaml", Workspace(project.workspace), wanted=all_data)
    trials = json.loads(project.run("plan", "grid.yaml", "--json").stdout)["trials"]
    return {each["name"].partition("/script")[0]: each["change"] for each in trials if each["state"] == "pending"}


def test_it_opens_whole_and_retrains_only_what_saw_held_out_sentences(released):
    assert [row["bleu"] for row in released.rows()] == GOLDEN["bleu"]
    assert "Does multilinguality help?" in released.run("report").stdout
    translated = released.run("translate", "together", text=(released.folder / "test.gu-en.gu").read_text())
    assert translated.stdout == Path(released.rows()[1]["hypotheses"]).read_text()
    found = changes(released)  # train.gu-en.en has a line of test.hi-en.en, and train.hi-en.en one of dev.mr-en.en
    assert "1 of gu's training pairs were in the dev or test sets of another language" in found.pop("together/gu+hi")
    assert found == dict.fromkeys(["transfer/mr", "switching/hi", "embeddings/gu+hi"], "restarts, after its parent")
    made = released.made("model") | released.made("evaluation")
    assert "Ray" not in released.run("launch", "grid.yaml", "--verify", "--only=alone").stderr
    assert released.made("model") | released.made("evaluation") == made


def test_the_second_releases_workspace_and_bundle_give_its_scores(tmp_path):
    project, scores = unpacked("a18a0d1", tmp_path), json.loads(Path(__file__).with_name("a18a0d1.json").read_text())
    for place in (project.workspace, tmp_path / "bundle.tar.xz"):
        rows = project.rows("--workspace", place)
        assert {row["trial"]: {key: row[key] for key in ("bleu", "chrf", "mine")} for row in rows} == scores
        assert "stopped at 5" in project.run("report", "--workspace", place).stdout
    assert "under earlier rules on leaks and spelling" in project.run("report").stderr
    assert "The weights of 3 trials were chosen by a dev BLEU under 1" in " ".join(project.tables()[0]["notes"])


def test_its_translations_are_respelt_without_weights_and_plan_names_the_leaks(tmp_path):
    project = unpacked("a18a0d1", tmp_path)
    models, found = project.made("model"), changes(project)
    assert list(found) == ["leaky/hi", "leaky/mr"]
    assert "3 of hi's training pairs were in its dev or test sets but for case, spacing" in found["leaky/hi"]
    assert found["leaky/mr"] == "restarts: the dev set changed; 4 of mr's dev pairs were in a test set"
    assert not [*project.workspace.glob("model/*/*/weights.pt")]
    assert "Ray" not in project.run("launch", "grid.yaml", "--set=experiments.leaky=null").stderr
    scores = {row["experiment"]: (round(row["bleu"], 2), row["mine"] is not None) for row in project.rows()}
    assert scores == {"curly": (100, False), "search": (0, True), "other": (88.92, True)}
    assert (project.made("model"), project.run("report").stderr) == (models, "")


@pytest.mark.parametrize("are_files_gone", [False, True])
def test_varieties_keep_their_models_under_their_own_codes_and_only_flawed_data_retrains(tmp_path, are_files_gone):
    project = unpacked("a18a0d1-varieties", tmp_path)
    assert [row["language"] for row in project.rows()][:3] == ["pt", "fa", "gu"]
    for path in tmp_path.glob("*-en.*"):
        SourceMemory(Workspace(project.workspace)).learn(str(path), path)
        if are_files_gone:
            path.unlink()
    sound, flawed = json.loads(project.run("plan", "grid.yaml", "--json").stdout)["trials"]
    assert (sound["name"].split("/")[1], sound["state"]) == ("pt_BR+prs+gu", "done")
    assert "its flawed pairs are now dropped (3 missing)" in flawed["change"]
    models = project.made("model")
    project.work()
    assert len(project.made("model") - models) == 1
    assert project.run("translate", "sound", "--into=prs", text="ant bee\n").stdout.count("\n") == 1


def test_data_that_is_prepared_again_leads_to_the_same_fingerprints_but_for_its_leaks(released, monkeypatch):
    monkeypatch.setattr(DataPlan, "apart", lambda self, corpus, others: corpus)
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
    assert Unvetted(train.sources["train.en"]).settings() == {"files": [], "skip_invalid": True, "split": "train"}
