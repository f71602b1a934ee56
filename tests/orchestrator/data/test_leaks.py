"""No model learns from a test set, or is chosen by one."""

import json
from dataclasses import replace
from pathlib import Path
from unicodedata import category
from unittest.mock import Mock

import pytest

from orchestrator.planning.data_summary import all_data, summary_as_json
from preprocess.errors import DataError
from results_store.analysis.corpus_counts import kept_apart
from results_store.storage.step import Step
from results_store.storage.workspace import Workspace
from results_store.studies.sentences import corpus_columns
from tests.support.in_process import prepared
from tests.support.project import Project, case, write_pairs
from tests.support.shared import shared_file
from tests.support.toy import toy_pairs

FAMILY = """\
experiments:
  alone: {kind: bilingual, languages: [gu, hi], grid: {vocab: [char]}, train: {max_updates: 1}}
  together: {kind: multilingual, languages: [gu, hi], grid: {vocab: [char]}, train: {max_updates: 1}}
"""
CHILD = "experiments.child={kind: fewshot, parent: alone, where: {language: gu}, languages: [mr], grid: {examples: 0}}"
PAIRS = {language: toy_pairs(660, language=language) for language in ("gu", "hi", "mr")}


def pairs_of(project, step):
    return list(zip(*corpus_columns(Workspace(project.workspace).view().get(step)), strict=True))


def letters(pairs):
    return {"".join(each for each in side if category(each)[0] in "LMNS").lower() for pair in pairs for side in pair}


def dropped(project):
    """The JSON of `lexgrid prepare`."""
    workspace = Workspace(project.workspace)
    plan = prepared(project.folder / "grid.yaml", workspace, wanted=all_data)
    return summary_as_json(plan, workspace.view())


def methods(project):
    project.run("report", "--out", "out")
    return (project.folder / "out/methods.md").read_text()


def test_neither_a_split_off_dev_set_nor_training_has_a_test_pair_in_any_case_or_spacing(tmp_path):
    project = case("leaks", tmp_path)
    for leaks, expected in (("near", 0), ("exact", 2 * 10)):
        (trial,) = project.prepared(f"clean.leaks={leaks}").trials
        tests = [pair for each in trial.evaluations for pair in pairs_of(project, each.held_out)]
        train, dev = (pairs_of(project, step) for step in (trial.model.pairs[0].train, trial.model.pairs[0].dev))
        assert (len(letters(train + dev) & letters(tests)), letters(train) & letters(dev)) == (expected, set())
        assert len(dev) >= 5


def test_pairs_leave_a_dev_set_that_the_test_set_shares_and_are_counted(tmp_path):
    project = case("dev-in-test", tmp_path)
    (trial,) = project.work().trials
    dev, test = (pairs_of(project, step) for step in (trial.model.pairs[0].dev, trial.evaluations[0].held_out))
    assert (len(dev), len(test), set(dev) & set(test)) == (15, 30, set())
    counts = dropped(project)["corpora"]["dyu"]["dev"]
    assert (counts["read"], counts["kept"], counts["dropped"]) == (30, 15, {"leaked": 15})
    assert len(Path(counts["dropped_lines"][0], "000000.txt").read_text().splitlines()) == 15
    assert "left out of the dev set (15 for Dyula)" in methods(project)


def test_a_training_is_refused_where_dev_and_test_are_one_file(tmp_path):
    project = case("dev-in-test", tmp_path)
    same = "--set=corpora.dyu.dev={source: test.dyu, target: test.en}"
    project.prepared(same.removeprefix("--set=").replace(" test.", f" {tmp_path}/test."))
    assert "chooses by the dev set of dyu" in project.run("launch", "grid.yaml", same, status=2).stderr
    assert not project.made("model")


def test_a_language_that_is_only_tested_needs_no_dev_set_unless_best_chooses_by_it(tmp_path):
    project = Project(tmp_path, FAMILY, ["gu", "hi", "mr"])
    write_pairs(tmp_path / "dev.mr-en", "mr", PAIRS["mr"][20:60])
    changes = ("experiments.together=null", "experiments.alone.grid.script=latin", CHILD)
    project.work(*changes)
    assert [row["dev_bleu"] for row in project.rows() if row["language"] == "mr"] == [None]
    project.run("bundle", "all.tar.xz")
    assert project.tables("--workspace=all.tar.xz") == project.tables()
    with pytest.raises(DataError, match="chooses by the dev set of mr"):
        project.work(*changes, "experiments.last={kind: fewshot, parent: child, best: 1, languages: hi}")


