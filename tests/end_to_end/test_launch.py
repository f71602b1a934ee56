import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import Project, live_runs, make_way, wait_for, write_pairs
from tests.support.toy import toy_pairs, written_pairs


def test_a_launch_trains_and_ends_with_one_screen(undisturbed):
    assert "Ray dashboard: http://127.0.0.1:" in undisturbed.launch.stderr
    progress, ending = undisturbed.launch.stderr.split("\n\n", 1)
    assert progress.count(": started") == progress.count("/3 done)") == 3
    assert progress.splitlines().count("preparing the data") == 1
    assert ending.endswith("\n  lexgrid report grid.yaml --out report\n")
    assert len((undisturbed.launch.stdout + ending).splitlines()) < 24
    assert f"{undisturbed.rows()[0]['bleu']:.2f}" in undisturbed.launch.stdout
    rows = undisturbed.rows()
    assert [row["language"] for row in rows] == ["gu", "gu", "hi", "gu", "hi"]
    assert max(row["bleu"] for row in rows) > 15
    for row in rows:
        assert re.search(rf"{re.escape(row['trial'])}: BLEU .*{row['bleu']:.2f} for {row['language']}", progress)
        assert (row["updates"], row["precision"]) == (150, "fp32")


def test_the_sacrebleu_command_gives_each_stored_score(undisturbed):
    for row in undisturbed.rows():
        references = undisturbed.folder / f"test.{row['language']}-en.en"
        command = [sys.executable, "-m", "sacrebleu", references, "-i", row["hypotheses"], "-m", "bleu", "chrf"]
        bleu, chrf = json.loads(subprocess.check_output([*command, "-w", "6"]))
        assert (bleu["score"], chrf["score"]) == pytest.approx((row["bleu"], row["chrf"]), abs=1e-6)
        assert bleu["signature"] == row["signature"]


@pytest.mark.parametrize("command", [["--help"], ["plan", "grid.yaml"], ["report"], ["launch", "grid.yaml"]])
def test_finished_work_needs_neither_torch_nor_ray(undisturbed, command):
    report = undisturbed.run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "ray", "fairseq"}


def test_a_new_seed_trains_only_the_new_trials(launched, cluster):
    models, ids = launched.made("model"), launched.made("token_ids")
    launched.run("launch", "grid.yaml", "--set", "experiments.alone.seeds=[1, 2]", "--address", cluster.address)
    assert len(launched.made("model") - models) == 1
    assert launched.made("token_ids") == ids
    first, second = (row["bleu"] for row in launched.rows() if row["experiment"] == "alone")
    assert f"{(first + second) / 2:.2f} ± {abs(first - second) / 2**0.5:.2f}" in launched.run("report").stdout


def test_a_new_beam_or_test_set_trains_nothing(launched, cluster):
    models, evaluations = launched.made("model"), launched.made("evaluation")
    write_pairs(launched.folder / "more", "gu", toy_pairs(100, language="gu")[50:])  # 40 of them are training pairs
    sets = "{test: {source: test.gu-en.gu, target: test.gu-en.en}, more: {source: more.gu, target: more.en, exclude_leaks: false}}"  # noqa: E501
    changes = ["--set", "decode.beam=3", "--set", f"corpora.gu.test={sets}", "--only", "alone"]
    tables = launched.run("launch", "grid.yaml", *changes, "--address", cluster.address).stdout
    assert launched.made("model") == models
    assert len(launched.made("evaluation") - evaluations) == 3
    assert "40 of 50 gu with gu" in " ".join(tables.split())


def test_a_new_metric_needs_only_stored_text(launched):
    evaluations = launched.made("evaluation")
    for path in [*launched.folder.glob("*-en.*"), *launched.workspace.glob("model/*/*/weights.pt")]:
        path.unlink()
    done = launched.run("launch", "grid.yaml", "--set", "metrics=[chrf++]")
    assert "chrF++" in done.stdout
    assert "Ray" not in done.stderr
    assert launched.made("evaluation") == evaluations


def test_a_grid_runs_on_two_nodes_with_logical_gpus(undisturbed, cluster, tmp_path):
    project = Project(tmp_path)
    project.run("launch", "grid.yaml", "--set", "resources.gpu=1", "--address", cluster.address)
    assert project.outcome() == undisturbed.outcome()
    assert project.weights() == undisturbed.weights()


def test_text_is_made_while_endless_trials_hold_every_core(cluster, tmp_path):
    experiments = """\
seeds: [1, 2, 3]
experiments:
  endless: {kind: bilingual, languages: [gu], grid: {vocab: [100]}, train: {max_updates: 1m, validate_every: 1m}}
"""
    Project(tmp_path, experiments).prepare()
    project = Project(tmp_path, experiments + "  late: {kind: bilingual, languages: [hi], grid: {vocab: [100]}}\n")
    launch = project.start("launch", "grid.yaml", "--address", cluster.address)
    make_way(*wait_for(lambda: len(runs := live_runs(project)) == 2 and runs))
    wait_for(lambda: len(project.made("token_ids")) == 2)
    assert {run.trial.partition("/")[0] for run in live_runs(project)} == {"endless"}
    launch.terminate()
    launch.communicate(timeout=120)


def test_a_failed_trial_does_not_stop_the_others(launched, cluster):
    changes = ["--set", "experiments.alone.grid.train.lr=[1e30, 2e-2]"]
    done = launched.run("launch", "grid.yaml", *changes, "--address", cluster.address, status=1)
    assert "the loss diverged" in done.stderr
    assert "the loss diverged" in Path(done.stderr.split("log: ")[1].split()[0]).read_text()
    assert done.stderr.count("lr=1e+30/seed=1: started") == 1
    assert list(launched.states(*changes).values()) == ["failed", "done", "done", "done"]
    assert "1 of 4 trials have no score" in done.stdout
    assert "(0/1)" in launched.run("report").stdout


def test_prepare_counts_what_it_drops_and_keeps_the_order(tmp_path, cluster):
    project, pairs = Project(tmp_path), toy_pairs(660, language="gu")
    write_pairs(tmp_path / "train.gu-en", "gu", [*pairs[55:], pairs[60], ("", "ant")])
    prepared = json.loads(project.run("prepare", "grid.yaml", "--json", "--address", cluster.address).stdout)
    train = prepared["corpora"]["gu"]["train"]
    assert (train["read"], train["kept"]) == (607, 600)
    assert train["dropped"] == {"empty": 1, "leaked": 5, "duplicate": 1}
    assert written_pairs(Path(train["shards"]["original"])) == pairs[60:]
    assert written_pairs(Path(train["shards"]["devanagari"]))[0][0][0] in "कपफदमनजघरवतस"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("clean.max_words=2", "cleaning leaves no training pair for gu (600 too_long)"),
        ("experiments.alone.grid.vocab=32k", "cannot give a vocabulary of 32000; choose from "),
        ("resources.cpu=64", "needs 64 CPUs and 0 GPUs, but the nodes have 1 CPUs and 1 GPUs"),
    ],
)
def test_what_only_the_cluster_finds_is_refused_before_training(tmp_path, cluster, change, message):
    project = Project(tmp_path)
    done = project.run("launch", "grid.yaml", "--only=alone", "--set", change, "--address", cluster.address, status=2)
    assert message in done.stderr
    assert not (project.workspace / "logs").exists()
