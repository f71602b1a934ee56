"""Other systems' translations, and TER."""

import json
from pathlib import Path

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, TER

import lexgrid
from results_store.analysis.bootstrap import corpus_scores
from results_store.scoring.registry import METRIC_BY_NAME
from results_store.scoring.scorer import BleuSettings, Scorer
from tests.support.project import Project


def lines(path):
    return Path(path).read_text().split("\n")[:-1]


def test_outputs_are_scored_like_any_trial_and_need_no_ray(extended):
    rows = {row["trial"]: row for row in extended.rows() if row["kind"] == "outputs"}
    assert list(rows) == ["theirs/gu", "theirs/hi", "poor/gu", "poor/hi", "back/hi/direction=from-en"]
    assert [(row["ter"], row["dev_bleu"] is None) for row in rows.values() if row["experiment"] != "poor"] == [
        (0, True),
        (0, False),
        (0, True),
    ]
    poor = rows["poor/hi"]
    hypotheses, references = lines(poor["hypotheses"]), [lines(poor["references"])]
    assert (len(hypotheses), hypotheses[2], hypotheses[0][0].isalpha()) == (40, "", True)
    assert (poor["bleu"], poor["ter"]) == tuple(
        each.corpus_score(hypotheses, references).score for each in (BLEU(), TER())
    )
    assert (poor["seed"], poor["updates"], poor["device"]) == (None, 0, None)
    assert list(poor)[-4:] == ["ter", "ter_signature", "dev_chrf", "dev_ter"]
    assert "Ray" not in extended.launch.stderr
    states = extended.states()
    assert states["poor/gu"] == "done"
    assert f"{len(states)} trials: {len(states)} done" in extended.launch.stderr


def test_a_file_has_no_seed_that_could_undo_a_difference(extended):
    (found,) = lexgrid.compare("theirs,gu", "poor", metric="ter", workspace=extended.workspace).comparisons
    assert (found["difference"] < 0, found["better"], found["seed_variance_known"]) == (True, True, True)
    assert "a significant gain for theirs/gu over poor" in found["sentence"]


def test_ter_chooses_the_setting_with_the_fewest_edits(extended):
    by_bleu, by_ter = (
        lexgrid.compare("together,hi", "poor", metric=metric, workspace=extended.workspace).comparisons[0]["first"]
        for metric in ("bleu", "ter")
    )
    assert by_ter["vocab"] == by_bleu["vocab"] == "120"


@pytest.mark.parametrize(("target", "options"), [("en", {}), ("zh", {"normalized": True, "asian_support": True})])
def test_ter_is_sacrebleus_with_several_references_and_for_chinese(target, options):
    hypotheses, references = (
        ["The cat sat", "", "猫坐在垫子上"],
        [["the cat sat down", "a", "猫坐在椅子上"], ["cat", "b c", "猫"]],
    )
    record, statistics = Scorer.of("ter", BleuSettings(), target).measure(hypotheses, references)
    expected = TER(**options).corpus_score(hypotheses, references).score
    assert [record.score, *corpus_scores(METRIC_BY_NAME["ter"], statistics.sum(0, keepdims=True))] == pytest.approx(
        [expected] * 2
    )
    assert np.any(statistics % 1)


def test_a_file_of_the_wrong_length_is_refused_with_both_counts_and_an_edit_is_noticed(copied):
    copied.run("launch", "grid.yaml")
    (file := copied.folder / "poor.gu.txt").write_text("ant\n" * 39)
    assert f"from before {file} changed" in copied.run("results").stderr
    with pytest.raises(
        lexgrid.DataError, match=r"grid.yaml:8: .*poor.gu.txt has 39 lines, and gu test has 40 sentences"
    ):
        copied.prepared()
    file.write_text("ant\n" * 40)
    copied.prepared()
    copied.run("gc")
    (row,) = (row for row in copied.rows("grid.yaml") if row["trial"] == "poor/gu")
    assert lines(row["hypotheses"]) == ["ant"] * 40


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("poor.files.ta=x.txt", 'language "ta" has no corpus'),
        ("poor.files.zz9=x.txt", "unknown language"),
        ("poor.files.guj=x.txt", "listed twice"),
        ("poor.files.gu={tset: x.txt}", 'gu has no set "tset"; did you mean "test"'),
        ("poor.direction=both", "a file translates one way"),
        ("poor.train.lr=1", "outputs have no model"),
        ("poor.grid={decode.beam: [1]}", "nothing to vary"),
        ("transfer.parent=poor", '"poor" has no model to start from'),
    ],
)
def test_a_bad_experiment_is_refused(extended, change, message):
    assert message in extended.run("plan", "grid.yaml", f"--set=experiments.{change}", status=2).stderr


def test_outputs_have_no_log_and_no_model(extended):
    assert "has no log" in extended.run("logs", "poor,gu").stderr
    assert "has no model" in extended.run("translate", "poor,gu", status=2).stderr


def test_a_grid_may_have_outputs_alone_with_a_file_for_each_test_set(tmp_path):
    project = Project(tmp_path, "experiments: {a: {kind: outputs, files: {gu: {news: dev.gu-en.en}}}}", ["gu"])
    sets = {
        name: {"source": f"{split}.gu-en.gu", "target": f"{split}.gu-en.en"}
        for name, split in (("web", "test"), ("news", "dev"))
    }
    (tmp_path / "own.yaml").write_text(json.dumps({"extends": "grid.yaml", "corpora": {"gu": {"test": sets}}}))
    (tmp_path / "grid.yaml").rename(tmp_path / "base.yaml")
    (tmp_path / "grid.yaml").write_text((tmp_path / "own.yaml").read_text().replace("grid.yaml", "base.yaml"))
    project.work()
    assert [(row["test_set"], round(row["bleu"])) for row in project.rows()] == [("news", 100)]
    project.run("report", "--out", "out")
    assert "are another system's" in (tmp_path / "out/methods.md").read_text()
    assert (
        "{web: FILE, news: FILE}" in project.run("plan", "grid.yaml", "--set=experiments.a.files.gu=x", status=2).stderr
    )