def test_another_systems_file_may_translate_the_whole_of_a_dev_set_that_lost_pairs(tmp_path):
    project = case("dev-in-test", tmp_path)
    files = f"{{dyu: {{test: {tmp_path}/test.en, dev: {tmp_path}/dev.en}}}}"
    project.work("experiments.b=null", f"experiments.other={{kind: outputs, files: {files}}}")
    assert round(project.rows()[0]["dev_bleu"]) == 100


@pytest.fixture
def family(tmp_path):
    """Gujarati's training data has two of Hindi's references and one of Marathi's, and its dev set one of Hindi's."""
    project, (gu, hi, mr) = Project(tmp_path, FAMILY, PAIRS), PAIRS.values()
    others = [hi[20][1], hi[21][1].upper() + ".", mr[20][1]]
    write_pairs(tmp_path / "train.gu-en", "gu", gu[60:] + [(f"નવું {n}", line) for n, line in enumerate(others)])
    write_pairs(tmp_path / "dev.gu-en", "gu", [*gu[:20], ("જૂનું", hi[22][1])])
    return project


def sizes(project, plan):
    """Of the first language's training data and dev set, by each trial that trains."""
    first = {each.name.partition("/script")[0]: each.model.pairs[0] for each in plan.trials if each.trains}
    return {
        name: (len(pairs_of(project, pair.train)), len(pairs_of(project, pair.dev))) for name, pair in first.items()
    }


def test_a_model_sees_no_test_reference_of_another_language_that_it_is_tested_on(family):
    assert sizes(family, family.work()) == {"alone/gu": (603, 21), "alone/hi": (600, 20), "together/gu+hi": (601, 20)}
    counts = [(each["experiment"], each["split"], each["dropped"]) for each in dropped(family)["kept_apart"]]
    assert counts == [("together", "dev", {"leaked": 1}), ("together", "train", {"leaked": 2})]
    assert "2 Gujarati training pairs for “together”" in methods(family)
    assert "share a side with pairs" not in family.run("report").stdout


def test_nor_does_its_parent_and_an_unrelated_model_stays(family):
    family.work()
    assert sizes(family, family.prepared(CHILD))["alone/gu"] == (602, 21)
    trials = json.loads(family.run("plan", "grid.yaml", "--json", "--set", CHILD).stdout)["trials"]
    assert [each["state"] for each in trials] == ["pending", "done", "done", "pending"]
    assert "1 of gu's training pairs were in the dev or test sets of another language" in trials[0]["change"]


def test_a_test_set_that_excludes_no_leaks_changes_no_model_and_its_overlap_is_noted(family):
    plan = family.work("corpora.hi.test.exclude_leaks=false")
    assert sizes(family, plan)["together/gu+hi"] == (603, 21)
    assert "a model saw: 2 of 40 hi with gu." in " ".join(family.tables()[0]["notes"])


def test_real_software_messages_have_near_leaks_that_exact_matching_misses(tmp_path):
    project, data = Project(tmp_path, FAMILY, languages=()), shared_file("data/l10n/gu-en")
    source = {"source": f"{data}/train.gu.gz", "target": f"{data}/train.en.gz"}
    corpus = {"train": source, "holdout": {"dev": 500, "test": 1000}}
    changes = (f"corpora.gu={json.dumps(corpus)}", "experiments.together=null", "experiments.alone.languages=gu")
    found = {}
    for leaks in ("exact", "near"):
        (trial,) = project.prepared(*changes, f"clean.leaks={leaks}").trials
        seen = letters(pairs_of(project, trial.model.pairs[0].train))
        held_out = pairs_of(project, trial.evaluations[0].held_out)
        found[leaks] = sum(bool(letters([pair]) & seen) for pair in held_out)
    assert (found["exact"] > 30, found["near"]) == (True, 0)


def test_a_model_is_not_charged_with_the_pairs_that_the_writer_of_its_corpus_lost(family):
    teacher = family.work().trials[-1]
    written = Mock(Step, kind="corpus", settings=dict, inputs=lambda: {"model": teacher.model, "unused": []})
    student = replace(teacher, experiment="student", model=Mock(Step, inputs=lambda: {"train": [written]}))
    counts = kept_apart(Workspace(family.workspace).view(), [teacher, student])
    assert [(each.experiment, each.split) for each in counts] == [("together", "dev"), ("together", "train")]
