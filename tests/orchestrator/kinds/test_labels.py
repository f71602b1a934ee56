"""A trial is what its name and axes say, and only seeds are averaged."""

from dataclasses import replace

import pytest

from orchestrator.errors import UsageError
from orchestrator.grid.document import read_grid
from orchestrator.planning.plan import make_plan
from results_store.analysis.results import collect_results
from results_store.analysis.seed_groups import seed_groups
from results_store.errors import StoreError
from results_store.storage.workspace import Workspace
from tests.support.project import Project

LANGUAGES = ("gu", "hi", "mr", "bn", "ne")
BOTH_SCRIPTS = "a: {kind: multilingual, languages: [hi, ne], grid: {script: [original, devanagari], vocab: [char]}}"


def project_of(folder, *experiments):
    return Project(folder, "experiments:\n" + "".join(f"  {each}\n" for each in experiments), LANGUAGES)


def plan(folder, *experiments):
    return make_plan(read_grid(str(project_of(folder, *experiments).folder / "grid.yaml")), lambda source: [])


def test_an_axis_that_a_child_sets_or_sweeps_is_named_as_its_ancestors(tmp_path):
    *_, setter, sweeper, heir, grandchild = plan(
        tmp_path,
        "a: {kind: bilingual, languages: [gu], grid: {train.lr: [8e-3]}}",
        "sets: {kind: fewshot, parent: a, languages: [mr], train: {lr: 3e-3}}",
        "sweeps: {kind: fewshot, parent: a, languages: [mr], grid: {train.lr: [2e-3]}}",
        "inherits: {kind: fewshot, parent: a, languages: [mr], train: {warmup: 1}}",
        "last: {kind: fewshot, parent: sweeps, languages: [ne], grid: {train.lr: [1e-3]}}",
    ).trials

    def rates(trial):
        return {axis: value for axis, value in trial.axes.items() if axis.endswith("train.lr")}

    assert (rates(setter), setter.model.train.lr) == ({"parent.train.lr": 8e-3}, 3e-3)
    assert rates(sweeper) == {"parent.train.lr": 8e-3, "train.lr": 2e-3}
    assert rates(heir) == {"train.lr": 8e-3}
    assert rates(grandchild) == {"parent.parent.train.lr": 8e-3, "parent.train.lr": 2e-3, "train.lr": 1e-3}


CHAIN = (
    "a: {kind: bilingual, languages: [gu, hi]}",
    "b: {kind: fewshot, parent: a, languages: [mr, bn]}",
    "c: {kind: fewshot, parent: b, languages: [ne]}",
)


def test_each_line_of_descent_has_its_own_name(tmp_path):
    last = plan(tmp_path, *CHAIN).trials[-4:]
    lines = [(trial.axes["parent.parent.languages"], trial.axes["parent.languages"]) for trial in last]
    assert lines == [("gu", "mr"), ("gu", "bn"), ("hi", "mr"), ("hi", "bn")]
    assert len({trial.name for trial in last}) == 4


def test_a_plan_refuses_two_trials_of_one_name(tmp_path, monkeypatch):
    monkeypatch.setattr("orchestrator.kinds.children.child.child_axes", lambda inherited, own, *others: own)
    with pytest.raises(UsageError, match="two trials would be called b/mr/examples=all/seed=1"):
        plan(tmp_path, *CHAIN)


def test_a_table_refuses_to_average_what_is_not_seeds(tmp_path):
    first, second, *_ = collect_results(Workspace(tmp_path).view(), plan(tmp_path, CHAIN[0]).study, ["bleu"])
    with pytest.raises(StoreError, match="cannot be averaged"):
        seed_groups([first, replace(second, direction=first.direction)], "bleu")


def test_the_embeddings_of_two_parents_get_a_table_and_a_figure_each(tmp_path):
    project = project_of(
        tmp_path,
        "a: {kind: bilingual, languages: [gu, hi], grid: {vocab: [char]}}",
        "e: {kind: embeddings, parent: a, scripts: [gujarati, devanagari]}",
    )
    project.work("train.max_updates=2", "corpora.gu.limit=100")
    tables = [table for table in project.tables("--out", "out") if table["name"].endswith("cosines")]
    assert [table["name"].split(",")[0] for table in tables] == ["e/gu", "e/hi"]
    assert all("One seed." in table["notes"] for table in tables)
    assert len(list(tmp_path.glob("out/figures/e-[gh]*-pca.pdf"))) == 2


def test_a_script_that_changes_only_the_childs_language_has_its_arm(tmp_path):
    project = project_of(
        tmp_path, BOTH_SCRIPTS, "b: {kind: fewshot, parent: a, languages: [gu, mr], grid: {examples: 0}}"
    )
    parent, *children = project.work().trials
    arms = [(trial.languages[0], trial.axes["script"], trial.parent) for trial in children]
    assert arms == [("gu", "original", parent.name), ("mr", "original", parent.name), ("gu", "devanagari", parent.name)]
    unknown = {row["script"]: row["unknown_characters"] for row in project.rows() if row["language"] == "gu"}
    assert (unknown, len(project.made("model"))) == ({"original": 1, "devanagari": 0}, 1)
    assert "Does transliteration help? (b)" in project.run("report").stdout


def test_so_does_one_that_changes_only_a_grandchilds(tmp_path):
    trials = plan(
        tmp_path,
        BOTH_SCRIPTS,
        "b: {kind: fewshot, parent: a, languages: [mr]}",
        "c: {kind: fewshot, parent: b, where: {script: devanagari}, languages: [gu]}",
    ).trials
    assert [(trial.experiment, trial.script) for trial in trials[1:]] == [("b", "original"), ("c", "devanagari")]
    assert (trials[2].parent, trials[2].model.parent) == (trials[1].name, trials[1].model)


def test_a_corrected_language_code_keeps_its_models_and_its_report(tmp_path):
    project = Project(tmp_path, "experiments: {a: {kind: multilingual, languages: [gu, hi], grid: {vocab: [char]}}}")
    project.work("train.max_updates=2", "corpora.gu.limit=100")
    grid = tmp_path / "grid.yaml"
    grid.write_text(grid.read_text().replace("  hi:", "  ne:").replace("[gu, hi]", "[gu, ne]"))
    project.work("train.max_updates=2", "corpora.gu.limit=100")
    project.run("report", "--out", "out")
    assert (len(project.made("model")), (tmp_path / "out/figures/a-sampling.pdf").exists()) == (1, True)


def test_a_data_step_is_told_apart_by_its_keyword_arguments(tmp_path):
    data = plan(tmp_path, CHAIN[0]).data
    assert (data.dev("gu", punctuation=True).punctuation, data.dev("gu", punctuation=False).punctuation) == (
        True,
        False,
    )
    assert data.dev("gu", punctuation=True) is data.dev("gu", True)
