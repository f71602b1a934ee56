"""Tokenised training text, from the grid to the report."""

import json

from orchestrator.data.step import shards
from orchestrator.planning.data_summary import all_data, all_splits, summary_as_json
from preprocess.corpus.shards import read_all
from results_store.storage.workspace import Workspace
from tests.support.in_process import prepared
from tests.support.project import Project, taught_project

ALONE = "experiments:\n  alone: {kind: bilingual, languages: [gu], grid: {vocab: [100]}, train: {max_updates: 1}}\n"
OFF = "clean.detokenise=false"


def ending(project, end, *names):
    for name in names:
        path = project.folder / name
        path.write_text(path.read_text().replace("\n", f"{end}\n"))
    return project


def endings(project):
    """By training corpus and side, the ways that its clean lines end."""
    plan = prepared(project.folder / "grid.yaml", workspace := Workspace(project.workspace), wanted=all_data)
    splits = (split for split in all_splits(plan) if split.name in ("train", "monolingual"))
    tables = {(each.language, each.name): read_all(shards(workspace.view().get(each.cleaned))) for each in splits}
    found = {
        " ".join([*key, side]): {line.endswith(" .") for line in table[side].to_pylist()}
        for key, table in tables.items()
        for side in table.column_names
    }
    return {name for name, own in found.items() if True in own}, summary_as_json(plan, workspace.view())


def test_each_side_follows_its_own_dev_set_and_never_the_test_set(tmp_path):
    project = taught_project(tmp_path, texts=("en", "gu"))
    ending(project, " .", "train.gu-en.gu", "train.gu-en.en", "mono.en", "mono.gu", "dev.gu-en.gu", "test.gu-en.en")
    tokenised, summary = endings(ending(project, ".", "dev.gu-en.en"))
    assert tokenised == {"gu train source", "gu monolingual source"}
    assert summary["corpora"]["gu"]["train"]["sources"]["train.gu-en.gu"]["detokenised"] == {"en": 600}
    assert summary["monolingual"]["en"]["detokenised"] == {"en": 300}


def test_a_corpus_without_a_dev_set_stays_tokenised_only_if_the_references_are(tmp_path):
    project = ending(Project(tmp_path, ALONE), " .", "train.hi-en.hi", "train.hi-en.en")
    grid = project.folder / "grid.yaml"
    grid.write_text("".join(line for line in grid.open() if "dev.hi" not in line and "test.hi" not in line))
    assert endings(project)[0] == set()
    assert endings(ending(project, " .", "dev.gu-en.en"))[0] == {"hi train source", "hi train target"}


def test_models_of_plain_text_stand_when_the_key_comes_on(tmp_path):
    project = taught_project(tmp_path)
    project.work(OFF, "train.max_updates=2")
    assert set(project.states("--set=train.max_updates=2").values()) == {"done"}


def test_plan_says_why_a_model_of_tokenised_text_restarts_and_the_report_what_was_done(tmp_path):
    project = ending(Project(tmp_path, ALONE, ["gu"]), " .", "train.gu-en.en")
    project.work(OFF)
    (trial,) = json.loads(project.run("plan", "grid.yaml", "--json").stdout)["trials"]
    assert trial["change"].endswith(
        ": clean.detokenise changed; 600 lines of gu's training pairs were tokenised; to keep the model, set "
        "clean.detokenise: false"
    )
    project.work()
    project.run("report", "--out=out")
    assert "detokenised 600 lines in en" in (tmp_path / "out/index.html").read_text()
    assert "that changes 600 lines in English" in (tmp_path / "out/methods.md").read_text()
