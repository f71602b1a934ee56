"""A shared task from its start to its end: dev sets alone, then a blind set, and at last its references."""

import json
import shutil
from pathlib import Path

import pytest

import lexgrid
from tests.support.project import Project, write_pairs
from tests.support.toy import toy_pairs
from trainables.decoding.engine_translator import EngineTranslator

EXPERIMENTS = """\
seeds: [2, 1]
metrics: [chrf, bleu]
experiments:
  base: {kind: bilingual, languages: [gu], grid: {vocab: [100], direction: [from-en], train.max_updates: [2, 60]}}
  copy: {kind: copy, languages: [gu], direction: both}
  theirs: {kind: outputs, direction: from-en, files: {gu: {dev: dev.gu-en.gu}}}
"""
TEST = "    test: {source: test.gu-en.gu, target: test.gu-en.en}\n"
BLIND = "corpora.gu.test={target: FOLDER/contest.en}"
REFERENCES = "corpora.gu.test={target: FOLDER/contest.en, source: FOLDER/contest.gu}"
SOURCES = [target for _, target in toy_pairs(60, language="gu")[20:]]
SOURCES[0] = SOURCES[7] = SOURCES[-1] = ""


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("task"), EXPERIMENTS, ("gu",))
    grid = project.folder / "grid.yaml"
    grid.write_text(grid.read_text().replace(TEST, ""))
    references = [source for source, _ in toy_pairs(60, language="gu")[20:]]
    references[3] = ""
    write_pairs(project.folder / "contest", "gu", [*zip(references, SOURCES, strict=True)])
    project.work()
    return project


def copy_of(project, folder):
    copy = Project(folder, languages=())
    shutil.copytree(project.folder, folder, dirs_exist_ok=True)
    return copy


def placed(project, change):
    return change.replace("FOLDER", str(project.folder))


@pytest.fixture(scope="module")
def blind(before, tmp_path_factory):
    project = copy_of(before, tmp_path_factory.mktemp("blind"))
    project.work(placed(project, BLIND))
    return project


@pytest.fixture(scope="module")
def after(blind, tmp_path_factory):
    project = copy_of(blind, tmp_path_factory.mktemp("after"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(EngineTranslator, "translate")  # so a launch that translates anything fails
        project.work(placed(project, REFERENCES))
    return project


def lines(path):
    return path.read_text().split("\n")[:-1]


def test_dev_sets_alone_are_reported_as_dev_scores(before):
    rows = before.rows()
    assert {(row["experiment"], row["test_set"]) for row in rows} == {
        (each, "dev") for each in ("base", "copy", "theirs")
    }
    assert all(row["chrf"] == row["dev_chrf"] for row in rows)
    for command in ("plan grid.yaml", "status", "results", "report", "report --format=latex", "compare base copy"):
        said = before.run(*command.split())
        assert "dev scores" in " ".join((said.stdout + said.stderr).split()), command
        assert "compared on test" not in " ".join(said.stdout.split())
    assert before.run("translate", "base,train.max_updates=60,seed=1", text=f"{SOURCES[1]}\n").stdout.strip()


def test_best_and_halving_choose_without_a_test_set(before, tmp_path):
    project = copy_of(before, tmp_path)
    more = "{kind: fewshot, parent: base, best: 1, languages: [gu], grid: {examples: [50], train.lr: [1e-9, 1e-2]}, train: {max_updates: 4, warmup: 1, validate_every: 2}, halving: {first: 2}}"  # noqa: E501
    project.work(f"experiments.more={more}")
    assert len([row for row in project.rows() if row["experiment"] == "more"]) == 2
    assert {"more/best", "more/halving"} <= {table["name"] for table in project.tables()}


def test_a_later_set_trains_nothing_and_translates_only_itself(before, blind, after):
    def names(project, kind):
        return {path.relative_to(project.workspace) for path in project.made(kind)}

    assert names(before, "model") == names(blind, "model") == names(after, "model")
    new = [
        json.loads((blind.workspace / each).read_text())
        for each in names(blind, "evaluation") - names(before, "evaluation")
    ]
    assert {each["facts"]["sentences"] for each in new} == {len(SOURCES)}
    assert {row["test_set"] for row in after.rows() if row["experiment"] == "base"} == {"test"}


def test_a_blind_set_that_shares_a_training_sentence_restarts_the_model(before, tmp_path):
    project = copy_of(before, tmp_path)
    (tmp_path / "contest.en").write_text("\n".join([*SOURCES, lines(tmp_path / "train.gu-en.en")[0]]))
    project.prepared(change := placed(project, BLIND))
    said = project.run("plan", "grid.yaml", f"--set={change}").stdout
    assert "restarts: the pairs dropped as leaks of corpora.gu.test changed" in said
    assert "`exclude_leaks: false`" in said


def test_a_blind_set_has_no_score(before, blind):
    assert [row["chrf"] for row in blind.rows()] == [row["chrf"] for row in before.rows()]
    assert blind.tables() == before.tables()
    assert blind.digests("score") == before.digests("score")
    assert "is a blind set" in blind.run("compare", "base,test_set=test", "copy", status=2).stderr


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ("tables.t.rows.a=base,test", 2, '"test" is a blind set'),
        ("experiments.theirs.files.gu.test=x.txt", 2, '"test" is a blind set'),
        ("corpora.gu.dev.source=null", 2, "only a test set may have one side"),
        ("corpora.gu.train.target=null", 2, "only a test set may have one side"),
        ("corpora.gu.dev=null", 2, "dev is missing"),
        ("corpora.gu.test.target=[a, b]", 2, "is blind, and has one file"),
        ("corpora.gu.test={other: {source: contest.gu}}", 0, 'no model translates the blind set "other" of gu'),
    ],
)
def test_a_misplaced_blind_set_does_not_pass(blind, change, status, message):
    changes = f"--set={placed(blind, BLIND)}", f"--set={change}"
    assert message in blind.run("plan", "grid.yaml", *changes, status=status).stderr


@pytest.mark.parametrize(("file", "message"), [("contest.gu", "is in the script Gujr"), ("blank", "blank throughout")])
def test_a_blind_set_is_vetted(before, tmp_path, file, message):
    project = copy_of(before, tmp_path)
    (tmp_path / "blank").write_text("\n \n")
    with pytest.raises(lexgrid.DataError, match=message):
        project.staged(f"corpora.gu.test={{target: {tmp_path / file}}}")


def test_outputs_are_of_the_first_seed_of_the_best_setting_line_for_line(blind, after, tmp_path):
    said = blind.run("outputs", "base", tmp_path).stderr
    written = lines(tmp_path / "test.en-gu.txt")
    assert [bool(line) for line in written] == [bool(line) for line in SOURCES]
    assert "train.max_updates=60/seed=2, the first of 2 seeds of the best of 2 settings" in said
    scored = {row["seed"]: lines(Path(row["hypotheses"])) for row in after.rows() if row["train.max_updates"] == 60}
    assert written == scored[2] != scored[1]
    (path,) = lexgrid.outputs("base,seed=1", tmp_path, name="{language}.1", workspace=after.workspace)
    assert (path.name, lines(path)) == ("gu.1", scored[1])


def test_outputs_of_a_copy_and_of_a_study_without_test_sets(before, blind, tmp_path):
    assert "no test set for gu→en" in blind.run("outputs", "copy", tmp_path).stderr
    assert lines(tmp_path / "test.en-gu.txt") == SOURCES
    assert "translates the dev set" in before.run("outputs", "theirs", tmp_path).stderr
    assert lines(tmp_path / "dev.en-gu.txt") == lines(before.folder / "dev.gu-en.gu")


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("{language}.txt", "would both be gu.txt"), ("{lang}", "{lang} stands for nothing"), ("../{target}", "no name")],
)
def test_a_bad_pattern_writes_nothing(after, tmp_path, pattern, message):
    assert message in after.run("outputs", "copy", tmp_path / "out", "--name", pattern, status=2).stderr
    assert not (tmp_path / "out").exists()


def test_outputs_replace_only_their_own_files(blind, tmp_path):
    blind.run("outputs", "copy", tmp_path)
    assert "Replaced the earlier test.en-gu.txt" in blind.run("outputs", "base", tmp_path).stderr
    (file := tmp_path / "test.en-gu.txt").write_text("edited\n")
    assert "was changed" in blind.run("outputs", "copy", tmp_path, status=2).stderr
    assert file.read_text() == "edited\n"


def test_the_dev_report_has_the_dev_scores_and_leaves_the_test_report(before, after, tmp_path):
    dev = lexgrid.report(split="dev", workspace=after.workspace)
    assert dev.tables[0] == before.tables()[0] != after.tables()[0]
    assert (json.loads(dev.as_json())["split"], "tab:dev-summary" in dev.as_latex()) == ("dev", True)
    after.run("report", "--out", tmp_path)
    test_files = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    after.run("report", "--split=dev", "--out", tmp_path)
    assert test_files == {path: path.read_bytes() for path in test_files}
    assert all(path.name.startswith(("dev-", ".")) for path in {*tmp_path.rglob("*.*")} - test_files.keys())
    assert "All scores are on the dev set" in (tmp_path / "dev-methods.md").read_text()
    assert "each choice on dev chrF" in (tmp_path / "figures/dev-effects.tex").read_text()
    again = after.tables("--from", tmp_path / "dev-results.csv", "--metric=chrf")[0]
    assert "on the dev set" in again["caption"]
    assert "dev_chrf" not in json.dumps(again)


def test_a_bundle_gives_the_same_files_and_dev_report(blind, tmp_path):
    blind.run("bundle", bundle := tmp_path / "study.tar.xz")
    files = [lexgrid.outputs("base", tmp_path / each.stem, workspace=each)[0] for each in (bundle, blind.workspace)]
    assert lines(files[0]) == lines(files[1])
    assert blind.tables("--split=dev", "--workspace", bundle)[0] == blind.tables()[0]
